"""Looking over a deck that is open in a browser."""

# Shows slide n in full, and lists what is cut off or too small for the back of a room.
FAULTS_OF_SLIDE = """async n => {
  Reveal.slide(n, 0, 99);
  const slide = Reveal.getCurrentSlide(), faults = [];
  const all = selector => [...slide.querySelectorAll(selector)];
  const isWaiting = () => all("script.chart").length > all(".chart-card svg").length;
  for (const end = Date.now() + 60000; isWaiting() && Date.now() < end; )
    await new Promise(requestAnimationFrame);
  if (isWaiting()) faults.push("no chart");
  for (const box of all(".sheet, .column, .piece > pre, figure"))
    if (box.scrollHeight > box.clientHeight + 4 || box.scrollWidth > box.clientWidth+2)
      faults.push(`${box.className || box.tagName} overflows`);
  for (const text of all("pre, table"))
    if (parseFloat(getComputedStyle(text).fontSize) < 18) faults.push("small print");
  for (const svg of all("mjx-container[display] > svg")) {
    const ex = parseFloat(getComputedStyle(svg).fontSize) / 2;
    if (svg.clientWidth < 0.7 * ex * parseFloat(svg.getAttribute("width")))
      faults.push("small formula");
  }
  for (const image of all("figure > img:not([hidden])"))
    if (image.clientHeight < 300) faults.push("small figure");
  if (all("[data-mjx-error], [fill=red]").length) faults.push("bad TeX");
  if (/[$]|[{]eval|\\\\[a-z(]/.test(all(".sheet")[0].innerText)) faults.push("raw");
  return faults.map(fault => `${n + 1}. ${all("h1, h2")[0].innerText}: ${fault}`);
}"""


def open_deck(page, url):
    """Return the number of slides."""
    page.goto(url)
    page.wait_for_function("window.Reveal?.isReady()")
    return page.evaluate("Reveal.getTotalSlides()")

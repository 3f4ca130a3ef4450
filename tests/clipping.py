"""What a page hides at the side of a box, on a screen and on paper."""

UNFOLD = "document.querySelectorAll('details').forEach(d => d.open = true)"
# The page measures its boxes a frame after they change, or after a font arrives.
MEASURED = """async () => {
  document.body.offsetWidth;
  await document.fonts.ready;
  for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame);
}"""
# A4 is narrower than Letter. This is its width inside margins of 20 mm.
PAPER = {"width": 642, "height": 970}
BOXES = """onPaper => {
  const article = document.querySelector(".bd-article");
  const inner = `mjx-container *, span.math *, pre *, svg, svg *, input, select,
    .visually-hidden`;
  const boxes = [...article.querySelectorAll(`:not(${inner})`), article];
  const hidden = box => box.matches("span.math")
    ? box.firstElementChild.offsetWidth - box.clientWidth
    : box.scrollWidth - box.clientWidth;
  const fault = box => {
    const { overflowX } = getComputedStyle(box);
    const isTabStop = box.getAttribute("tabindex") === "0";
    const isFormula = box.matches("span.math, mjx-container");
    if (hidden(box) <= 0) return isTabStop && !onPaper && "a Tab stop for nothing";
    if (hidden(box) <= 1) return;
    if (overflowX === "visible" && !isFormula && box !== article) return;
    if (onPaper || !["auto", "scroll"].includes(overflowX)) return "cut off";
    if (!isTabStop) return "out of the keyboard's reach";
    if (getComputedStyle(box, "::after").content === "none") return "no cue";
  };
  const faults = boxes.filter(box => box.clientWidth && fault(box)).map(
    box => `${fault(box)}: ${box.localName} ${box.textContent.trim().slice(0, 60)}`
  );
  const right = article.getBoundingClientRect().right;
  return right > innerWidth ? [...faults, "the article is too wide"] : faults;
}"""


def clipped_on_screen(page):
    """What is too wide must scroll, say so and be a Tab stop. Nothing else may be."""
    page.evaluate(MEASURED)
    return page.evaluate(BOXES, False)


def clipped_on_paper(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size(PAPER)
    page.evaluate(MEASURED)
    return page.evaluate(BOXES, True)

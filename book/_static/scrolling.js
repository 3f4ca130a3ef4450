// Whatever is too wide for its box scrolls, says so, and can be reached by keyboard.
addEventListener("load", async () => {
  const BOXES = `pre, .cell_output > .output, .pst-scrollable-table-container,
    mjx-container[display], span.math`;

  function isTooWide(box) {
    // An italic letter leans out of its box, and scrollWidth would count that.
    const formula = box.matches("span.math") && box.querySelector("mjx-container");
    return formula
      ? formula.offsetWidth > box.clientWidth + 1
      : box.scrollWidth > box.clientWidth;
  }

  function mark(boxes) {
    // Measuring them all first lays the page out once.
    for (const [box, tooWide] of boxes.map((box) => [box, isTooWide(box)])) {
      box.classList.toggle("scrolls", tooWide);
      if (tooWide) box.tabIndex = 0;
      else box.removeAttribute("tabindex");
    }
  }

  await window.MathJax?.startup?.promise;
  const boxes = [...document.querySelectorAll(`.bd-article :is(${BOXES})`)];
  // A new scroll bar resizes its box, which is an error inside an observer.
  const watcher = new ResizeObserver((entries) =>
    requestAnimationFrame(() => mark(entries.map((entry) => entry.target))),
  );
  for (const box of boxes) {
    watcher.observe(box);
    box.addEventListener("scroll", () => box.classList.toggle("scrolled", box.scrollLeft > 0));
  }
  document.fonts.addEventListener("loadingdone", () => mark(boxes));
});

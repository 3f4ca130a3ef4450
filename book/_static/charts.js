// Swaps each still picture for its chart, as the reader comes near it.
(() => {
  const library = new URL("vega.js", document.currentScript.src);
  const SIDE_BY_SIDE = 600; // the least width, in pixels, for two panels
  let loading;

  // A script element, unlike fetch, also works on a page opened from a folder.
  function loadVega() {
    return (loading ??= new Promise((onload, onerror) =>
      document.head.append(
        Object.assign(document.createElement("script"), { src: library, onload, onerror }),
      ),
    ));
  }

  function element(tag, className) {
    return Object.assign(document.createElement(tag), { className });
  }

  // A slider's position need not be its value: the prevalence moves in uneven steps.
  function showReading(slider, view) {
    const reading = element("span", "reading");
    const show = (_, value) => slider.setAttribute("aria-valuetext", (reading.textContent = value));
    reading.setAttribute("aria-hidden", true);
    slider.after(reading);
    view.addSignalListener(slider.dataset.reading, show);
    show(null, view.signal(slider.dataset.reading));
  }

  async function bringToLife(figure) {
    await loadVega();
    const still = figure.querySelector("img");
    const spec = JSON.parse(figure.querySelector("script.chart").textContent);
    const card = element("div", "chart-card");
    const [controls, picture] = [element("div", "controls"), element("div", "picture")];
    const spoken = element("p", "visually-hidden");
    card.append(controls, picture, spoken);
    card.setAttribute("role", "group");
    card.setAttribute("aria-label", still.alt);
    spoken.setAttribute("aria-live", "polite");

    let view, columns;
    async function draw() {
      const wanted = figure.clientWidth < SIDE_BY_SIDE ? 1 : 2;
      if (wanted === columns) return;
      columns = wanted;
      // A phone that is turned round keeps the reader's settings.
      for (const setting of spec.params) {
        if (view && setting.bind) setting.value = view.signal(setting.name);
      }
      view?.finalize();
      controls.replaceChildren();
      ({ view } = await vegaEmbed(picture, { ...spec, columns }, { bind: controls }));
      for (const slider of controls.querySelectorAll("[data-reading]")) showReading(slider, view);
    }
    await draw();
    still.hidden = true;
    figure.querySelector(".still-note").remove();
    still.after(card);
    new ResizeObserver(draw).observe(figure);

    controls.addEventListener("input", () =>
      setTimeout(async () => {
        await view.runAsync();
        const lines = picture.querySelectorAll("text[aria-label]");
        spoken.textContent = [...lines].map((line) => line.ariaLabel).join(". ");
      }),
    );
  }

  addEventListener("DOMContentLoaded", () => {
    const watcher = new IntersectionObserver(
      (entries) => {
        for (const { isIntersecting, target } of entries) {
          if (!isIntersecting) continue;
          watcher.unobserve(target);
          bringToLife(target);
        }
      },
      { rootMargin: "800px" },
    );
    for (const chart of document.querySelectorAll("script.chart")) {
      watcher.observe(chart.closest("figure"));
    }
  });
})();

// A tap on a figure opens it at the size at which it was drawn.
addEventListener("DOMContentLoaded", () => {
  function button(className, textContent) {
    return Object.assign(document.createElement("button"), { className, textContent });
  }

  function enlarge({ src, alt }) {
    const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
    const frame = Object.assign(document.createElement("div"), { tabIndex: 0 });
    frame.append(Object.assign(new Image(), { src, alt, className: "dark-light" }));
    dialog.append(button("close", "Close"), frame);
    dialog.setAttribute("aria-label", "Enlarged figure");
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  }

  // A figure with controls redraws itself to suit the screen.
  for (const picture of document.querySelectorAll(".bd-article figure:not(:has(script)) > img")) {
    const opener = button("enlarge", "Enlarge the figure");
    picture.classList.add("enlargeable");
    picture.after(opener);
    for (const one of [picture, opener]) one.addEventListener("click", () => enlarge(picture));
  }
});

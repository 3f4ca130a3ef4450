// From a folder, a browser shows a notebook's JSON and will neither save nor fetch it.
// It does run a script, so each notebook is also there as one.
addEventListener("click", async (event) => {
  const button = event.target.closest('a.btn-download-source-button[href$=".ipynb"]');
  if (!button) return;
  event.preventDefault();
  const script = Object.assign(document.createElement("script"), { src: `${button.href}.js` });
  await new Promise((onload, onerror) =>
    document.head.append(Object.assign(script, { onload, onerror })),
  );
  const file = new Blob([script.notebook], { type: "application/x-ipynb+json" });
  const save = { href: URL.createObjectURL(file), download: button.href.split("/").pop() };
  Object.assign(document.createElement("a"), save).click();
});

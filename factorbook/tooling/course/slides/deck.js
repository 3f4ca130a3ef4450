// Starts reveal.js once MathJax has set the formulas, so that it lays out their true size.
window.MathJax = {
  svg: { fontCache: "local" },
  options: { enableMenu: false, enableAssistiveMml: false },
  startup: {
    pageReady: () =>
      MathJax.startup.defaultPageReady().then(() =>
        Reveal.initialize({
          width: 1280,
          height: 720,
          margin: 0,
          center: false,
          controls: false,
          transition: "none",
          hash: true,
          hashOneBasedIndex: true,
          slideNumber: "c/t",
          scrollActivationWidth: null,
          pdfSeparateFragments: false,
          plugins: [RevealNotes],
        }),
      ),
  },
};

// A control that kept the focus would take the keys, and the clicker would move it.
const release = () => document.activeElement.blur();
addEventListener("pointerup", ({ target }) => {
  if (!target.closest("select, [type=search], [role=combobox]")) setTimeout(release);
});
addEventListener("change", ({ target }) => target.matches("select") && release());
addEventListener("keydown", ({ key }) => key.startsWith("Page") && release(), true);

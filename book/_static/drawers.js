// The theme leaves a phone's contents open, over the section that was just chosen.
addEventListener("click", ({ target }) => {
  target.closest("a[href]")?.closest("dialog[id$=sidebar-modal]")?.close();
});

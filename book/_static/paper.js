// Readies a page for paper.css, which can neither measure nor change the theme.
addEventListener("beforeprint", () => {
  const { dataset } = document.documentElement;
  const onScreen = dataset.theme;
  dataset.theme = "light";
  addEventListener("afterprint", () => (dataset.theme = onScreen), { once: true });

  // The least width of each, in its own ems, gives the type size at which it fits.
  const wide = [...document.querySelectorAll(".bd-article :is(mjx-math, table)")];
  for (const one of wide) one.classList.add("at-its-narrowest");
  const ems = wide.map((one) => one.offsetWidth / parseFloat(getComputedStyle(one).fontSize));
  wide.forEach((one, n) => {
    one.classList.remove("at-its-narrowest");
    one.style.setProperty("--ems", Math.max(ems[n], 1));
  });
});

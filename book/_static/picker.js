// Swaps the still picture of factorbook.interactive.film_picker for the picker itself.
(() => {
  const here = document.currentScript.src;
  const [N_FILMS, N_REASONS, LEAST_SHARE] = [10, 2, 0.5]; // as in film_picker.py
  const [N_OFFERS, N_MATCHES] = [5, 8];
  const NUMERALS = [
    "2 ii two", "3 iii three", "4 iv four", "5 v five", "6 vi six", "7 vii seven",
    "8 viii eight", "9 ix nine", "10 ten", "11 eleven", "12 twelve", "13 thirteen",
  ];

  // A child that is a string becomes text, so no title is ever read as HTML.
  function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  // A script element, unlike fetch, also works on a page opened from a folder.
  async function loadWeights(file) {
    const script = element("script", { src: new URL(file, here) });
    await new Promise((onload, onerror) =>
      document.head.append(Object.assign(script, { onload, onerror })),
    );
    const bytes = Uint8Array.from(atob(script.weights), (byte) => byte.charCodeAt(0));
    return new Float32Array(bytes.buffer);
  }

  // FilmPicker.ranking, again. Sorting is stable, so ties fall as they do there.
  function rank(films, weights, picks) {
    const added = (pick, film) => weights[pick * films.length + film];
    const scores = films.map((film) => picks.reduce((sum, pick) => sum + added(pick, film), 0));
    const least = (film) => LEAST_SHARE * Math.max(0, ...picks.map((pick) => added(pick, film)));
    const reasons = (film) =>
      picks
        .filter((pick) => added(pick, film) > least(film))
        .sort((a, b) => added(b, film) - added(a, film))
        .slice(0, N_REASONS);
    return films
      .filter((film) => !picks.includes(film))
      .sort((a, b) => scores[b] - scores[a])
      .slice(0, N_FILMS)
      .map((film) => [film, reasons(film)]);
  }

  // Without case, accents or punctuation, so that "leon" finds Léon.
  function plain(text) {
    const letters = text.replace(/['‘’ʼ`´]/g, "").normalize("NFKD").replace(/\p{M}/gu, "");
    return letters.toLowerCase().replaceAll("&", " and ").replace(/[^\p{L}\p{N}]+/gu, " ").trim();
  }

  // A title's words, and after a bar the other ways to write its numbers.
  function spell(title) {
    const words = plain(title).split(" ");
    const numerals = NUMERALS.filter((all) => all.split(" ").some((one) => words.includes(one)));
    return ` ${words.join(" ")} | ${numerals.join(" ")} `;
  }

  // The rule of title_search.py: whole titles, whole words, starts of words, the rest.
  function search(titles, typed) {
    const wanted = plain(typed);
    if (!wanted) return [];
    const withGaps = (word) => [...word].join(" ?"); // "spiderman" finds Spider-Man
    const whole = `${withGaps(wanted.replaceAll(" ", ""))} (\\d{4} )?[|]`;
    const eachWord = (pattern) => wanted.replace(/^the /, "").split(" ").map(pattern).join("");
    const fits = [
      ` ${whole}`,
      ` (the|an?) ${whole}`,
      eachWord((word) => `(?=.* ${withGaps(word)} )`),
      eachWord((word) => `(?=.* ${withGaps(word)})`),
      eachWord((word) => `(?=.*${word})`),
    ].map((pattern) => new RegExp(`^${pattern}`, "u"));
    const lines = titles.map(spell);
    const films = [...titles.keys()];
    return [...new Set(fits.flatMap((fit) => films.filter((film) => fit.test(lines[film]))))];
  }

  function searchBox(id, titles, isPicked, add) {
    const input = element("input", {
      id,
      role: "combobox",
      placeholder: "Type part of a title",
      autocomplete: "off",
      spellcheck: false,
      "aria-autocomplete": "list",
      "aria-controls": `${id}-menu`,
    });
    const menu = element("div", { id: `${id}-menu`, role: "listbox", "aria-label": "Matches" });
    const notice = element("div", { class: "notice", role: "status" });
    let matches, active;

    function show(films, position = 0) {
      [matches, active] = [films, position];
      const options = films.map((film, n) => {
        const attributes = { id: `${id}-${n}`, role: "option", "aria-selected": n === active };
        const option = element("div", attributes, titles[film]);
        return Object.assign(option, { onclick: () => choose(film) });
      });
      menu.replaceChildren(...options);
      menu.hidden = !films.length;
      notice.textContent = "";
      input.setAttribute("aria-expanded", !menu.hidden);
      input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    }

    function choose(film) {
      input.value = "";
      show([]);
      add(film);
    }

    function look() {
      const found = search(titles, input.value);
      show(found.filter((film) => !isPicked(film)).slice(0, N_MATCHES));
      if (matches.length || !input.value.trim()) return;
      notice.textContent = found.length
        ? `You have already picked ${titles[found[0]]}.`
        : `No such title among the ${titles.length} films here.`;
    }

    input.oninput = input.onfocus = look;
    input.onblur = () => show([]);
    menu.onmousedown = (event) => event.preventDefault(); // or blur would close it first
    input.onkeydown = (event) => {
      if (event.isComposing) return;
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step && menu.hidden) look();
      else if (step) show(matches, (active + step + matches.length) % matches.length);
      else if (event.key === "Enter" && !menu.hidden) choose(matches[active]);
      else if (event.key === "Escape") show([]);
      else return;
      event.preventDefault();
    };
    show([]);
    const label = element("label", { for: id, class: "heading" }, "Add a film that you like");
    return element("div", { class: "finder" }, label, input, menu, notice);
  }

  function bringToLife(source, serial) {
    const { titles, file, ...start } = JSON.parse(source.textContent);
    const films = [...titles.keys()];
    let picks = start.picks;
    let loading;
    // A failure gives null, and is forgotten so that the next pick tries again.
    const load = () => (loading ??= loadWeights(file).catch(() => (loading = null)));

    const isPicked = (film) => picks.includes(film);
    const add = (film) => change([...new Set([...picks, film])], `Added ${titles[film]}.`);
    const remove = (film) => change(picks.filter((p) => p !== film), `Removed ${titles[film]}.`);
    const group = (name, label) =>
      element("div", { class: name, role: "group", "aria-label": label });

    const finder = searchBox(`picker-${serial}`, titles, isPicked, add);
    const [offers, picked] = [group("offers", "Well-known films"), group("picked", "Your picks")];
    const clear = element("button", { class: "clear" }, "Clear");
    const heading = element("div", { class: "heading" });
    const list = element("ol", { "aria-label": "Films to try" });
    const spoken = element("div", { class: "visually-hidden", "aria-live": "polite" });
    const card = group("picker-card", "Pick films, and get a list with reasons");
    const yours = element("div", { class: "heading" }, "Your picks", clear);
    card.append(
      element("div", { class: "choices" }, finder, offers, yours, picked),
      element("div", { class: "results" }, heading, list),
      spoken,
    );

    function button(verb, film, action, text = titles[film]) {
      const attributes = { class: verb.toLowerCase(), "aria-label": `${verb} ${titles[film]}` };
      return Object.assign(element("button", attributes, text), { onclick: () => action(film) });
    }

    // The button that was pressed is gone, so the focus passes to the one in its place.
    function refill(box, children) {
      const at = [...box.querySelectorAll("button")].indexOf(document.activeElement);
      box.replaceChildren(...children);
      if (at < 0) return;
      const buttons = box.querySelectorAll("button");
      const next = buttons[at] ?? buttons[at - 1] ?? card.querySelector("button.add");
      next?.focus({ preventScroll: true });
    }

    function showPicks() {
      const others = films.filter((film) => !isPicked(film)).slice(0, N_OFFERS);
      refill(offers, others.map((film) => button("Add", film, add)));
      const chips = picks.map((film) => button("Remove", film, remove));
      refill(picked, chips.length ? chips : ["None yet."]);
      clear.hidden = !picks.length;
    }

    function showList(ranking) {
      heading.textContent = picks.length ? "You might like" : "The most-rated films";
      const lines = ranking.map(([film, reasons]) => {
        const names = reasons.map((reason) => titles[reason]).join(" and ");
        const because = element("small", {}, names && `because you like ${names}`);
        const words = element("div", {}, element("b", {}, titles[film]), " ", because);
        return element("li", {}, element("div", {}, words, button("Add", film, add, "")));
      });
      refill(list, lines);
    }

    async function change(newPicks, news) {
      picks = newPicks;
      showPicks();
      list.setAttribute("aria-busy", true);
      const weights = await load();
      if (weights) {
        showList(rank(films, weights, picks));
      } else {
        heading.textContent = "The model did not load. Change a pick to try again.";
        refill(list, []);
      }
      list.removeAttribute("aria-busy");
      const top = [...list.querySelectorAll("b")].slice(0, 3).map((b) => b.textContent);
      spoken.textContent = `${news} ${heading.textContent} ${top.join(", ")}`;
    }

    clear.onclick = () => {
      change([], "Removed all.");
      offers.firstChild.focus({ preventScroll: true });
    };
    // The first list comes with the page. The weights wait for a sign of use.
    card.addEventListener("pointerenter", load, { once: true });
    card.addEventListener("focusin", load, { once: true });
    showPicks();
    showList(start.ranking);
    const figure = source.closest("figure");
    figure.querySelector("img").hidden = true;
    figure.querySelector(".still-note").replaceWith(card);
  }

  addEventListener("DOMContentLoaded", () =>
    document.querySelectorAll("figure script.picker").forEach(bringToLife),
  );
})();

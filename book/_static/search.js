// The search page, which reads the index that sphinx_extension/search.py writes.
// Stemmer and stopwords are Sphinx's, from language_data.js.
const Search = (() => {
  const [MOST_RESULTS, MOST_FROM_A_PAGE, EXCERPT_LENGTH] = [30, 4, 240];
  const WORD = /[\p{L}\p{N}\p{M}]+/gu;
  const FILLERS = "what why how when which do does i my can mean use s fb".split(" ");
  // Both the book and the query go through these, so they need only agree, not be English.
  const SPELLINGS = [
    [/([iy])[sz](e[drs]?|ers|ing|ations?)$/, "$1se"],
    [/(?<=...)our/, "or"],
    [/(?<=..)tr((?=ed|ing)|e)/, "ter"],
    [/(?<=...)ll(?=ed|ing|er)/, "l"],
    [/ogue/, "og"],
    [/ence(?=s?$)/, "ense"],
    [/^gray/, "grey"],
    [/^skep/, "scep"],
    [/^programme/, "program"],
    [/^artifact/, "artefact"],
    [/^judgment/, "judgement"],
  ];
  const stems = new Map(); // of every word met

  function stem(word) {
    if (!stems.has(word)) {
      const plain = word.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "");
      const spelt = SPELLINGS.reduce((text, rule) => text.replace(...rule), plain);
      stems.set(word, (stem.stemmer ??= new Stemmer()).stemWord(spelt));
    }
    return stems.get(word);
  }

  const isFiller = (word) => [...stopwords, ...FILLERS].includes(word.toLowerCase());
  const wordsOf = (text) => text.match(WORD) ?? [];
  // With a space round every stem, finding a word or a phrase is finding a substring.
  const spaced = (terms) => ` ${terms.join("  ")} `;
  const stemmed = (text) => spaced(wordsOf(text).map(stem));
  const count = (text, part) => text.split(part).length - 1;

  function prepare(passage) {
    const { page, heading, text, code, bold, teaches } = passage;
    const found = {
      page: stemmed(page.replace(/^\d+\. /, "")),
      heading: stemmed(heading.replace(/^\d+\. /, "")),
      text: text.map(stemmed).join("|"),
      code: code.map(stemmed).join("|"),
      bold: bold.map(stemmed),
      teaches: teaches.map(stemmed),
    };
    const all = [found.heading, found.text, found.code, ...found.teaches].join("|");
    return { ...passage, found, all };
  }

  function isOneSlipApart(a, b) {
    let n = 0;
    while (n < a.length && a[n] === b[n]) n++;
    const rest = (i, j) => a.slice(n + i) === b.slice(n + j);
    const swapped = a[n] === b[n + 1] && a[n + 1] === b[n] && rest(2, 2);
    return rest(1, 1) || rest(0, 1) || rest(1, 0) || swapped;
  }

  // What an unknown word may stand for: two words run together, a start, or a slip.
  function guesses(word, vocabulary, has) {
    const halves = [...word].map((_, n) => [word.slice(0, n), word.slice(n)]).slice(1);
    const pair = halves.find((both) => has(both));
    if (pair || word.length < 4) return pair ? [pair] : [];
    const starts = vocabulary.filter((known) => known.startsWith(word));
    const slips = word.length > 4 ? vocabulary.filter((known) => isOneSlipApart(word, known)) : [];
    return (starts.length ? starts : slips).slice(0, 5).map((known) => [known]);
  }

  // Each is a list of words: those typed, or those that the book has in their place.
  function readingsOf(query, passages, vocabulary) {
    const has = (words) => passages.some(({ all }) => all.includes(spaced(words.map(stem))));
    const typed = wordsOf(query.toLowerCase().replace(/bayes\S* theorem/, "bayes rule")).slice(0, 12);
    let readings = [[]];
    for (const word of typed) {
      const others = isFiller(word) || has([word]) ? [] : guesses(word, vocabulary, has);
      const ways = others.length ? others : [[word]];
      readings = readings.flatMap((start) => ways.map((way) => [...start, ...way])).slice(0, 5);
    }
    for (let n = 1; n < typed.length; n++) {
      const joined = typed[n - 1] + typed[n]; // "over-fitting"
      if (has([joined])) readings.push([...typed.slice(0, n - 1), joined, ...typed.slice(n + 1)]);
    }
    return readings.filter((words) => words.length).map((words) => weigh(words, passages));
  }

  function weigh(words, passages) {
    const kept = words.map((word) => !isFiller(word) || words.every(isFiller));
    const phrase = words.slice(kept.indexOf(true), kept.lastIndexOf(true) + 1);
    const terms = words.filter((_, n) => kept[n]).map((word) => spaced([stem(word)]));
    const rarities = terms.map((term) => {
      const having = passages.filter(({ all }) => all.includes(term)).length;
      return Math.log(1 + passages.length / (1 + having));
    });
    const total = rarities.reduce((a, b) => a + b);
    const shares = rarities.map((rarity) => rarity / total);
    return { words, phrase: spaced(phrase.map(stem)), terms, shares };
  }

  const shareIn = (text, { terms, shares }) =>
    terms.reduce((sum, term, n) => sum + shares[n] * text.includes(term), 0);

  function relevance({ kind, found, all }, reading) {
    const { phrase, terms, shares } = reading;
    // From 0 to 1. A long passage has to say it more often.
    const often = (text, part) => count(text, part) / (count(text, part) + 1 + text.length / 3000);
    const names = (list) => (list.includes(phrase) ? 1 : 0.4 * list.join("|").includes(phrase));
    const mentions = terms.reduce((sum, term, n) => sum + shares[n] * often(all, term), 0);
    const heading = names([found.heading]) + shareIn(found.heading, reading);
    const score =
      2 * mentions +
      3 * often(found.text, phrase) +
      often(found.code, phrase) +
      2 * heading +
      2 * names([found.page]) +
      2 * names(found.bold) +
      6 * names(found.teaches);
    return score * { section: 1, term: 1.2, name: 0.6 }[kind];
  }

  // "fb.rmse" and "read_ratings" ask for the reference, whereas "rmse" may not.
  function bonusForName({ kind, heading, text, code }, query) {
    const name = query.replace(/\(.*/, "").replace(/^factorbook\./, "fb.");
    const lastPart = name.split(".").at(-1);
    const isCode = /^\w+([._(]\S*)$|^\w*([a-z][A-Z]|[A-Z]{2}[a-z])\w*$/.test(query);
    const endsWith = (tail) => `.${heading}`.toLowerCase().endsWith(`.${tail.toLowerCase()}`);
    if (kind === "name" && endsWith(name)) return isCode ? 100 : 3;
    if (!isCode) return 0;
    if (kind === "name" && endsWith(lastPart)) return 10;
    return [...text, ...code].some((block) => block.includes(name)) ? 10 : 0;
  }

  function find(query, index) {
    const passages = index.map(prepare);
    const vocabulary = [...new Set([...stems.keys()].map((word) => word.toLowerCase()))];
    const readings = readingsOf(query, passages, vocabulary);
    const hits = passages
      .flatMap((passage) =>
        readings.map((reading) => ({ passage, reading, share: shareIn(passage.all, reading) })),
      )
      .filter(({ share }) => share > 0.3);
    const complete = hits.filter(({ passage, reading }) =>
      reading.terms.every((term) => passage.all.includes(term)),
    );
    const ranked = (complete.length ? complete : hits)
      .map((hit) => ({ ...hit, score: hit.share * relevance(hit.passage, hit.reading) }))
      .map((hit) => ({ ...hit, score: hit.score + bonusForName(hit.passage, query) }))
      .sort((a, b) => b.score - a.score);
    const results = [];
    for (const hit of ranked) {
      const fromItsPage = results.filter(({ passage }) => passage.page === hit.passage.page);
      if (fromItsPage.some(({ passage }) => passage === hit.passage)) continue;
      if (fromItsPage.length < MOST_FROM_A_PAGE || hit.passage.kind === "name") results.push(hit);
    }
    return { results, isComplete: complete.length > 0 };
  }

  // A child that is a string becomes text, so no query is ever read as HTML.
  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function excerpt({ kind, heading, text, code, found }, reading) {
    const fit = (block) => shareIn(stemmed(block), reading) + stemmed(block).includes(reading.phrase);
    const isItsSubject = kind !== "section" && shareIn(found.heading, reading) > 0.99;
    const blocks = [...text, ...code];
    if (!isItsSubject) blocks.sort((a, b) => fit(b) - fit(a));
    const block = blocks[0] ?? heading;
    const words = [...block.matchAll(WORD)];
    const isWanted = ([word]) => reading.terms.includes(spaced([stem(word)]));
    const startsPhrase = (_, n) =>
      spaced(words.slice(n, n + 12).map(([word]) => stem(word))).startsWith(reading.phrase);
    const focus = (words.find(startsPhrase) ?? words.find(isWanted))?.index ?? 0;
    const start = focus < 100 ? 0 : words.find(({ index }) => index >= focus - 80).index;
    const end = words.find(({ index }) => index > start + EXCERPT_LENGTH)?.index ?? block.length;

    const line = element("p", { className: "context" }, start ? "… " : "");
    let done = start;
    for (const { 0: word, index } of words.filter(isWanted)) {
      if (index < start || index >= end) continue;
      line.append(block.slice(done, index), element("span", { className: "highlighted" }, word));
      done = index + word.length;
    }
    line.append(block.slice(done, end), end < block.length ? "…" : "");
    return line;
  }

  function listItem({ passage, reading }) {
    const { page, heading, address } = passage;
    const context = excerpt(passage, reading);
    const link = element("a", { href: address }, page === heading ? page : `${page} › ${heading}`);
    // Sphinx marks these in the page that opens, even inside a word, so "ess" is left out.
    const marked = [...context.children].map((word) => word.textContent.toLowerCase());
    const highlight = [...new Set(marked)].filter((word) => word.length > 3).join(" ");
    if (highlight) link.search = new URLSearchParams({ highlight });
    return element("li", {}, link, context);
  }

  function summary({ results, isComplete }, query) {
    if (!results.length) return `Nothing in the book matches “${query}”.`;
    if (!isComplete) return `No passage has all of “${query}”. These have some of it.`;
    if (results.length > MOST_RESULTS) return `The best ${MOST_RESULTS} passages for “${query}”.`;
    return `${results.length} ${results.length > 1 ? "passages" : "passage"} for “${query}”.`;
  }

  function show(index) {
    const query = new URLSearchParams(location.search).get("q")?.trim();
    if (!query) return;
    for (const box of document.querySelectorAll("input[name=q]")) box.value = query;
    const found = find(query, index);
    const items = found.results.slice(0, MOST_RESULTS).map(listItem);
    document.getElementById("search-results").append(
      element("p", { className: "search-summary", role: "status" }, summary(found, query)),
      element("ul", { className: "search" }, ...items),
    );
  }

  return { setIndex: (index) => addEventListener("DOMContentLoaded", () => show(index)) };
})();

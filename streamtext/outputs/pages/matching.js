// What counts as a hit. The rules, and these constants, are those of archive/matching.py.
function matcher([plainLetters, spaced, minFuzzyLetters]) {
  function fold(text) {
    if (/^[ -~]*$/.test(text)) return text.toLowerCase().replace(/[^0-9a-z]+/g, " ").trim(); // the same, but quicker
    const lower = text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}]/gu, "");
    return lower.replace(/[^\0-\x7f]/g, (c) => plainLetters[c] ?? c).replace(/[^\p{L}\p{N}]+/gu, " ").trim();
  }

  const letters = (text) => fold(text).replaceAll(" ", "");

  function* spellings(query, fuzzy) {
    const wanted = [...letters(query)];
    yield wanted;
    if (!fuzzy || wanted.length < minFuzzyLetters) return;
    for (const i of wanted.keys()) {
      yield i ? wanted.with(i, "\\S") : wanted.toSpliced(0, 2, `\\S${wanted[1]}`); // no space after a wrong first letter
      yield wanted.toSpliced(i, 1);
      if (i) yield wanted.toSpliced(i, 0, "\\S");
    }
  }

  function pattern(query, fuzzy) {
    const loose = [...spellings(query, fuzzy)].map((one) => one.join("\\s?")).join("|");
    return new RegExp(`${fold(query).replaceAll(" ", "\\s")}|(?<!${spaced})(?:${loose})(?!${spaced})`, "gu");
  }

  const letterCounts = new Map(); // of single characters

  function letterCount(character) {
    if (!letterCounts.has(character)) letterCounts.set(character, letters(character).length);
    return letterCounts.get(character);
  }

  // Where the folded letters from `first` up to `last` are in the text as it was read.
  function unfolded(text, first, last) {
    let [seen, at, from, to] = [0, 0, null, 0];
    for (const character of text) {
      const count = letterCount(character);
      if (count && seen + count > first && seen < last) [from, to] = [from ?? at, at + character.length];
      [seen, at] = [seen + count, at + character.length];
    }
    return [from ?? 0, to];
  }

  const foldedText = (passage) => (passage.folded ??= passage.items.map((item) => fold(item.text)).join("\n"));

  // How many hits `find` would give, for a fraction of the work.
  function count(passage, wanted) {
    const text = foldedText(passage);
    let [hits, lineEnd] = [0, -1];
    wanted.lastIndex = 0;
    for (let match; (match = wanted.exec(text)); ) {
      if (match.index < lineEnd) continue;
      hits++;
      lineEnd = text.indexOf("\n", match.index);
      if (lineEnd < 0) break;
    }
    return hits;
  }

  // A passage's hits, one for each item in which a match begins. A hit lists the items that it is in.
  function find(passage, wanted) {
    const text = foldedText(passage);
    const hits = new Map();
    wanted.lastIndex = 0;
    for (let match; (match = wanted.exec(text)); ) {
      const before = text.slice(0, match.index).split("\n");
      const hit = match[0].split("\n").map((part, i) => {
        const first = i ? 0 : before.at(-1).replaceAll(" ", "").length;
        return { item: passage.items[before.length - 1 + i], first, last: first + part.replaceAll(" ", "").length };
      });
      hits.set(hit[0].item, [...(hits.get(hit[0].item) ?? []), ...hit]);
    }
    return [...hits.values()];
  }

  return { letters, pattern, count, find, unfolded };
}

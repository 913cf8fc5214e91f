// What counts as a hit. The rules, and these constants, are those of archive/matching.py.
function matcher([plainLetters, spaced, minFuzzyLetters]) {
  function fold(text) {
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

  // Where the folded letters from `first` up to `last` are in the text as it was read.
  function unfolded(text, first, last) {
    let [seen, at, from, to] = [0, 0, null, 0];
    for (const character of text) {
      const count = letters(character).length;
      if (count && seen + count > first && seen < last) [from, to] = [from ?? at, at + character.length];
      [seen, at] = [seen + count, at + character.length];
    }
    return [from ?? 0, to];
  }

  // A passage's hits, one for each item in which a match begins. A hit lists the items that it is in.
  function find(passage, wanted) {
    passage.folded ??= passage.items.map((item) => fold(item.text)).join("\n");
    const hits = new Map();
    wanted.lastIndex = 0;
    for (let match; (match = wanted.exec(passage.folded)); ) {
      const before = passage.folded.slice(0, match.index).split("\n");
      const hit = match[0].split("\n").map((part, i) => {
        const first = i ? 0 : before.at(-1).replaceAll(" ", "").length;
        return { item: passage.items[before.length - 1 + i], first, last: first + part.replaceAll(" ", "").length };
      });
      hits.set(hit[0].item, [...(hits.get(hit[0].item) ?? []), ...hit]);
    }
    return [...hits.values()];
  }

  return { letters, pattern, find, unfolded };
}

// The list of sources, and the search. Sources are listed as they load, and only what is open is
// built, so a large report stays quick.
const ROWS_AT_ONCE = 150; // of one source
const ROWS_AT_FIRST = 150; // further sources start closed
const ROWS_PER_GRAPH = 3; // that cost as much to build
const PROBLEMS = { failed: "Failed", truncated: "Truncated", stopped: "Stopped", unfinished: "Unfinished", "not reached": "Not reached" };

let matching; // made from the first record
const [search, fuzzy] = ["search", "fuzzy"].map((id) => document.getElementById(id));

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

// The state is in the address, so that Back, Reload and bookmarks work.
const state = () => new URLSearchParams(location.hash.slice(1));

function navigate(changes, replace) {
  const next = state();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  history[replace ? "replaceState" : "pushState"]({ opened: Boolean(changes.at) }, "", `#${next}`);
  showState();
}

function openItems(source, items) {
  navigate({ at: [sources.indexOf(source), ...new Set(items.map((item) => item.number))].join("-") });
}

function itemNode(source, item, hits) {
  const node = element("span", { className: "line" });
  const own = hits.filter((hit) => hit.some((part) => part.item === item));
  let at = 0;
  for (const part of own.flat().filter((part) => part.item === item)) {
    const [from, to] = matching.unfolded(item.text, part.first, part.last);
    if (from < at) continue;
    node.append(item.text.slice(at, from), element("mark", {}, item.text.slice(from, to)));
    at = to;
  }
  node.append(item.text.slice(at));
  const open = () => openItems(source, own[0]?.map((part) => part.item) ?? [item]);
  node.onclick = () => getSelection().isCollapsed && open(); // a drag selects text
  if (hits.some((hit) => hit[0].item === item)) {
    Object.assign(node, { tabIndex: 0, role: "link" });
    node.onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), open());
  }
  return node;
}

function passageNode(source, passage, hits) {
  const nodes = passage.items.flatMap((item) => [itemNode(source, item, hits), item.breaks ? element("br") : " "]);
  return element(passage.heading ? "h3" : "p", {}, ...nodes.slice(0, -1));
}

const nearView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearView.unobserve(target);
      stillAddress(target.still).then((address) => (target.src = address));
    }
  },
  { rootMargin: "100% 0px" },
);

function thumbnail(still, open) {
  if (!still) return [];
  const [left, top, right, bottom] = still.box;
  const image = element("img", { alt: "", still });
  const aspect = (right - left) / (bottom - top);
  Object.assign(image.style, { aspectRatio: aspect, width: `${Math.min(278, 200 * aspect)}px` });
  nearView.observe(image);
  return [element("button", { className: "thumbnail", ariaLabel: "Show this moment", onclick: open }, image)];
}

function rowNode(source, { start, passages, pictured, hits = [] }) {
  const open = () => openItems(source, hits[0]?.map((part) => part.item) ?? [pictured ?? passages[0].items[0]]);
  const node = element(
    "article",
    { tabIndex: pictured?.still ? -1 : 0 },
    element("time", { className: "dim" }, source.still ? "" : when(source, start)),
    element("div", {}, ...passages.map((passage) => passageNode(source, passage, hits))),
    ...thumbnail(pictured?.still, open),
  );
  node.onkeydown = (event) => event.key === "Enter" && event.target === node && (event.preventDefault(), open());
  return node;
}

// The timeline, and a run of the rows that can be extended at both ends.
function rowList(source, rows) {
  const list = element("div");
  let [first, last] = [0, 0];
  const nodes = (from, to) => rows.slice(from, to).map((row) => rowNode(source, row));
  const earlier = element("button", { className: "more", onclick: () => extend(first - ROWS_AT_ONCE, last) }, "Show earlier");
  const later = element("button", { className: "more", onclick: () => extend(first, last + ROWS_AT_ONCE) }, "Show more");
  function extend(from, to) {
    [from, to] = [Math.max(from, 0), Math.min(to, rows.length)];
    list.prepend(...nodes(from, first));
    list.append(...nodes(last, to));
    [first, last] = [from, to];
    [earlier.hidden, later.hidden] = [first === 0, last === rows.length];
  }
  function mark(number) {
    if (number < first || number >= last) {
      list.replaceChildren();
      first = last = number;
      extend(number, number + ROWS_AT_ONCE);
    }
    list.querySelector(".found")?.classList.remove("found");
    list.children[number - first].classList.add("found");
  }
  function go(number) {
    list.children[number - first].scrollIntoView({ block: "center" });
    list.children[number - first].focus({ preventScroll: true });
  }
  extend(0, ROWS_AT_ONCE);
  const timed = rows.length > 0 && source.span[1] > source.span[0];
  return [...(timed ? [timeline(source, rows, mark, go)] : []), earlier, list, later];
}

function sourcePanel(source, rowsOf, summary, open) {
  const note = element("span", { className: "dim" }, summary);
  if (source.status !== "complete") note.append(" · ", element("span", { className: "problem" }, source.status));
  const panel = element("details", { className: "panel", open }, element("summary", { className: "bar" }, element("h2", {}, source.name), note));
  panel.ontoggle = () => {
    if (!panel.open || panel.children.length > 1) return;
    const rows = rowsOf();
    const charts = rows[0]?.hits ? [] : [...source.fields].map(([name, changes]) => fieldChart(source, name, changes));
    panel.append(...charts, ...rowList(source, rows));
  };
  panel.ontoggle();
  return panel;
}

function notice(...children) {
  return element("section", { className: "panel notice" }, ...children);
}

function problems() {
  const lists = Object.entries(PROBLEMS).flatMap(([status, title]) => {
    const names = sources.filter((source) => source.status === status).map((source) => source.name);
    return names.length ? [element("p", {}, element("b", { className: "problem" }, `${title}: `), names.join(", "))] : [];
  });
  return lists.length ? [Object.assign(notice(...lists), { id: "problems" })] : [];
}

// Starts the list afresh. Returns a function that adds the sources that have been read since.
function listSources(query, allowMisreading) {
  const main = document.querySelector("main");
  const pattern = matching.letters(query) && matching.pattern(query, allowMisreading);
  const noun = query ? "hit" : rules.by;
  let [next, total, panels, built] = [0, 0, 0, 0];
  function add(source) {
    const countHits = () => (pattern ? allPassages(source).reduce((sum, passage) => sum + matching.count(passage, pattern), 0) : 0);
    const count = query ? countHits() : source.items.length;
    if (query ? !count : !source.span) return;
    let rows;
    const rowsOf = () => (rows ??= query ? hitRows(source, (passage) => matching.find(passage, pattern)) : documentRows(source));
    const summary = !count && source.fields.size ? counted(source.fields.size, "field") : counted(count, noun);
    const open = built < ROWS_AT_FIRST;
    main.append(sourcePanel(source, rowsOf, summary, open));
    if (open) built += rowsOf().length + ROWS_PER_GRAPH * (1 + source.fields.size);
    total += count;
    panels++;
  }
  function finish() {
    const advice = !pattern ? "Search for letters or digits." : allowMisreading ? "Try fewer words." : "Try fewer words, or allow one misread letter.";
    const nothing = query && !total ? [notice(element("p", {}, `Nothing matches “${query}”. ${advice}`))] : [];
    main.prepend(...nothing, ...problems());
    document.getElementById("count").textContent = `${counted(total, noun)} in ${counted(panels, "source")}`;
  }
  nearView.disconnect();
  main.replaceChildren();
  return () => {
    // The closed sources wait for the last record, since each change of the page slows its loading.
    while (next < sources.length && (hasAllRecords || (built < ROWS_AT_FIRST && isRead(sources[next])))) add(sources[next++]);
    if (hasAllRecords) finish();
  };
}

const isRead = (source) => hasAllRecords || Boolean(source?.outline);
let listed = null; // the search that the list is of
let extendList;
let awaited = null; // the number of the source whose moment the address names, until that is read

function showState() {
  if (!rules) return;
  const now = state();
  const query = now.get("q") ?? "";
  if (search.value !== query) search.value = query;
  fuzzy.checked = now.has("fuzzy");
  if (listed !== `${fuzzy.checked} ${query.trim()}`) {
    if (listed !== null) scrollTo(0, 0);
    listed = `${fuzzy.checked} ${query.trim()}`;
    extendList = listSources(query.trim(), fuzzy.checked);
    extendList();
  }
  const [number, ...numbers] = now.get("at")?.split("-").map(Number) ?? [];
  awaited = numbers.length && !isRead(sources[number]) ? number : null;
  const items = awaited === null ? numbers.map((i) => sources[number]?.items[i]).filter(Boolean) : [];
  items.length ? showMoment(sources[number], items) : hideMoment();
}

// Typing refines one search, so it makes one step of the history.
search.oninput = () => navigate({ q: search.value }, state().has("q") && search.value !== "");
fuzzy.onchange = () => navigate({ fuzzy: fuzzy.checked && "1" }, true);
dialog.onclick = (event) => event.target === dialog && dialog.close();
dialog.onclose = () => {
  if (!dialog.open && state().has("at")) history.state?.opened ? history.back() : navigate({ at: null }, true);
};
addEventListener("popstate", showState);
readRecords(() => {
  matching ??= matcher(rules.matching);
  if (!extendList) return search.value ? search.oninput() : showState(); // it may have been typed in already
  extendList();
  if (awaited !== null && isRead(sources[awaited])) showState();
});

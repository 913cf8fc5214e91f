// The list of lines, newest first: its search, its filters and its export.

import { choose, chosen } from "./choices.js";
import { copy, download } from "./saving.js";

const ids = ["feed", "search", "source", "in-view", "count", "empty", "copy", "download"];
const [list, search, picker, inView, count, empty, copier, saver] = ids.map((id) => document.getElementById(id));
const cards = new Map(); // by run and id, in the order of their changes
const sources = new Set();
const times = new Map(); // of each camera's latest frame
let run;

function when({ epoch }, seconds) {
  if (epoch === null) return timecode(seconds);
  const date = new Date(1000 * (epoch + seconds));
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

// An entry's own value, and then the earlier ones, newest first.
function values(entry) {
  const own = entry.earlier.length ? entry : { ...entry, start: entry.first };
  return [own, ...entry.earlier.toSorted((a, b) => b.start - a.start)];
}

function fill(card, entry) {
  const span = entry.still ? "" : `${when(entry, entry.first)} – ${entry.inView ? "now" : when(entry, entry.end)}`;
  const facts = [span, `${Math.round(100 * entry.confidence)}%`].filter(Boolean).join(" · ");
  const earlier = values(entry).slice(1);
  if (!card.entry) {
    card.append(element("div"), element("details", {}, element("summary", { className: "dim" }), element("pre", { className: "dim" })));
  }
  const [main, details] = card.children;
  main.replaceChildren(
    element("img", { src: entry.crop, alt: "" }),
    element("b", {}, entry.text),
    element("span", { className: "dim" }, facts, element("span", { className: "source" }, ` · ${entry.source}`)),
    element("span", { className: "state live", hidden: !entry.inView }, "In view"),
  );
  details.hidden = !earlier.length;
  details.firstChild.textContent = `${earlier.length} earlier here`;
  details.lastChild.textContent = earlier.map(({ start, text }) => `${when(entry, start)}  ${text}`).join("\n");
  Object.assign(card, { entry, searched: folded(values(entry).map(({ text }) => text).join("\n")) });
}

function listed() {
  return [...list.children].filter((card) => !card.hidden).map((card) => card.entry);
}

function filter() {
  const query = folded(search.value);
  for (const card of cards.values()) {
    const { source, inView: showing } = card.entry;
    card.hidden = !card.searched.includes(query) || (picker.value && source !== picker.value) || (inView.checked && !showing);
  }
  const found = listed().length;
  count.textContent = found === cards.size ? `${found} in all` : `${found} of ${cards.size}`;
  empty.hidden = found > 0;
  empty.textContent = query ? `No line has “${search.value.trim()}”.` : cards.size ? "No line passes these filters." : "No text has been read yet.";
  copier.disabled = saver.disabled = !found;
}

function addSource(name) {
  if (sources.has(name)) return;
  sources.add(name);
  picker.append(new Option(name, name, false, name === chosen("camera")));
  picker.hidden = sources.size < 2;
  list.classList.toggle("several", sources.size > 1);
}

// After a restart the ids begin again, so the old run's cards stay as they are, below the new.
export function beginRun(greeting) {
  run = greeting;
  for (const card of cards.values()) if (card.entry.inView) fill(card, { ...card.entry, inView: false, end: times.get(card.entry.source) });
  filter();
}

export function showEntries(entries, cameras) {
  for (const { name, time } of cameras) {
    addSource(name);
    times.set(name, time);
  }
  if (!entries.length) return;
  const fresh = [];
  for (const entry of entries) {
    addSource(entry.source);
    const key = `${run.run} ${entry.id}`;
    const card = cards.get(key) ?? element("div", { className: "line", run: run.run });
    if (!cards.delete(key)) fresh.push(card);
    cards.set(key, card);
    fill(card, entry);
  }
  for (const card of fresh.sort((a, b) => a.entry.id - b.entry.id)) {
    let next = list.firstChild;
    while (next?.run === card.run && next.entry.id > card.entry.id) next = next.nextSibling;
    list.insertBefore(card, next);
  }
  for (const [key, card] of [...cards].filter(([, { entry }]) => !entry.inView).slice(0, -run.maxGone)) {
    card.remove();
    cards.delete(key);
  }
  filter();
}

// An apostrophe keeps a spreadsheet from running a cell as a formula, as in the .csv output.
function cell(value) {
  if (typeof value !== "string") return value;
  return `"${/^\s*[=+\-@＝＋－＠]/.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function table() {
  const rows = listed().toReversed().flatMap((entry) => {
    const time = (seconds) => (entry.epoch === null ? Number(seconds.toFixed(3)) : new Date(1000 * (entry.epoch + seconds)).toISOString());
    const row = ({ text, confidence, start, end, inView = false }) => [entry.source, text, confidence, time(start), inView ? "" : time(end), inView];
    return values(entry).toReversed().map(row);
  });
  const header = ["source", "text", "confidence", "first_seen", "last_seen", "in_view"];
  return `\ufeff${[header, ...rows].map((row) => `${row.map(cell)}\r\n`).join("")}`;
}

picker.append(new Option("All cameras", ""));
search.value = chosen("search");
inView.checked = Boolean(chosen("in-view"));
search.oninput = picker.onchange = inView.onchange = () => {
  choose("search", search.value);
  choose("camera", picker.value);
  choose("in-view", inView.checked && "yes");
  filter();
};
copier.onclick = () => copy(copier, listed().map(({ text }) => text).join("\n"));
saver.onclick = () => download("lines.csv", table(), "text/csv");
filter();

// Reads the records that outputs/files/report.py has appended to this page, as the browser parses them.
const sources = [];
const sourcesByName = new Map();
let rules;
let hasAllRecords = false; // the last pictures may still follow

function sourceNamed(name) {
  if (!sourcesByName.has(name)) {
    sources.push({ name, status: "not reached", pages: [], fields: new Map(), items: [] });
    sourcesByName.set(name, sources.at(-1));
  }
  return sourcesByName.get(name);
}

function addRecord(json) {
  let record;
  try {
    record = JSON.parse(json);
  } catch {
    return; // the last one, of a run that was killed as it wrote it
  }
  const source = "source" in record && sourceNamed(record.source);
  if (record.type === "rules") rules = record;
  if (record.type === "batch") record.sources.forEach(sourceNamed);
  if (record.type === "source") Object.assign(source, { status: "unfinished", still: record.still, video: record.video });
  if (record.type === "start") Object.assign(source, { span: [record.time, record.time], epoch: record.epoch });
  if (record.type === "page") addPage(source, record);
  if (record.type === "field") addChange(source, record);
  if (record.type === "end") Object.assign(source, { status: record.status, span: record.span, outline: record.sections });
  if (record.type === "pictures") hasAllRecords = true;
}

// Calls `onRecords` whenever there may be more.
function readRecords(onRecords) {
  let latest = document.currentScript;
  function read(parsed) {
    const hadAllRecords = hasAllRecords;
    // Until a node follows it, the parser may still be adding to an element's text.
    while (latest.nextElementSibling && (parsed || latest.nextElementSibling.nextSibling)) {
      latest = latest.nextElementSibling;
      if (latest.type === "application/json") addRecord(latest.textContent);
      else stillSlot(latest.id).resolve(latest);
    }
    hasAllRecords ||= parsed;
    if (rules && !hadAllRecords) onRecords();
  }
  const parsing = new MutationObserver(() => read(false));
  parsing.observe(latest.parentNode, { childList: true });
  addEventListener("DOMContentLoaded", () => (parsing.disconnect(), read(true)));
}

function addPage(source, page) {
  source.pages.push(page);
  for (const passage of page.passages) {
    passage.start = Math.min(...passage.items.map((item) => item.start));
    passage.end = Math.max(...passage.items.map((item) => item.end));
    for (const item of passage.items) item.number = source.items.push(item) - 1;
    source.span[1] = Math.max(source.span[1], passage.end);
  }
}

function addChange(source, { name, change: [time, text, value] }) {
  if (!source.fields.has(name)) source.fields.set(name, []);
  source.fields.get(name).push({ time, text, value });
  source.span[1] = Math.max(source.span[1], time);
}

// A row is a time, its passages, and the item whose picture is shown beside them.
function row(passages, pictured) {
  const [start, end] = [Math.min(...passages.map((p) => p.start)), Math.min(...passages.map((p) => p.end))];
  return { start, end, passages, pictured };
}

// A source that was not finished has no outline, so its pages are given as they are.
function documentRows(source) {
  const whole = (page, number) => ({ pictured: number, parts: page.passages.map((_, i) => [number, i]) });
  const rows = (source.outline ?? source.pages.map(whole)).flatMap(({ pictured, parts }) => {
    const passages = parts.map(([page, i]) => source.pages[page].passages[i]);
    const { scrolling, passages: [first] } = source.pages[pictured];
    return scrolling ? passages.map((passage) => row([passage])) : [row(passages, first.items[0])];
  });
  return rows.sort((a, b) => a.start - b.start);
}

// Repeats that the document leaves out are searched too, since each is a moment of the video.
const allPassages = (source) => source.pages.flatMap((page) => page.passages);

function hitRows(source, find) {
  const rows = allPassages(source).flatMap((passage) => {
    const hits = find(passage);
    const item = hits[0]?.[0].item;
    return item ? [{ ...row([passage], item), start: item.start, hits }] : [];
  });
  return rows.sort((a, b) => a.start - b.start);
}

const stillSlots = new Map(); // by id, the promise of each picture's element

function stillSlot(id) {
  if (!stillSlots.has(id)) stillSlots.set(id, Promise.withResolvers());
  return stillSlots.get(id);
}

// In a large report the picture may still be on its way. If a killed run left it out, this stays pending.
async function stillAddress(still) {
  return `data:image/jpeg;base64,${(await stillSlot(`still-${still.id}`).promise).textContent}`;
}

function when(source, time) {
  return source.epoch ? new Date((source.epoch + time) * 1000).toLocaleString("sv") : timecode(time);
}

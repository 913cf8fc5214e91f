// Reads the records that outputs/files/report.py has appended to this page.
function readRecords() {
  const sources = new Map();
  const named = (name) => {
    if (!sources.has(name)) sources.set(name, { name, status: "not reached", pages: [], fields: new Map(), items: [] });
    return sources.get(name);
  };
  let rules;
  for (const script of document.querySelectorAll('script[type="application/json"]')) {
    let record;
    try {
      record = JSON.parse(script.textContent);
    } catch {
      continue; // the last one, of a run that was killed as it wrote it
    }
    const source = "source" in record && named(record.source);
    if (record.type === "rules") rules = record;
    if (record.type === "batch") record.sources.forEach(named);
    if (record.type === "source") Object.assign(source, { status: "unfinished", still: record.still, video: record.video });
    if (record.type === "start") Object.assign(source, { span: [record.time, record.time], epoch: record.epoch });
    if (record.type === "page") addPage(source, record);
    if (record.type === "field") addChange(source, record);
    if (record.type === "end") Object.assign(source, { status: record.status, span: record.span, outline: record.sections });
  }
  return { rules, sources: [...sources.values()] };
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
function hitRows(source, find) {
  const rows = [];
  for (const page of source.pages) {
    for (const passage of page.passages) {
      const hits = find(passage);
      if (!hits.length) continue;
      const { item } = hits[0][0];
      rows.push({ ...row([passage], item), start: item.start, hits });
    }
  }
  return rows.sort((a, b) => a.start - b.start);
}

const loaded = new Promise((resolve) => addEventListener("load", resolve));

// In a large report the picture may still be on its way. A killed run may have left it out.
async function stillAddress(still) {
  const find = () => document.getElementById(`still-${still.id}`);
  if (!find()?.nextSibling) await loaded;
  return find() && `data:image/jpeg;base64,${find().textContent}`;
}

function when(source, time) {
  return source.epoch ? new Date((source.epoch + time) * 1000).toLocaleString("sv") : timecode(time);
}

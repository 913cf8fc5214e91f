const PAGE = 120; // words shown at first, for each source
const LANES = 7;

function readSources() {
  const sources = new Map();
  for (const script of document.querySelectorAll('script[type="application/json"]')) {
    const record = JSON.parse(script.textContent);
    if (!sources.has(record.source)) sources.set(record.source, { name: record.source, words: [] });
    const source = sources.get(record.source);
    if (record.span) Object.assign(source, { span: record.span, status: record.status });
    else source.words.push(record);
  }
  for (const source of sources.values()) {
    source.words.sort((a, b) => a.start - b.start || a.place - b.place);
    source.span ??= [0, source.words.reduce((end, word) => Math.max(end, word.end), 0)];
  }
  return [...sources.values()];
}

function drawTimeline(canvas, source, hits) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [start, end] = source.span;
  const x = (time) => ((time - start) / (end - start)) * width;
  const lit = new Set(hits);
  for (const wanted of [false, true]) {
    pen.fillStyle = wanted ? (hits.length < source.words.length ? "#ffd60a" : "#ffd60a70") : "#273040";
    source.words.forEach((word, i) => {
      if (lit.has(word) !== wanted) return;
      pen.fillRect(x(word.start), (i % LANES) * 9, Math.max(x(word.end) - x(word.start) - 1, 2), 6);
    });
  }
  pen.fillStyle = "#93a0b4";
  pen.font = "12px system-ui, sans-serif";
  for (let tick = 0; tick <= 4; tick++) {
    pen.textAlign = tick === 0 ? "left" : tick === 4 ? "right" : "center";
    pen.fillText(timecode(start + ((end - start) * tick) / 4), (width * tick) / 4, height - 3);
  }
}

function sourcePanel(source, hits) {
  const [start, end] = source.span;
  const list = element("div", { className: "words" });
  const more = element("button", { className: "more" }, "Show more");
  const showUpTo = (count) => {
    for (const word of hits.slice(list.children.length, count)) {
      list.append(wordCard(word, end > start ? `${timecode(word.start)} – ${timecode(word.end)}` : "picture"));
    }
    more.hidden = list.children.length >= hits.length;
  };
  more.onclick = () => showUpTo(list.children.length + 4 * PAGE);
  showUpTo(PAGE);

  const timeline = element("canvas", { hidden: end <= start, title: "Click to go to that time" });
  new ResizeObserver(() => drawTimeline(timeline, source, hits)).observe(timeline);
  timeline.onclick = (event) => {
    const time = start + ((end - start) * event.offsetX) / timeline.clientWidth;
    showUpTo(hits.findLastIndex((word) => word.start <= time) + PAGE);
    [...list.children].forEach((card, i) => card.classList.toggle("found", hits[i].start <= time && time < hits[i].end));
    (list.querySelector(".found") ?? list.children[hits.findIndex((word) => word.start > time)])?.scrollIntoView({ block: "center" });
  };
  const note = source.status === "complete" ? "" : ` · ${source.status ?? "unfinished"}`;
  const title = element("div", { className: "bar" }, element("h2", {}, source.name), element("span", { className: "dim" }, counted(hits.length, "word") + note));
  return element("section", { className: "panel" }, title, timeline, list, more);
}

function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

addEventListener("DOMContentLoaded", () => {
  const sources = readSources();
  const search = document.getElementById("search");
  search.oninput = () => {
    const query = folded(search.value);
    const found = sources
      .map((source) => [source, source.words.filter((word) => matches(word, query))])
      .filter(([, hits]) => hits.length || !query);
    document.querySelector("main").replaceChildren(...found.map((pair) => sourcePanel(...pair)));
    const total = found.reduce((sum, [, hits]) => sum + hits.length, 0);
    document.getElementById("count").textContent = `${counted(total, "word")} in ${counted(found.length, "source")}`;
  };
  search.oninput();
});

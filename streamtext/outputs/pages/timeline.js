// The graphs over a source's time: where its text is, and what its fields showed.
const LANES = 4;
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

// A canvas whose cursor the pointer and the keyboard move. Keys go from one of `stops` to the next.
function graph(source, { label, stops, draw, onMove, onChoose, follows = false }) {
  const [start, end] = source.span;
  const canvas = element("canvas", { tabIndex: 0, role: "slider", ariaLabel: label, ariaValueMin: start, ariaValueMax: end, ariaValueNow: start });
  let cursor = null;
  function paint() {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const x = (time) => ((time - start) / (end - start)) * width;
    draw(pen, x, height);
    pen.fillStyle = colour("ink");
    if (cursor !== null) pen.fillRect(Math.min(x(cursor), width - 2), 0, 2, height);
  }
  function moveTo(time) {
    cursor = Math.min(Math.max(time, start), end);
    Object.assign(canvas, { ariaValueNow: cursor, ariaValueText: onMove(cursor) });
    paint();
  }
  const pointed = (event) => moveTo(start + ((end - start) * event.offsetX) / canvas.clientWidth);
  if (follows) canvas.onpointermove = pointed;
  canvas.onclick = (event) => (pointed(event), onChoose?.(cursor));
  canvas.onkeydown = (event) => {
    const next = stops.find((time) => cursor === null || time > cursor);
    const previous = stops.findLast((time) => time < cursor);
    const keys = { ArrowRight: next, ArrowUp: next, ArrowLeft: previous, ArrowDown: previous, Home: stops[0], End: stops.at(-1) };
    if (event.altKey || !(event.key in keys || event.key === "Enter")) return;
    event.preventDefault();
    moveTo(keys[event.key] ?? cursor ?? start);
    if (event.key === "Enter") onChoose?.(cursor);
  };
  new ResizeObserver(paint).observe(canvas);
  const ticks = [start, (start + end) / 2, end].map((time) => element("span", {}, when(source, time)));
  return element("figure", { className: "graph" }, canvas, element("div", { className: "axis dim" }, ...ticks));
}

// `mark` and `go` take the number of a row: the latest to begin of those that show at the time.
function timeline(source, rows, mark, go) {
  function rowAt(time) {
    const showing = rows.findLastIndex((row) => row.start <= time && time < row.end);
    return showing >= 0 ? showing : Math.max(rows.findLastIndex((row) => row.start <= time), 0);
  }
  return graph(source, {
    label: "Timeline. The arrow keys choose a time, and Enter goes to its text",
    stops: rows.map((row) => row.start),
    draw(pen, x) {
      pen.fillStyle = colour(rows[0].hits ? "accent" : "dim");
      rows.forEach((row, i) => pen.fillRect(x(row.start), 2 + (i % LANES) * 9, Math.max(x(row.end) - x(row.start) - 1, 2), 5));
    },
    onMove(time) {
      mark(rowAt(time));
      return `${when(source, time)} ${rows[rowAt(time)].passages[0].items[0].text}`;
    },
    onChoose: (time) => go(rowAt(time)),
  });
}

// A value holds until the next change. A field that cannot be read leaves a gap.
function fieldChart(source, name, changes) {
  const read = changes.filter((change) => change.value !== null);
  const numeric = read.length > 0 && read.every((change) => typeof change.value === "number");
  const [low, high] = [-1, 1].map((sign) => read.reduce((a, b) => (sign * b.value > sign * a.value ? b : a), read[0]));
  const readout = element("output");
  function drawSteps(pen, x, height) {
    const y = (value) => height - 18 - (height - 36) * (high.value > low.value ? (value - low.value) / (high.value - low.value) : 0.5);
    pen.fillStyle = colour("rule");
    for (const { value } of [low, high]) pen.fillRect(0, y(value), x(source.span[1]), 1);
    pen.fillStyle = colour("dim");
    pen.fillText(high.text, 0, y(high.value) - 6);
    if (high.value > low.value) pen.fillText(low.text, 0, height - 2);
    changes.forEach(({ time, value }, i) => {
      if (value === null) return;
      pen[i && changes[i - 1].value !== null ? "lineTo" : "moveTo"](x(time), y(value));
      pen.lineTo(x(changes[i + 1]?.time ?? source.span[1]), y(value));
    });
    Object.assign(pen, { strokeStyle: colour("accent"), lineWidth: 2, lineJoin: "round" }).stroke();
  }
  function drawTexts(pen, x, height) {
    changes.forEach(({ time, text }, i) => {
      if (text === null) return;
      const width = x(changes[i + 1]?.time ?? source.span[1]) - x(time);
      pen.fillStyle = colour("rule");
      pen.fillRect(x(time), 4, Math.max(width - 2, 1), height - 8);
      pen.fillStyle = colour("ink");
      if (width > 20 && pen.measureText(text).width < width - 12) pen.fillText(text, x(time) + 6, height / 2 + 4);
    });
  }
  const chart = graph(source, {
    label: `${name} over time`,
    stops: changes.map((change) => change.time),
    follows: true,
    draw(pen, x, height) {
      pen.font = "12px system-ui, sans-serif";
      (numeric ? drawSteps : drawTexts)(pen, x, height);
    },
    onMove(time) {
      const text = changes.findLast((change) => change.time <= time)?.text ?? "unreadable";
      return (readout.value = source.still ? text : `${text} at ${when(source, time)}`);
    },
  });
  readout.value = changes.at(-1).text ?? "unreadable";
  chart.classList.toggle("chart", numeric);
  if (source.span[1] <= source.span[0]) chart.replaceChildren();
  chart.prepend(element("figcaption", {}, element("b", {}, name), readout));
  return chart;
}

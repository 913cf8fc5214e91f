// Each field's value, and a chart of its latest changes.

import { address } from "./link.js";
import { shape } from "./overlay.js";

const [WIDTH, HEIGHT] = [100, 30]; // of a chart, in its own units

const list = document.getElementById("fields");
const rows = new Map(); // by name and camera
let maxPoints;

class Row {
  points = [];

  constructor(camera, name) {
    this.value = element("b");
    this.line = shape("path", {});
    this.range = element("span", { className: "dim range" });
    this.title = element("span", { className: "dim name" });
    const chart = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" }, this.line);
    const link = { href: address("/field", { camera, name }), target: "_blank", title: "The value alone, on a transparent page" };
    this.root = element("div", { className: "reading" }, this.title, this.range, this.value, chart, element("a", { className: "dim", ...link }, "OBS"));
  }

  // A value holds until the next one, and a time without one is a gap.
  draw({ kind }, now) {
    const values = this.points.map(({ value }) => value).filter((value) => value !== null);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const start = this.points[0]?.time;
    const x = (time) => (WIDTH * (time - start)) / (now - start || 1);
    const y = (value) => HEIGHT * (low < high ? (high - value) / (high - low) : 0.5);
    const steps = this.points.map(({ time, value }, i) => {
      const joined = i > 0 && this.points[i - 1].value !== null;
      return value === null ? "" : `${joined ? "L" : "M"}${x(time)},${y(value)}H${x(this.points[i + 1]?.time ?? now)}`;
    });
    this.line.setAttribute("d", steps.join(""));
    const limits = kind === "number" && low < high ? `${low} to ${high}, ` : "";
    setText(this.range, values.length ? `${limits}last ${duration(now - start)}` : "");
  }
}

function duration(seconds) {
  const [size, unit] = seconds >= 7200 ? [3600, "h"] : seconds >= 120 ? [60, "min"] : [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}

// Setting the same text again would undo the user's selection.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Each connection is sent all points anew.
export function beginCharts(greeting) {
  maxPoints = greeting.maxPoints;
  for (const row of rows.values()) row.points = [];
}

export function showFields(cameras, points) {
  const current = new Set();
  for (const camera of cameras) {
    for (const field of camera.fields) {
      const key = `${field.name} ${camera.name}`;
      if (!rows.has(key)) rows.set(key, new Row(camera.name, field.name));
      const row = rows.get(key);
      const fresh = points.filter(({ source, name }) => source === camera.name && name === field.name);
      row.points = [...row.points, ...fresh].slice(-maxPoints);
      row.draw(field, Math.max(camera.time, row.points.at(-1)?.time ?? 0));
      setText(row.title, cameras.length > 1 ? `${field.name} · ${camera.name}` : field.name);
      setText(row.value, field.text ?? "–");
      if (!row.root.isConnected) list.append(row.root);
      current.add(key);
    }
  }
  for (const key of [...rows.keys()].filter((one) => !current.has(one))) {
    rows.get(key).root.remove();
    rows.delete(key);
  }
  list.hidden = !rows.size;
}

export function withdrawValues() {
  for (const row of rows.values()) setText(row.value, "–");
}

// A panel for each camera, laid out so that all are in view.

import { BoxEditor } from "./boxes.js";
import { address } from "./link.js";
import { drawOverlay, shape } from "./overlay.js";

const GAP = 12; // px, like those below, as in live.css
const BAR_HEIGHT = 38;
const STAGES_HEIGHT = 90;
const BORDER = 2;
const CURRENT = ["live", "playing", "ended", "failed"]; // states in which the overlay fits the frame
const EXPLANATIONS = { connecting: "Waiting for the first picture.", reconnecting: "No picture is coming." };

const grid = document.getElementById("cameras");
const narrow = matchMedia("(max-width: 900px)");
export const panels = new Map();

class Panel {
  aspect = 16 / 9;
  width = 640; // of the picture, in CSS pixels

  constructor(name) {
    this.canvas = element("canvas");
    this.overlay = shape("svg", { class: "overlay" });
    this.boxes = new BoxEditor(name);
    this.state = element("span");
    this.health = element("span", { className: "dim health" });
    this.problem = element("p", { className: "problem" });
    this.stage = element("div", { className: "stage" }, this.canvas, this.overlay, this.problem, this.boxes.root);
    const screen = element("div", { className: "screen" }, this.stage);
    screen.ondblclick = ({ target }) => {
      if (!target.closest(".boxes")) document.fullscreenElement ? document.exitFullscreen() : screen.requestFullscreen();
    };
    const link = { href: address("/overlay", { camera: name }), target: "_blank", title: "The overlay alone, on a transparent page" };
    const bar = element("div", { className: "bar" }, element("h2", { title: name }, name), this.state, this.health, element("a", { className: "dim", ...link }, "OBS"));
    this.root = element("section", { className: "panel camera" }, bar, screen);
    new ResizeObserver(() => (this.width = this.stage.clientWidth)).observe(this.stage);
  }

  showState({ state, health = "", problem = "" }, paused) {
    const frozen = paused && this.boxes.size && state !== "failed";
    const shown = frozen && ["live", "playing"].includes(state) ? "paused" : state;
    Object.assign(this.state, { className: `state ${shown}`, textContent: shown[0].toUpperCase() + shown.slice(1) });
    this.health.textContent = health;
    this.problem.textContent = frozen ? "" : problem || (EXPLANATIONS[state] ?? "");
    this.stage.classList.toggle("stale", !(frozen || CURRENT.includes(state)));
    this.ended = ["ended", "failed"].includes(state);
  }

  showFrame(frame, picture) {
    drawOverlay(this.overlay, frame);
    Object.assign(this.canvas, { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
    this.boxes.resize(frame.size);
    this.boxes.showValues(frame.values);
    const aspect = frame.size[0] / frame.size[1];
    if (aspect === this.aspect) return;
    this.stage.style.setProperty("--aspect", (this.aspect = aspect));
    layOut();
  }
}

function pictureHeight(columns, total) {
  const rows = Math.ceil(panels.size / columns) || 1;
  return (total + GAP) / rows - GAP - BAR_HEIGHT - BORDER;
}

// The number that makes the pictures largest. The bars that come and go do not change it.
function bestColumns() {
  const area = (columns) => {
    const width = (grid.clientWidth + GAP) / columns - GAP - BORDER;
    const height = Math.max(pictureHeight(columns, grid.parentNode.clientHeight - STAGES_HEIGHT), 0);
    return [...panels.values()].reduce((sum, { aspect }) => sum + Math.min(width, height * aspect) ** 2 / aspect, 0);
  };
  return Array.from({ length: panels.size }, (_, i) => i + 1).reduce((best, columns) => (area(columns) > area(best) ? columns : best), 1);
}

// A narrow page has one column, and scrolls.
function layOut() {
  const columns = narrow.matches ? 1 : bestColumns();
  const height = narrow.matches ? 0.75 * innerHeight : pictureHeight(columns, grid.clientHeight);
  grid.style.setProperty("--columns", columns);
  grid.style.setProperty("--height", `${Math.floor(height)}px`);
}

export function showCameras(cameras, paused) {
  const names = cameras.map(({ name }) => name);
  if (JSON.stringify(names) !== JSON.stringify([...panels.keys()])) {
    const before = new Map(panels);
    panels.clear();
    for (const name of names) panels.set(name, before.get(name) ?? new Panel(name));
    grid.replaceChildren(...[...panels.values()].map(({ root }) => root));
    layOut();
  }
  for (const camera of cameras) panels.get(camera.name).showState(camera, paused);
}

new ResizeObserver(() => requestAnimationFrame(layOut)).observe(grid);

// Regions, exclusions and fields on a camera's picture, and drawing, moving and removing them.

import { address } from "./link.js";

const KINDS = {
  region: { title: "Region", hint: "Drag on the picture: only text inside regions is read." },
  exclude: { title: "Exclusion", hint: "Drag on the picture: text inside an exclusion is never read." },
  field: { title: "Field", hint: "Drag around one value. With fields, other text is read only inside regions." },
};
const MIN_SIDE = 8; // CSS pixels; a smaller drag is a click
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.005; // of the picture, for an arrow key

const [tools, hint, toggle, naming] = ["tools", "hint", "draw", "naming"].map((id) => document.getElementById(id));
const kindButtons = tools.querySelectorAll("[data-kind]");
let kind;

const clamp = (value, low, high) => Math.max(Math.min(value, high), low);
const moved = ([x, y, w, h], dx, dy) => [clamp(x + dx, 0, 1 - w), clamp(y + dy, 0, 1 - h), w, h];
const spanned = ([x0, y0], [x1, y1]) => [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];

function advise(warning = "") {
  hint.textContent = warning || KINDS[kind].hint;
  hint.classList.toggle("error", Boolean(warning));
}

function choose(chosen) {
  document.body.dataset.kind = kind = chosen;
  for (const button of kindButtons) button.ariaPressed = button.dataset.kind === kind;
  advise();
}

// Resolves to a new field's name and details, or to null.
async function askForName() {
  const form = naming.querySelector("form");
  naming.returnValue = form.elements.title.value = "";
  naming.showModal();
  await new Promise((resolve) => (naming.onclose = resolve));
  return naming.returnValue === "add" ? { name: form.elements.title.value, details: { kind: form.elements.kind.value } } : null;
}

function place(node, box) {
  const [left, top, width, height] = box.map((share) => `${100 * share}%`);
  Object.assign(node.style, { left, top, width, height });
  node.classList.toggle("at-top", box[1] < 0.1);
}

export class BoxEditor {
  size = null; // of the picture
  #boxes = [];
  #values = {};
  #dragging = false;

  constructor(camera) {
    this.camera = camera;
    this.root = element("div", { className: "boxes", onpointerdown: (event) => this.#begin(event) });
  }

  resize(size) {
    if (String(size) === String(this.size)) return;
    this.size = size;
    this.#render();
  }

  show(boxes) {
    this.#boxes = boxes;
    this.#render();
  }

  showValues(values) {
    this.#values = values;
    for (const node of this.root.querySelectorAll(".field")) {
      node.querySelector("b").textContent = Object.hasOwn(values, node.item.name) ? (values[node.item.name] ?? "–") : "";
    }
  }

  // A box from the command line may be in pixels.
  #fractions({ box }) {
    return Math.max(...box) <= 1 ? box : box.map((value, i) => value / this.size[i % 2]);
  }

  #render() {
    if (!this.size || this.#dragging) return;
    const focused = [...this.root.children].indexOf(document.activeElement);
    this.root.replaceChildren(...this.#boxes.map((item) => this.#node(item)));
    this.root.children[focused]?.focus();
    this.showValues(this.#values);
  }

  #node(item) {
    const title = item.name ?? KINDS[item.kind].title;
    const remove = element("button", { ariaLabel: `Remove ${title}`, onclick: () => this.#replace(item) }, "×");
    const corners = [0, 1, 2, 3].map((corner) => element("i", { corner }));
    const node = element("div", { className: `box ${item.kind}`, item, tabIndex: 0 }, element("span", {}, title, element("b"), remove), ...corners);
    node.onkeydown = (event) => {
      const arrow = ARROWS[event.key];
      if (tools.hidden || !(arrow || ["Delete", "Backspace"].includes(event.key))) return;
      event.preventDefault();
      this.#replace(item, arrow && moved(this.#fractions(item), STEP * arrow[0], STEP * arrow[1]));
    };
    place(node, this.#fractions(item));
    return node;
  }

  #begin(event) {
    if (!this.size || this.#dragging || event.button || event.target.closest("button")) return;
    const frame = this.root.getBoundingClientRect();
    const at = ({ clientX, clientY }) => [clamp((clientX - frame.x) / frame.width, 0, 1), clamp((clientY - frame.y) / frame.height, 0, 1)];
    const start = at(event);
    const held = event.target.closest(".box");
    const node = held ?? this.root.appendChild(this.#node({ kind, box: [...start, 0, 0] }));
    const before = this.#fractions(node.item);
    const [x, y, w, h] = before;
    const opposite = held ? [[x + w, y + h], [x, y + h], [x, y], [x + w, y]][event.target.corner] : start;
    let box = before;
    this.#dragging = true;
    this.root.setPointerCapture(event.pointerId);
    this.root.onpointermove = (move) => {
      const now = at(move);
      box = opposite ? spanned(opposite, now) : moved(before, now[0] - start[0], now[1] - start[1]);
      place(node, box);
    };
    this.root.onpointerup = this.root.onpointercancel = async ({ type }) => {
      this.root.onpointermove = this.root.onpointerup = this.root.onpointercancel = null;
      const tiny = opposite && Math.min(box[2] * frame.width, box[3] * frame.height) < MIN_SIDE;
      const drawn = type === "pointerup" && box !== before && !tiny;
      const named = drawn && !held && kind === "field" ? await askForName() : {};
      this.#dragging = false;
      if (drawn && named) this.#replace({ ...node.item, ...named }, box);
      else this.#render();
    };
  }

  // Gives an item a new box, or with none removes it. The program has the last word.
  async #replace(item, box) {
    const before = this.#boxes;
    const changed = box ? [{ ...item, box: box.map((share) => Number(share.toFixed(4))) }] : [];
    const index = before.findIndex((other) => JSON.stringify(other) === JSON.stringify(item));
    const boxes = index < 0 ? [...before, ...changed] : before.toSpliced(index, 1, ...changed);
    this.show(boxes);
    const body = JSON.stringify({ camera: this.camera, boxes });
    // Under the page's own referrer policy, a browser may send its Origin as "null".
    const answer = await fetch(address("/boxes"), { method: "POST", body, referrerPolicy: "strict-origin" }).catch(() => null);
    if (!answer?.ok) this.show(before);
    const reason = answer ? await answer.text() : "the program is not running";
    advise(answer?.ok ? reason : `Not changed: ${reason}.`);
  }
}

for (const button of kindButtons) button.onclick = () => choose(button.dataset.kind);
toggle.onclick = () => {
  toggle.ariaPressed = document.body.classList.toggle("drawing");
  tools.hidden = !tools.hidden;
};
choose("region");

"use strict";

const FEED_LENGTH = 1000;
const INK = "#0e1116";
const query = new URLSearchParams(location.search);
const bare = location.pathname === "/overlay";
const panels = new Map();
const cards = new Map();
const [feed, search, pause] = ["feed", "search", "pause"].map((id) => document.getElementById(id));
let view = bare ? "overlay" : "lines";
let paused = false;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function stroked(tag, points, colour, width) {
  const line = (stroke, extra) => shape(tag, { points, fill: "none", stroke, "stroke-width": width + extra });
  return [line(INK, 2), line(colour, 0)];
}

function drawOverlay(svg, frame) {
  const lines = [];
  const tags = [];
  for (const { text, quad, colour, box, size } of view === "lines" || bare ? frame.labels : []) {
    lines.push(...stroked("polygon", quad, colour, frame.stroke));
    if (!box) continue;
    const [x, y, width, height] = box;
    tags.push(
      shape("rect", { x, y, width, height, rx: size / 6, fill: INK }),
      shape("text", { x: x + width / 2, y: y + 0.96 * size, fill: colour, "font-size": size, "font-family": "Label", "text-anchor": "middle" }, text),
    );
  }
  svg.setAttribute("viewBox", `0 0 ${frame.size.join(" ")}`);
  svg.replaceChildren(...lines, ...tags);
}

function addPanel(name) {
  const parts = { canvas: element("canvas"), svg: shape("svg", {}), state: element("span"), health: element("span", { className: "dim health" }) };
  const link = new URLSearchParams(query);
  link.set("camera", name);
  const obs = element("a", { className: "dim", href: `/overlay?${link}`, title: "A transparent page for OBS" }, "overlay only");
  const stage = element("div", { className: "stage", title: "Double-click for full screen" }, parts.canvas, parts.svg);
  stage.ondblclick = () => (document.fullscreenElement ? document.exitFullscreen() : stage.requestFullscreen());
  const bar = element("div", { className: "bar" }, element("h2", {}, name), parts.state, parts.health, obs);
  parts.root = element("section", { className: "panel" }, bar, stage);
  document.getElementById("cameras").append(parts.root);
  panels.set(name, parts);
}

function showCameras(cameras) {
  if (bare) cameras = cameras.filter((camera) => camera.name === (query.get("camera") ?? cameras[0].name));
  for (const [name, panel] of panels) {
    if (cameras.some((camera) => camera.name === name)) continue;
    panel.root.remove();
    panels.delete(name);
  }
  for (const { name, state, health } of cameras) {
    if (!panels.has(name)) addPanel(name);
    const panel = panels.get(name);
    Object.assign(panel.state, { className: `state ${state}`, textContent: state });
    panel.health.textContent = health;
    if (bare && state !== "live") panel.svg.replaceChildren();
  }
}

function showWords(words) {
  for (const word of words) {
    const key = `${word.track} ${word.source}`;
    const when = new Date(word.clock).toLocaleTimeString() + (panels.size > 1 ? ` · ${word.source}` : "");
    const card = Object.assign(wordCard(word, when), { word, hidden: !matches(word, folded(search.value)) });
    if (cards.has(key)) cards.get(key).replaceWith(card);
    else feed.prepend(card);
    cards.set(key, card);
  }
  for (const [key, card] of cards) {
    if (cards.size <= FEED_LENGTH) break;
    card.remove();
    cards.delete(key);
  }
}

// A picture and its overlay change together, so boxes never trail their words.
async function show(update, blobs) {
  const pictures = await Promise.all(blobs.map((blob) => createImageBitmap(blob)));
  showCameras(update.cameras);
  showWords(update.words);
  update.frames.forEach((frame, i) => {
    const panel = panels.get(frame.name);
    if (panel && !paused) {
      drawOverlay(panel.svg, frame);
      if (pictures[i]) Object.assign(panel.canvas, { width: pictures[i].width, height: pictures[i].height }).getContext("2d").drawImage(pictures[i], 0, 0);
    }
    pictures[i]?.close();
  });
}

function connect() {
  const link = new WebSocket(`${location.origin.replace("http", "ws")}/live${location.search}`);
  let update;
  let blobs;
  link.onopen = () => link.send(view);
  link.onmessage = async ({ data }) => {
    if (typeof data === "string") [update, blobs] = [JSON.parse(data), []];
    else blobs.push(data);
    if (blobs.length < update.pictures) return;
    await show(update, blobs);
    // A tab that nobody sees asks only now and then.
    setTimeout(() => link.readyState === WebSocket.OPEN && link.send(view), document.hidden && !bare ? 1000 : 0);
  };
  link.onclose = () => {
    showCameras([...panels.keys()].map((name) => ({ name, state: "disconnected", health: "" })));
    setTimeout(connect, 1000);
  };
}

for (const button of document.querySelectorAll("nav button")) {
  button.onclick = () => {
    view = button.dataset.view;
    for (const other of button.parentNode.children) other.ariaPressed = other === button;
  };
}
pause.onclick = () => (pause.ariaPressed = paused = !paused);
search.oninput = () => cards.forEach((card) => (card.hidden = !matches(card.word, folded(search.value))));
document.body.classList.toggle("bare", bare);
document.fonts.add(new FontFace("Label", "url(/static/font.ttf)", { weight: 600 }));
connect();

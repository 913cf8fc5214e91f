// The live page: it passes each update from the program to the page's parts.

import { panels, showCameras } from "./cameras.js";
import { choose, chosen } from "./choices.js";
import { beginRun, showEntries } from "./feed.js";
import { beginCharts, showFields, withdrawValues } from "./fields.js";
import { connect } from "./link.js";
import { showRecipe } from "./recipe.js";

const TROUBLES = {
  silent: { state: "not responding", text: "The program is not responding. It may be suspended, or the network may be down." },
  gone: { state: "disconnected", text: "The program has stopped, or cannot be reached. This page goes on when it is back." },
  refused: { state: "disconnected", text: "The program now has another token. Open the link that it printed." },
};

const [pause, notice, tabs, sentence, key] = ["pause", "notice", "views", "sentence", "key"].map((id) => document.getElementById(id));
let view = "lines";
let paused = false;

function showView(wanted) {
  document.body.dataset.view = view = wanted.name;
  for (const button of tabs.children) button.ariaPressed = button.value === view;
  sentence.textContent = wanted.sentence;
  const swatch = (colour) => {
    const node = element("i");
    node.style.background = colour;
    return node;
  };
  key.replaceChildren(...Object.entries(wanted.key).map(([meaning, colours]) => element("span", {}, ...colours.map(swatch), meaning)));
}

function greet(greeting) {
  const tab = (one) => {
    const onclick = () => {
      choose("view", one.name);
      showView(one);
    };
    return element("button", { value: one.name, onclick }, one.title);
  };
  tabs.replaceChildren(...greeting.views.map(tab));
  showView(greeting.views.find(({ name }) => name === chosen("view")) ?? greeting.views[0]);
  beginRun(greeting);
  beginCharts(greeting);
}

function show({ cameras, frames, entries, points, setup }, pictures) {
  notice.hidden = true;
  document.body.classList.remove("unsure");
  showCameras(cameras, paused);
  frames.forEach((frame, i) => panels.get(frame.name)?.showFrame(frame, pictures[i]));
  showEntries(entries, cameras);
  showFields(cameras, points);
  if (!setup) return;
  for (const { name, boxes } of setup.cameras) panels.get(name).boxes.show(boxes);
  showRecipe(setup);
}

function trouble(kind) {
  const { state, text } = TROUBLES[kind];
  Object.assign(notice, { hidden: false, textContent: text });
  document.body.classList.add("unsure");
  const running = [...panels.values()].filter(({ ended }) => !ended);
  for (const panel of running) panel.showState({ state }, paused);
  if (running.length) withdrawValues();
}

function request() {
  return { view, paused, widths: Object.fromEntries([...panels].map(([name, panel]) => [name, panel.width])) };
}

pause.onclick = () => {
  pause.ariaPressed = paused = !paused;
  pause.textContent = paused ? "Resume" : "Pause";
};
connect({ request, greet, show, trouble });

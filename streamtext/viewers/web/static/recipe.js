// The dialog with the command and the camera file that keep what was drawn.

import { copy, download } from "./saving.js";

const [dialog, parts, keep] = ["recipe", "recipe-parts", "keep"].map((id) => document.getElementById(id));

function part(title, text, notes, ...buttons) {
  const copier = element("button", { onclick: () => copy(copier, text) }, "Copy");
  const heading = element("div", { className: "controls" }, element("h2", {}, title), copier, ...buttons);
  return element("section", {}, heading, element("pre", {}, text), ...notes.map((note) => element("p", { className: "error" }, note)));
}

export function showRecipe({ cameras, file }) {
  const save = element("button", { onclick: () => download("cameras.toml", file, "application/toml") }, "Download");
  const commands = cameras.map(({ name, command }) => part(cameras.length > 1 ? `Command for ${name} alone` : "Command", command.text, command.notes));
  const whole = part("Camera file", file, [], save);
  parts.replaceChildren(...(cameras.length > 1 ? [whole, ...commands] : [...commands, whole]));
}

keep.onclick = () => dialog.showModal();

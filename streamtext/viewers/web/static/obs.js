// A transparent page for an OBS browser source: one camera's overlay, or one field's value.

import { connect } from "./link.js";
import { drawOverlay } from "./overlay.js";

const query = new URLSearchParams(location.search);
const [overlay, value, message] = ["overlay", "value", "message"].map((id) => document.getElementById(id));
const isField = location.pathname === "/field";
let camera;

// Only a wrong link gets a message. A camera that is away must not put words on a broadcast.
function say(text) {
  Object.assign(message, { textContent: text, hidden: !text });
}

function missing(what, wanted, known) {
  return `No ${what} is named “${wanted}”. ${known.length ? `There is: ${known.map(({ name }) => name).join(", ")}.` : "There is none."}`;
}

// As large as fits.
function showValue(text) {
  value.textContent = text;
  value.style.fontSize = `min(75vh, ${140 / Math.max(text.length, 4)}vw)`;
}

function show({ cameras, frames }) {
  const wanted = query.get("camera") ?? cameras[0]?.name;
  camera = cameras.find(({ name }) => name === wanted);
  const current = ["live", "playing"].includes(camera?.state) || camera?.still;
  const field = camera?.fields.find(({ name }) => name === query.get("name"));
  if (!camera && cameras.length) say(missing("camera", wanted, cameras));
  else say(isField && current && !field ? missing("field", query.get("name") ?? "", camera.fields) : "");
  for (const frame of isField ? [] : frames) drawOverlay(overlay, frame);
  overlay.classList.toggle("stale", !current);
  showValue((isField && current && field?.text) || "");
}

connect({
  request: () => ({ view: null, widths: camera ? { [camera.name]: innerWidth } : {} }),
  show,
  trouble(kind) {
    overlay.classList.add("stale");
    showValue("");
    say(kind === "refused" ? "This link’s token is no longer accepted." : "");
  },
});

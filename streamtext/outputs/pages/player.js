// Shows the moment of some lines, outlined: in the video itself, or else in the stored picture.
const dialog = document.querySelector("dialog");
const screen = document.getElementById("screen");
const play = document.getElementById("play");
const MAX_SEEK_ERROR = 0.5; // seconds; a server that cannot seek leaves the video at its start

// A little outside the quad, so that the outline covers no letter.
function around(quad) {
  const corner = (i) => quad.slice(2 * i, 2 * i + 2);
  const margin = 0.2 * Math.hypot(quad[6] - quad[0], quad[7] - quad[1]);
  return [0, 1, 2, 3].flatMap((i) => {
    let [x, y] = corner(i);
    for (const [u, v] of [corner((i + 1) % 4), corner((i + 3) % 4)]) {
      const [dx, dy] = [quad[2 * i] - u, quad[2 * i + 1] - v];
      const step = margin / (Math.hypot(dx, dy) || 1);
      [x, y] = [x + dx * step, y + dy * step];
    }
    return [x, y];
  });
}

function outlines(items, [left, top, right, bottom]) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = create("svg");
  svg.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
  for (const item of items) svg.appendChild(create("polygon")).setAttribute("points", around(item.quad).join(" "));
  return svg;
}

function showMoment(source, wanted) {
  const [first] = wanted;
  const items = wanted.filter((item) => item.time === first.time);
  const facts = [source.name, ...(source.still ? [] : [`${when(source, first.start)} – ${when(source, first.end)}`]), `${Math.round(first.confidence * 100)}% sure`];
  const say = (...remarks) => (document.getElementById("about").textContent = [...facts, ...remarks].join(" · "));
  const image = element("img", { alt: "The frame" });
  if (first.still) stillAddress(first.still).then((address) => (image.src = address));
  const showStill = () => screen.replaceChildren(...(first.still ? [image, outlines(items, first.still.box)] : []));
  document.getElementById("shown").textContent = wanted.map((item) => item.text).join(" ");
  say();
  showStill();
  play.hidden = true;
  if (!dialog.open) dialog.showModal();
  if (!source.video) return;

  const video = element("video", { src: source.video, playsInline: true, preload: "auto", hidden: true });
  const outline = outlines(items, [0, 0, ...first.size]);
  screen.append(video);
  function fallBack() {
    if (!video.isConnected) return;
    play.hidden = true;
    showStill();
    say("a stored picture, as the browser cannot reach or play the video");
  }
  video.onerror = fallBack;
  video.onloadedmetadata = () => (video.videoWidth ? (video.currentTime = first.time) : fallBack()); // else only its sound plays
  video.onseeked = () => {
    video.onseeked = null;
    if (!video.isConnected || Math.abs(video.currentTime - first.time) > MAX_SEEK_ERROR) return fallBack();
    for (const other of screen.querySelectorAll("img, svg")) other.remove();
    video.hidden = play.hidden = false;
    // The controls come only now, as they would cover a subtitle or a ticker.
    play.onclick = video.onclick = () => {
      [video.controls, play.hidden, video.onclick] = [true, true, null];
      video.focus();
      video.play().catch(() => {}); // it is closed before it starts
    };
    screen.append(outline);
    // The outline is of one frame, and would be left behind by text that moves.
    video.onplay = video.ontimeupdate = () => outline.toggleAttribute("hidden", !video.paused || Math.abs(video.currentTime - first.time) > 0.02);
  };
}

function hideMoment() {
  screen.replaceChildren();
  dialog.close();
}

// Draws the outlines and labels that the program has laid out.

const INK = "#0e1116";

document.fonts.add(new FontFace("Label", "url(/static/font.ttf)", { weight: 600 }));

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function drawOverlay(svg, frame) {
  const outlines = [];
  const labels = [];
  for (const { text, quad, colour, box, size } of frame.labels) {
    outlines.push(shape("polygon", { points: quad, class: "shadow" }), shape("polygon", { points: quad, stroke: colour }));
    if (!box) continue;
    const [x, y, width, height] = box;
    labels.push(
      shape("rect", { x, y, width, height, rx: size / 6, fill: INK }),
      shape("text", { x: x + width / 2, y: y + 0.96 * size, fill: colour, "font-size": size }, text),
    );
  }
  svg.setAttribute("viewBox", `0 0 ${frame.size.join(" ")}`);
  svg.replaceChildren(...outlines, ...labels);
}

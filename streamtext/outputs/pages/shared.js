"use strict";

// Strings are appended as text nodes, so nothing that a camera reads can become markup.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function timecode(seconds) {
  const hours = Math.floor(seconds / 3600);
  return (hours ? `${hours}:` : "") + new Date(seconds * 1000).toISOString().slice(14, 21);
}

// For the live page's search, which ignores case and accents.
function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
}

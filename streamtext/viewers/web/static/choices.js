// What the user has chosen. It is kept in the address, so that a reload shows the same.

const choices = new URLSearchParams(location.hash.slice(1));

export function chosen(name) {
  return choices.get(name) ?? "";
}

export function choose(name, value) {
  if (value) choices.set(name, value);
  else choices.delete(name);
  history.replaceState(null, "", `#${choices}`);
}

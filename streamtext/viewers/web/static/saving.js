// Hands text to the user, by the clipboard or as a file.

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}

// `navigator.clipboard` is missing on plain HTTP from another machine, where this still works.
export function copy(button, text) {
  const field = element("textarea", { value: text, className: "unseen", readOnly: true });
  button.after(field);
  field.select();
  button.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
  field.remove();
  button.focus();
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

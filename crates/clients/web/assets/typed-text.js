// What a person has typed is not lost by leaving the page: it is kept for their return, or they are asked first.

const boxes = (/** @type {string} */ selector) =>
  [...document.querySelectorAll(selector)].filter((box) => box instanceof HTMLTextAreaElement);

// `data-keep` names whose text it is, since another person may sign in in this tab.
for (const box of boxes("[data-keep]")) {
  const key = `typed:${box.dataset.keep}:${location.pathname}`;
  const keep = () => sessionStorage.setItem(key, box.value);
  box.value ||= sessionStorage.getItem(key) ?? "";
  keep();
  box.addEventListener("input", keep);
  // A refused form comes back with its text.
  box.form?.addEventListener("submit", () => sessionStorage.removeItem(key));
}

addEventListener("beforeunload", (event) => {
  const unkept = boxes("form:not([aria-busy]) textarea:not([data-keep], #composer *, dialog:not(:popover-open) *)");
  if (unkept.some((box) => box.value.trim() !== box.defaultValue.trim())) event.preventDefault();
});

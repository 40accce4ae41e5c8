// A project's files, one open at a time.

import { arrowKeys, button, el } from "./dom.js";

const isEditable = (path) => path.startsWith("app/");

export function projectEditor(original, onEdit) {
  let files = { ...original };
  let current;
  const paths = Object.keys(original).filter((path) => original[path]);
  const tabs = new Map(paths.map((path) => [path, button("", path, () => open(path))]));
  const numbers = el("pre.numbers", { "aria-hidden": "true" });
  const text = el("textarea", {
    wrap: "off",
    spellcheck: "false",
    autocapitalize: "off",
    autocorrect: "off",
  });
  const note = el("span.muted");
  const revert = button(".small", "Revert file", () =>
    load({ ...files, [current]: original[current] }),
  );
  const edited = () => paths.filter((path) => isEditable(path) && files[path] !== original[path]);

  function refresh() {
    const lines = text.value.split("\n").length;
    numbers.textContent = Array.from({ length: lines }, (_, at) => at + 1).join("\n");
    text.rows = lines;
    revert.disabled = !edited().includes(current);
    for (const [path, tab] of tabs) {
      tab.ariaPressed = path === current;
      tab.toggleAttribute("data-edited", edited().includes(path));
      tab.toggleAttribute("data-readonly", !isEditable(path));
    }
  }

  function open(path) {
    current = path;
    Object.assign(text, { value: files[path], readOnly: !isEditable(path), ariaLabel: path });
    note.textContent = isEditable(path) ? "" : "Read-only: a diff may change only app/";
    refresh();
  }

  function load(contents) {
    files = { ...original, ...contents };
    open(edited().includes(current) ? current : (edited()[0] ?? current));
    onEdit();
  }

  text.addEventListener("input", () => {
    files[current] = text.value;
    refresh();
    onEdit();
  });

  open(paths.find((path) => path === "app/routes.py") ?? paths[0]);
  const list = el("div.files", { role: "group", "aria-label": "Files" }, [...tabs.values()]);
  return {
    element: el("div.editor", {}, arrowKeys(list), el("div.source", {}, numbers, text)),
    tools: el("div.buttons", {}, note, revert),
    edits: () => Object.fromEntries(edited().map((path) => [path, files[path]])),
    load,
  };
}

// A list of paths as folders that open, and a search through the files' lines.

import { RE2JS } from "../vendor/re2.js";
import { arrowKeys, button, el, fill, plural, reveal, showProblem } from "./dom.js";

const FEW_FILES = 20; // With no more than this, every folder starts open.
const MAX_MATCHES = 200;

/** `stateOf` gives a path's `{current, edited, readonly}`. */
export function fileTree(pathsOf, stateOf, onOpen) {
  const element = el("div.files.scroll", { role: "group", "aria-label": "Files" });
  const opened = new Map();
  const isOpen = (folder) => opened.get(folder) ?? pathsOf().length <= FEW_FILES;

  function entries(prefix, paths) {
    const byName = Object.groupBy(paths, (path) => path.slice(prefix.length).match(/[^/]*\/?/)[0]);
    return Object.entries(byName).map(([name, inside]) => {
      const path = prefix + name;
      const isFolder = name.endsWith("/");
      const row = button("", name, () => (isFolder ? toggle(path) : onOpen(path)));
      Object.assign(row, { ariaLabel: path }).dataset.file = path;
      row.toggleAttribute(
        "data-edited",
        inside.some((each) => stateOf(each).edited),
      );
      if (isFolder) {
        row.ariaExpanded = isOpen(path);
        return [row, isOpen(path) && el("div", {}, entries(path, inside))];
      }
      row.ariaPressed = stateOf(path).current;
      row.toggleAttribute("data-readonly", stateOf(path).readonly);
      return row;
    });
  }

  function toggle(folder) {
    opened.set(folder, !isOpen(folder));
    draw();
  }

  /** `shown` is a file whose folders should be open. */
  function draw(shown) {
    for (const { index } of shown?.matchAll(/\//g) ?? [])
      opened.set(shown.slice(0, index + 1), true);
    const focused = element.contains(document.activeElement) && document.activeElement.dataset.file;
    arrowKeys(fill(element, entries("", pathsOf())));
    const rowOf = (path) => element.querySelector(`[data-file="${CSS.escape(path)}"]`);
    if (focused) rowOf(focused)?.focus({ preventScroll: true });
    if (shown) reveal(rowOf(shown));
  }

  return { element, draw };
}

/** The same syntax as the task's own search, which cannot be made to stall. */
export function fileSearch(filesOf, onOpen) {
  const input = el("input.code", {
    type: "search",
    "aria-label": "Search the files",
    placeholder: "Search, with a regular expression",
    spellcheck: "false",
    autocapitalize: "off",
  });
  const fault = el("p.problem.hint", { hidden: true });
  const count = el("p.hint.muted", { role: "status" });
  const results = el("div.matches.scroll");
  let timer;

  function* matches(pattern) {
    for (const [path, text] of Object.entries(filesOf())) {
      if (!pattern.test(text)) continue;
      for (const [at, line] of text.split("\n").entries()) {
        if (pattern.test(line)) yield [path, at + 1, line];
      }
    }
  }

  function search() {
    let pattern;
    try {
      pattern = RE2JS.compile(input.value, RE2JS.MULTILINE);
    } catch (error) {
      return showProblem(fault, `The pattern cannot be used: ${error.message}`);
    }
    showProblem(fault);
    const found = input.value ? [...matches(pattern).take(MAX_MATCHES + 1)] : [];
    const row = ([path, number, line]) =>
      button("", [el("small", {}, `${path}:${number}`), line.trim()], () => onOpen(path, number));
    arrowKeys(fill(results, found.slice(0, MAX_MATCHES).map(row)));
    const total =
      found.length > MAX_MATCHES ? `The first ${MAX_MATCHES} lines` : plural(found.length, "line");
    count.textContent = input.value && total;
  }

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, 150);
  };
  return el("div.search", {}, input, fault, count, results);
}

// A project's files: a tree, a search, and an editor whose edits are kept as a draft.

import { codeEditor } from "./code-editor.js";
import { button, card, el, showProblem } from "./dom.js";
import { fileSearch, fileTree } from "./file-tree.js";

/**
 * `whyReadOnly` gives the reason why a path cannot be edited, or nothing.
 * `draft` holds the text of each file that differs from `original`.
 */
export function projectEditor({ title, original, first, whyReadOnly, draft, onEdit }) {
  const edits = draft.read() ?? {};
  let oracles = null; // the oracle's edits, which are shown in place of the visitor's own
  let current;
  const shownEdits = () => oracles ?? edits;
  const files = () => ({ ...original, ...shownEdits() });
  const isEdited = (path) => Object.hasOwn(shownEdits(), path);

  const source = codeEditor(setText);
  const tree = fileTree(
    () => Object.keys(files()).sort(),
    (path) => ({
      current: path === current,
      edited: isEdited(path),
      readonly: !!whyReadOnly(path),
    }),
    open,
  );
  const name = el("code.grow");
  const note = el("span.muted");
  const fault = el("p.problem", { hidden: true });
  const revert = button(".small", "Revert file", () => {
    if (!confirm(`Throw away your edits to ${current}?`)) return;
    setText(current, original[current]);
    open(Object.hasOwn(original, current) ? current : first);
  });
  const create = button(".small", "New file", () => {
    const path = prompt("The new file's path:", current.replace(/[^/]*$/, ""))?.trim();
    if (!path) return;
    const isPlain = /^\w[\w.-]*(\/\w[\w.-]*)+$/.test(path);
    const why = isPlain ? whyReadOnly(path) : "use letters, digits, dots and slashes";
    showProblem(fault, why ? `${path} cannot be made: ${why}.` : "");
    if (why) return;
    if (!Object.hasOwn(files(), path)) setText(path, "\n");
    open(path);
  });
  const mine = button(".small.tinted", "Show my edits", () => showOracles(null));

  function setText(path, text) {
    const wasEdited = isEdited(path);
    if (text === original[path]) delete edits[path];
    else edits[path] = text;
    draft.write(edits);
    if (wasEdited !== isEdited(path)) showTools();
    onEdit();
  }

  function showTools(shown) {
    const why = oracles
      ? "these are the oracle's files, and your edits are kept"
      : whyReadOnly(current);
    name.textContent = current;
    note.textContent = why ? `Read-only: ${why}` : "";
    revert.hidden = Boolean(oracles) || !isEdited(current);
    create.hidden = Boolean(oracles) || Object.keys(original).every(whyReadOnly);
    mine.hidden = !oracles;
    tree.draw(shown);
  }

  function open(path, line) {
    current = path;
    source.show(path, files()[path], !oracles && !whyReadOnly(path), line);
    showTools(path);
  }

  function showOracles(changed) {
    const fresh = Object.keys(changed ?? {}).filter((path) => changed[path] !== oracles?.[path]);
    oracles = changed;
    open(fresh[0] ?? (Object.hasOwn(files(), current) ? current : first));
    element.scrollIntoView({ block: "nearest" });
  }

  const element = card(
    title,
    null,
    fileSearch(files, open),
    el("div.buttons", {}, name, note, mine, revert, create),
    fault,
    el("div.editor", {}, tree.element, source.element),
  );
  open(Object.keys(edits)[0] ?? first);
  return {
    element,
    edits: () => edits,
    showOracles,
    open(path) {
      open(path);
      element.scrollIntoView({ block: "nearest" });
    },
  };
}

// One file at a time in CodeMirror. Each file keeps its own undo history and cursor.

import * as cm from "../vendor/codemirror.js";
import { el } from "./dom.js";

const LANGUAGES = { py: cm.python, yaml: cm.yaml };

const THEME = cm.EditorView.theme({
  "&": { height: "100%", fontSize: "12.5px" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-2px" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "20px" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters, .cm-panels": { background: "var(--well)", color: "var(--muted)", border: "0" },
  ".cm-activeLine": { background: "color-mix(in srgb, var(--accent) 9%, transparent)" },
  ".tok-keyword, .tok-bool": { color: "var(--accent)" },
  ".tok-string, .tok-string2": { color: "var(--good)" },
  ".tok-number, .tok-className": { color: "var(--warn)" },
  ".tok-comment": { color: "var(--muted)" },
});

// Left to replace a selection itself, Chromium writes a style attribute, which the page forbids.
// Left to put several lines on an empty one, it leaves markup in which CodeMirror misses a newline.
function insertText({ inputType, data }, view) {
  const { state } = view;
  if (inputType !== "insertText" || !data || state.readOnly) return;
  if (state.selection.main.empty && !data.includes("\n")) return;
  view.dispatch(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

let beforeComposition;

// An input method's composition cannot be taken over, so its lost newline is put back afterwards.
function restoreNewline({ data }, view) {
  if (!data?.startsWith("\n") || !beforeComposition) return;
  const { newDoc, newSelection } = beforeComposition.update(
    beforeComposition.replaceSelection(data),
  );
  const { from } = beforeComposition.selection.main;
  setTimeout(() => {
    if (!view.state.doc.eq(newDoc.replace(from, from + 1, view.state.toText("")))) return;
    const changes = { from, insert: "\n" };
    view.dispatch({ changes, selection: newSelection, userEvent: "input.type.compose" });
  });
}

// Tab is left to move the focus, so indenting has the keys that `defaultKeymap` gives it.
const BASICS = [
  THEME,
  cm.lineNumbers(),
  cm.EditorView.lineWrapping,
  cm.highlightActiveLine(),
  cm.EditorView.domEventHandlers({
    beforeinput: insertText,
    compositionstart: (_, view) => void (beforeComposition = view.state),
    compositionend: restoreNewline,
  }),
  cm.history(),
  cm.indentOnInput(),
  cm.indentUnit.of("    "),
  cm.bracketMatching(),
  cm.syntaxHighlighting(cm.classHighlighter),
  cm.keymap.of([...cm.defaultKeymap, ...cm.historyKeymap, ...cm.searchKeymap]),
];

/** `onEdit` is given the open file's path and its new text. */
export function codeEditor(onEdit) {
  const element = el("div.source");
  // In a shadow root CodeMirror adds its styles in a way that the page's policy allows.
  const root = element.attachShadow({ mode: "open" });
  const view = new cm.EditorView({ root, parent: root });
  const states = new Map();
  let openPath;

  const newState = (path, doc, editable) =>
    cm.EditorState.create({
      doc,
      extensions: [
        BASICS,
        LANGUAGES[path.split(".").at(-1)]?.() ?? [],
        cm.EditorState.readOnly.of(!editable),
        cm.EditorView.contentAttributes.of({ "aria-label": path }),
        cm.EditorView.updateListener.of(
          (update) => update.docChanged && onEdit(path, update.state.doc.toString()),
        ),
      ],
    });

  function show(path, text, editable, lineNumber) {
    states.set(openPath, view.state);
    const kept = states.get(path);
    const fits = kept?.doc.toString() === text && kept.readOnly !== editable;
    openPath = path;
    view.setState(fits ? kept : newState(path, text, editable));
    const line = view.state.doc.line(Math.min(lineNumber ?? 1, view.state.doc.lines));
    if (lineNumber) view.dispatch({ selection: { anchor: line.from, head: line.to } });
    // Not `scrollIntoView`, which would move the page too.
    view.scrollDOM.scrollTop = view.lineBlockAt(line.from).top - view.scrollDOM.clientHeight / 3;
  }

  return { element, show, focus: () => view.focus() };
}

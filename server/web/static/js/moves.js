// What the views of all phases have in common.

import { button, el } from "./dom.js";

export function moveForm(onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return el("form", { onsubmit }, children);
}

export const captioned = (caption, control) =>
  el("label.captioned", {}, el("span", {}, caption), control);

export const submitButton = (label) => el("button.primary.grow", { type: "submit" }, label);

export const doneButton = (label, send) => button("", label, () => send({ field_path: "DONE" }));

const PHASE_TITLES = new Map([
  ["tracing", "Trace"],
  ["fix_proposal", "Fix"],
]);

/** The heading of a view. A task with several phases lists them, with the current one marked. */
export function goal({ observation: { phase }, isSingleTurn }, task, title, instructions) {
  const step = (each) =>
    el("li", { "aria-current": each === phase && "step" }, PHASE_TITLES.get(each) ?? each);
  return el(
    "div.goal",
    {},
    el("h2", {}, title),
    isSingleTurn && el("span.badge.plain", {}, "One answer ends the episode"),
    !isSingleTurn &&
      task.phases.length > 1 &&
      el("ol.phases", { "aria-label": "Phases" }, task.phases.map(step)),
    el("p.muted", {}, instructions),
  );
}

// A workspace's services, and a deploy's stages as they played out on them.
// No edge is drawn beforehand, since finding who depends on whom is the task.

import { box, diagram } from "./diagram.js";
import { arrowKeys, breakable, el, fill } from "./dom.js";

const STAGE_MS = 650;
// For each stage: its name, and the label of a service that is being deployed.
const STAGES = {
  rollout: ["Old and new side by side", "old + new"],
  backlog: ["Waiting messages", "old + new"],
  older_records: ["Older records", "old + new"],
  rollback: ["Rollback", "new → old"],
  complete: ["Only the new", "new"],
};

function edge(from, to) {
  const [a, b] = [box(from), box(to)];
  if (a.top === b.top) return `M${a.x} ${a.top}Q${(a.x + b.x) / 2} ${a.top - 34} ${b.x} ${b.top}`;
  const [y1, y2] = a.top < b.top ? [a.bottom, b.top] : [a.top, b.bottom];
  return `M${a.x} ${y1}C${a.x} ${(y1 + y2) / 2} ${b.x} ${(y1 + y2) / 2} ${b.x} ${y2}`;
}

export function serviceMap(names, onPick) {
  const node = (name) =>
    el(
      "button.node",
      { type: "button", "data-name": name, onclick: () => onPick(name) },
      el("span", {}, breakable(name)),
      el("small"),
    );
  const nodes = new Map(names.map((name) => [name, node(name)]));
  const stages = el("ol.phases.stages", { "aria-label": "Stages" });
  let paths = [];
  let timer;
  const drawing = diagram(".services", el("div.consumers", {}, [...nodes.values()]), () =>
    paths
      .flatMap((path) => path.slice(1).map((name, at) => [nodes.get(path[at]), nodes.get(name)]))
      .filter((ends) => ends.every(Boolean))
      .map((ends) => ({ d: edge(...ends), tone: "bad" })),
  );

  /** `stateOf` gives a name's `{picked, tone, label}`. Each of `broken` is a list of names. */
  function showStates(stateOf, broken = []) {
    for (const [name, each] of nodes) {
      const { picked, tone = "", label = "" } = stateOf(name);
      each.ariaPressed = picked;
      each.dataset.tone = tone;
      each.querySelector("small").textContent = label;
    }
    paths = broken;
    drawing.draw();
  }

  /** Go through the stages up to the verdict's, calling `onStage` with each label, and then null. */
  function playOut({ stage: failed }, hasRollback, onStage) {
    const all = Object.keys(STAGES).filter((each) => hasRollback || each !== "rollback");
    // A stage is not always reached in this order, so none before a failure is marked as passed.
    const last = all.indexOf(failed ?? "complete");
    function show(at) {
      const isOver = at > last;
      const item = (stage, index) => {
        const tone = stage === failed && isOver ? "bad" : !failed && index < at ? "good" : "";
        return el(
          "li",
          { "aria-current": index === at && !isOver && "step", "data-tone": tone },
          STAGES[stage][0],
        );
      };
      fill(stages, all.map(item));
      onStage(isOver ? null : STAGES[all[at]][1]);
      if (!isOver) timer = setTimeout(show, STAGE_MS, at + 1);
    }
    clearTimeout(timer);
    show(matchMedia("(prefers-reduced-motion: reduce)").matches ? last + 1 : 0);
  }

  const attributes = { role: "group", "aria-label": "Services" };
  const element = [stages, arrowKeys(el("div.graph", attributes, drawing.element))];
  return { element, showStates, playOut };
}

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

// In pixels. The gaps are those of `.services .consumers`.
const [ROW_GAP, COLUMN_GAP, LANE, BEND] = [28, 20, 5, 6];

/** A path through the points, whose corners are right angles, with the corners rounded. */
function rounded(points) {
  const towards = ([x, y], [toX, toY]) => {
    const step = (gap) => Math.sign(gap) * Math.min(BEND, Math.abs(gap) / 2);
    return [x + step(toX - x), y + step(toY - y)];
  };
  const corner = (point, at) =>
    `L${towards(point, points[at])}Q${point} ${towards(point, points[at + 2])}`;
  return `M${points[0]}${points.slice(1, -1).map(corner).join("")}L${points.at(-1)}`;
}

/** An arrow that keeps to the gaps between services, `shift` pixels from their middles. */
function edge(from, to, shift) {
  const [a, b] = [box(from), box(to)];
  const [above, below] = [(each) => [each.top, -1], (each) => [each.bottom, 1]];
  const [[y1, out], [y2, back]] = [
    (a.top < b.top ? below : above)(a),
    (a.top > b.top ? below : above)(b),
  ];
  const [gap1, gap2] = [y1 + (out * ROW_GAP) / 2 + shift, y2 + (back * ROW_GAP) / 2 + shift];
  const [x1, x2] = [a.x + 3 * shift - LANE, b.x + 3 * shift + LANE];
  const side = (a.left < b.left ? b.left - COLUMN_GAP / 2 : b.right + COLUMN_GAP / 2) + shift;
  const isOneGap = Math.abs(gap1 - gap2) < ROW_GAP;
  const between = isOneGap
    ? [[x2, gap1]]
    : [
        [side, gap1],
        [side, gap2],
        [x2, gap2],
      ];
  const head = `m-4 ${5 * back}l4 ${-5 * back}l4 ${5 * back}`;
  return rounded([[x1, y1], [x1, gap1], ...between, [x2, y2]]) + head;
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
  const linksOf = (path) => path.slice(1).map((name, at) => `${path[at]} ${name}`);
  const drawing = diagram(".services", el("div.consumers", {}, [...nodes.values()]), (element) => {
    const pointed = element.querySelector(".node:hover, .node:focus-visible")?.dataset.name;
    const followed = paths.filter((path) => path.includes(pointed)).flatMap(linksOf);
    return [...new Set(paths.flatMap(linksOf))].flatMap((link, at) => {
      const ends = link.split(" ").map((name) => nodes.get(name));
      if (!ends.every(Boolean)) return [];
      const tone = followed.length && !followed.includes(link) ? "far" : "bad";
      return { d: edge(...ends, LANE * [0, 1, -1][at % 3]), tone };
    });
  });
  // Edges share the gaps, so all fade but those on the paths through one service.
  for (const event of ["pointerover", "pointerleave", "focusin", "focusout"]) {
    drawing.element.addEventListener(event, drawing.draw);
  }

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

// What the contract and comparison tables share: clickable rows, and labels for a field's facts.
// A fact is one constraint in words, such as `required` or `≤ 10`.

import { STANDINGS } from "./debrief.js";
import { el } from "./dom.js";

export const rawJson = (value) => el("pre.scroll", { tabindex: 0 }, JSON.stringify(value, null, 2));

/** A label for each fact. Those that `other` lacks are marked with the tag `ins` or `del`. */
export function factLabels(facts, other = facts, tag = "span") {
  const label = (fact) =>
    el(
      `${other.includes(fact) ? "span" : tag}.fact`,
      { "data-required": fact === "required" },
      fact,
    );
  return el("span.facts", {}, facts.map(label));
}

/** A row that fills the form with its path. */
export const place = (classes, path, onPick, ...children) =>
  el(
    `button.place${classes}`,
    { type: "button", "data-path": path, onclick: (event) => onPick(path, event) },
    children,
  );

export const placesIn = (container) => [...container.querySelectorAll("[data-path]")];

/** Show the picked rows, and each mark's standing on the rows that `rowsOf` gives for it. */
export function markRows(container, picked, marks, rowsOf) {
  const standings = new Map(
    marks
      .filter(({ standing }) => standing !== "safe")
      .flatMap((mark) => rowsOf(mark).map((row) => [row, mark.standing])),
  );
  const pickedRows = picked ? rowsOf({ name: picked }) : [];
  for (const row of placesIn(container)) {
    const [, tone = "", label = ""] = STANDINGS[standings.get(row)] ?? [];
    Object.assign(row.dataset, { tone, label: standings.get(row) === "listed" ? "listed" : label });
    row.toggleAttribute("data-picked", pickedRows.includes(row));
  }
  return pickedRows[0];
}

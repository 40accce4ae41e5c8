// What the contract and comparison tables share: clickable rows, and labels for a field's facts.
// A fact is one constraint in words, such as `required` or `≤ 10`.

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

/** Set a `data-` flag on the places whose path passes the test. Returns the first of them. */
export function mark(container, flag, test) {
  const places = [...container.querySelectorAll("[data-path]")];
  return places.filter((each) => each.toggleAttribute(`data-${flag}`, test(each.dataset.path)))[0];
}

// Version 1 beside version 2.

import { arrowKeys, breakable, card, el, fill, reveal, switchable } from "./dom.js";
import { factLabels, mark, place, rawJson } from "./fields.js";
import { sideBySide } from "./outline.js";

function cell(row, other, tag) {
  return row
    ? factLabels(row.facts, other?.facts ?? [], tag)
    : el("span.facts.muted", {}, "absent");
}

function cells({ name, section, when, path, before, after }) {
  const where = [section, when];
  return [
    el("span.name", {}, breakable(path || name), el("small", {}, where.filter(Boolean).join(", "))),
    cell(before, after, "del"),
    cell(after, before, "ins"),
  ];
}

/** Without `onPick`, the table is only for reading. */
export function comparison(v1, v2, onPick) {
  const operations = sideBySide(v1, v2);
  const table = el("div.scroll.compared", { tabindex: onPick ? false : 0 });
  const everything = el("input", { type: "checkbox", onchange: draw });
  let marked = { picked: "", found: [] };

  const line = (row) =>
    onPick ? place(".row", row.report, onPick, cells(row)) : el("div.row", {}, cells(row));

  function draw() {
    const groups = operations.map(({ name, rows }) => {
      const shown = rows.filter((row) => row.differs || everything.checked);
      return shown.length > 0 && el("div", {}, el("h3", {}, name), shown.map(line));
    });
    arrowKeys(fill(table, groups));
    highlight(marked);
  }

  function highlight({ picked, found }) {
    marked = { picked, found };
    mark(table, "found", (path) => found.includes(path));
    reveal(mark(table, "picked", (path) => path === picked));
  }

  draw();
  const heading = el(
    "div.row.heading",
    {},
    el("label.check", {}, everything, "Show unchanged"),
    el("span", {}, `v1 · ${v1.info.version}`),
    el("span", {}, `v2 · ${v2.info.version}`),
  );
  const views = {
    Fields: el("div.compared", {}, heading, table),
    OpenAPI: el("div.halves", {}, rawJson(v1), rawJson(v2)),
  };
  const control = switchable("How to show the documents", views);
  return {
    element: card(`${v1.info.title}: v1 beside v2`, control, Object.values(views)),
    highlight,
  };
}

// Version 1 beside version 2.

import { arrowKeys, breakable, card, el, fill, pointAt, reveal, switchable } from "./dom.js";
import { factLabels, markRows, place, placesIn, rawJson } from "./fields.js";
import { sideBySide } from "./outline.js";

// As the grader reads a path: arrays, and the names of a route's parameters, make no difference.
const plain = (path) => path.replace(/\[\d*\]/g, "").replace(/\{[^}]*\}/g, "{}");
const isSamePlace = (a, b) => plain(a) === plain(b);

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
  let marked = { picked: "", marks: [] };

  const line = (row) => (onPick ? pickable(row) : el("div.row", {}, cells(row)));

  function pickable(row) {
    const element = place(".row", row.report, (path, event) => onPick([path], event), cells(row));
    element.toggleAttribute("data-differs", row.differs);
    return element;
  }

  /** A request and its response may share a name. The row that was judged is the one that differs. */
  function rowsOf({ name, reason = "" }) {
    const renamed = reason.match(/it is now "(.+?)"/)?.[1];
    const names = [name, ...(renamed ? [name.replace(/[^.]*$/, () => renamed)] : [])];
    const rows = placesIn(table).filter((row) =>
      names.some((each) => isSamePlace(row.dataset.path, each)),
    );
    const differing = rows.filter((row) => "differs" in row.dataset);
    return differing.length ? differing : rows;
  }

  function draw() {
    const groups = operations.map(({ name, rows }) => {
      const shown = rows.filter((row) => row.differs || everything.checked);
      return shown.length > 0 && el("div", {}, el("h3", {}, name), shown.map(line));
    });
    arrowKeys(fill(table, groups));
    highlight(marked);
  }

  function highlight({ picked, marks }) {
    marked = { picked, marks };
    reveal(markRows(table, picked, marks, rowsOf));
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
    pointAt: (mark) => pointAt(rowsOf(mark)[0]),
    isSamePlace,
    nothingHere: "Nothing at this very path differs between the versions.",
  };
}

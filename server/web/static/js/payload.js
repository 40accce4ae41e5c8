// A contract beside the payload that it governs.

import { arrowKeys, breakable, card, el, pointAt, reveal, switchable } from "./dom.js";
import { factLabels, markRows, place, placesIn, rawJson } from "./fields.js";
import { childPath, outline } from "./outline.js";

const withoutIndexes = (path) => path.replace(/\[\d+\]/g, "[]");

const spelledPlainly = (path) => path.replace(/^\$\.?/, "").replace(/\.(\d+)\b/g, "[$1]");

/** The path in each item that the payload has: `items[].sku` gives `items[0].sku` and so on. */
function inEachItem(path, lines) {
  const end = path.lastIndexOf("[]") + 2;
  const items = end > 1 ? lines.filter((each) => withoutIndexes(each) === path.slice(0, end)) : [];
  return items.length
    ? items.map((item) => item + path.slice(end))
    : [path.replaceAll("[]", "[0]")];
}

function indented(element, depth) {
  element.style.setProperty("--depth", depth);
  return element;
}

function jsonLines(value, onPick, { path = "", key, depth = 0, comma = "" } = {}) {
  const name =
    key === undefined
      ? path && el("span.index", {}, path.match(/\[\d+\]$/)[0])
      : [el("span.key", {}, JSON.stringify(key)), ": "];
  const plain = (...text) => indented(el("div.line", {}, text), depth);
  const line = (...text) =>
    path ? indented(place(".line", path, onPick, name, text), depth) : plain(text);
  const members = value !== null && typeof value === "object" ? Object.entries(value) : [];
  if (!members.length) return line(el(`span.${typeof value}`, {}, JSON.stringify(value)), comma);

  const isList = Array.isArray(value);
  const inner = members.map(([member, item], at) =>
    jsonLines(item, onPick, {
      path: isList ? `${path}[${member}]` : childPath(path, member),
      key: isList ? undefined : member,
      depth: depth + 1,
      comma: at < members.length - 1 ? "," : "",
    }),
  );
  return [line(isList ? "[" : "{"), inner, plain(isList ? "]" : "}", comma)];
}

function fieldRow({ name, path, when, depth, facts }, onPick) {
  const cells = [
    el("span.name", {}, breakable(name), when && el("small", {}, when)),
    factLabels(facts),
  ];
  const row = path ? place(".row", path, onPick, cells) : el("div.row", {}, cells);
  return indented(row, Math.max(depth - 1, 0));
}

function ruleRow({ field, rule, description }, onPick) {
  const text = el("span.rule", {}, description, el("code", {}, rule));
  return place(".row.stacked", field, onPick, el("span.name", {}, field), text);
}

export function contractAndPayload(spec, payload, onPick) {
  const [operation] = outline(spec);
  const side = operation.rows.some((row) => row.section === "request") ? "request" : "response";
  const rows = operation.rows.filter((row) => row.section === side);
  const rules = rows.flatMap((row) => row.rules);
  const lines = () => placesIn(body).map((line) => line.dataset.path);
  const pickInContract = (path, event) => onPick(inEachItem(path, lines()), event);
  const fields = el(
    "div.scroll.contract",
    {},
    rules.length > 0 && [
      el("h3", {}, "Business rules"),
      rules.map((rule) => ruleRow(rule, pickInContract)),
    ],
    el("h3", {}, operation.name),
    rows.map((row) => fieldRow(row, pickInContract)),
  );
  const body = el(
    "div.scroll.payload",
    {},
    jsonLines(payload, (path, event) => onPick([path], event)),
  );
  const views = { Fields: arrowKeys(fields), OpenAPI: rawJson(spec) };

  const inBody = ({ name }) => placesIn(body).filter((line) => line.dataset.path === name);
  const inContract = ({ name }) =>
    placesIn(fields).filter((row) => row.dataset.path === withoutIndexes(name));

  function highlight({ picked, marks }) {
    reveal(markRows(body, picked, marks, inBody));
    reveal(markRows(fields, picked, marks, inContract));
  }

  /** What the contract says about a path in the payload. */
  function factsAt(path) {
    const place = withoutIndexes(path);
    const ruled = rules.filter((rule) => rule.field === place).map((rule) => rule.description);
    const facts = rows.filter((row) => path && row.path === place).flatMap((row) => row.facts);
    return [...new Set(ruled.length ? ruled : facts)];
  }

  const element = el(
    "div.halves.uneven",
    {},
    card("Contract", switchable("How to show the contract", views), Object.values(views)),
    card(side === "request" ? "Request body" : "Response body", null, arrowKeys(body)),
  );
  return {
    element,
    highlight,
    factsAt,
    pointAt: (mark) => [inContract(mark)[0], inBody(mark)[0]].forEach(pointAt),
    isSamePlace: (a, b) => spelledPlainly(a) === spelledPlainly(b),
    nothingHere: "Nothing at this very path breaks a rule.",
  };
}

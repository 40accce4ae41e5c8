// A contract beside the payload that it governs.

import { arrowKeys, breakable, card, el, reveal, switchable } from "./dom.js";
import { factLabels, mark, place, rawJson } from "./fields.js";
import { childPath, outline } from "./outline.js";

const withoutIndexes = (path) => path.replace(/\[\d+\]/g, "[]");

/** Fill each `[]` with the index that the picked path has in the same array, or else with 0. */
function withIndexes(path, picked) {
  const indexes = [...picked.matchAll(/\[\d+\]/g)];
  return path.replace(/\[\]/g, (_, at) => {
    const shared = indexes.find(
      (match) => withoutIndexes(picked.slice(0, match.index)) === path.slice(0, at),
    );
    return shared?.[0] ?? "[0]";
  });
}

function indented(element, depth) {
  element.style.setProperty("--depth", depth);
  return element;
}

function jsonLines(value, onPick, { path = "", key, depth = 0, comma = "" } = {}) {
  const name = key !== undefined && [el("span.key", {}, JSON.stringify(key)), ": "];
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
  let lastPicked = "";

  const pickInContract = (path, event) => onPick(withIndexes(path, lastPicked), event);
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
  const body = el("div.scroll.payload", {}, jsonLines(payload, onPick));
  const views = { Fields: arrowKeys(fields), OpenAPI: rawJson(spec) };

  function highlight({ picked, found }) {
    lastPicked = picked;
    mark(body, "found", (path) => found.includes(path));
    mark(fields, "found", (path) => found.map(withoutIndexes).includes(path));
    reveal(mark(body, "picked", (path) => path === picked));
    reveal(mark(fields, "picked", (path) => path === withoutIndexes(picked)));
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
  return { element, highlight, factsAt };
}

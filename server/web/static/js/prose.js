// The little Markdown that the bug reports use: headings, lists, tables and code.

import { el } from "./dom.js";

const LIST_ITEM = /^(- |\d+\. )/;

const inline = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));

function table([header, , ...rows]) {
  const row = (tag, line) =>
    el(
      "tr",
      {},
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => el(tag, {}, inline(cell.trim()))),
    );
  return el(
    "table",
    {},
    row("th", header),
    rows.map((line) => row("td", line)),
  );
}

function block(text) {
  const lines = text.split("\n");
  if (text.startsWith("#")) return el("h3", {}, inline(text.replace(/^#+ /, "")));
  if (text.startsWith("|")) return table(lines);
  if (!lines.every((line) => LIST_ITEM.test(line))) return el("p", {}, inline(text));
  const items = lines.map((line) => el("li", {}, inline(line.replace(LIST_ITEM, ""))));
  return el(text.startsWith("-") ? "ul" : "ol", {}, items);
}

const blocks = (text) =>
  text
    .split(/\n{2,}/)
    .map((each) => each.trim())
    .filter(Boolean)
    .map(block);

export function prose(text) {
  const fenced = (part, at) => (at % 2 ? el("pre.wrapped", {}, part.trimEnd()) : blocks(part));
  return el("div.prose", {}, text.split(/^```.*\n?/m).map(fenced));
}

// The little Markdown that bug reports and tickets use: headings, lists, tables, code and diffs.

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
  const listAt = lines.findIndex((line) => LIST_ITEM.test(line));
  if (listAt > 0)
    return [lines.slice(0, listAt), lines.slice(listAt)].map((part) => block(part.join("\n")));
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

export function diffLines(patch) {
  function line(text) {
    const isHeader = /^(diff |--- |\+\+\+ |@@)/.test(text);
    return el(
      isHeader ? "span.muted" : ({ "+": "ins", "-": "del" }[text[0]] ?? "span"),
      {},
      `${text}\n`,
    );
  }
  return patch && patch.trimEnd().split("\n").map(line);
}

export function prose(text) {
  const code = (part) =>
    part.startsWith("diff --git")
      ? el("pre.scroll.diff", { tabindex: 0 }, diffLines(part))
      : el("pre.wrapped", {}, part.trimEnd());
  const fenced = (part, at) => (at % 2 ? code(part) : blocks(part));
  return el("div.prose", {}, text.split(/^```.*\n?/m).map(fenced));
}

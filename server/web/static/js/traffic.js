// One consumer's traffic, in words: what it sends, reads and forwards.

import { el } from "./dom.js";

const json = JSON.stringify;

/** A line such as `reads email string`. The fields that the change names stand out. */
function line(verb, field, note, changedNames) {
  const changed = changedNames.has(field.split(".").at(-1).replace("[]", ""));
  const name = el(changed ? "mark" : "code", {}, field);
  return el(
    "li",
    {},
    el("span.verb", {}, verb),
    el("span", {}, name, note && el("span.muted", {}, ` ${note}`)),
  );
}

function leaves(value, path = "") {
  const isObject = (item) => item !== null && typeof item === "object";
  const isBranch = Array.isArray(value)
    ? value.some(isObject)
    : isObject(value) && Object.keys(value).length > 0;
  if (!isBranch) return [[path || "body", value]];
  return Object.entries(value).flatMap(([key, item]) =>
    leaves(item, Array.isArray(value) ? `${path}[${key}]` : path ? `${path}.${key}` : key),
  );
}

function readNote({ type, enum: values, optional, fallback }) {
  return [
    [type ?? "any"].flat().join(" | "),
    values && `one of ${values.map((value) => json(value)).join(", ")}`,
    optional && "may be absent",
    fallback && `or else ${fallback}`,
  ]
    .filter(Boolean)
    .join("; ");
}

export function traffic({ calls = [], feeds = [] }, changedNames) {
  const say = (verb, field, note) => line(verb, field, note, changedNames);
  const forwarded = ({ forwards = {} }) =>
    Object.entries(forwards).map(([field, name]) => say("forwards", field, `as ${name}`));
  const group = (title, note, lines) => [
    el(
      "h4",
      {},
      changedNames.has(title) ? el("mark", {}, title) : title,
      note && el("span.muted", {}, ` ${note}`),
    ),
    el("ul", {}, lines),
  ];
  return [
    calls.map((call) =>
      group(call.operation, call.optional && "survives its removal", [
        call.sends != null &&
          leaves(call.sends).map(([field, value]) => say("sends", field, json(value))),
        Object.entries(call.reads ?? {}).map(([field, read]) =>
          say("reads", field, readNote(read)),
        ),
        call.known_fields && say("rejects", "any field but", call.known_fields.join(", ")),
        forwarded(call),
      ]),
    ),
    feeds.map((feed) =>
      group(`Feed from ${feed.service}`, "", [
        feed.reads.map((field) => say("reads", field)),
        forwarded(feed),
      ]),
    ),
  ];
}

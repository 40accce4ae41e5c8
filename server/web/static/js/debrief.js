// The end of a contract episode: what was found, missed and wrongly raised, each with its reason.

import { breakable, button, byId, card, el, fill, showProblem } from "./dom.js";

// For each standing: its heading, its tone, and its label on the contract or the graph.
export const STANDINGS = {
  missed: ["Missed", "bad", "missed"],
  mistyped: ["Found, with the wrong type", "warn", "wrong type"],
  falseAlarm: ["False alarms", "warn", "false alarm"],
  found: ["Found", "good", "found"],
  affected: ["Broken by the change", "bad", "breaks"],
  strategy: ["Each strategy", "", ""],
  safe: ["Why the rest were safe", "", ""],
};

function group(standing, entries, onShow) {
  const [heading, tone] = STANDINGS[standing];
  const item = (entry) =>
    el(
      "li",
      { "data-name": entry.name },
      entry.kind && entry.kind !== "strategy"
        ? button(".link.code", breakable(entry.name), () => onShow(entry))
        : el("code", {}, entry.name),
      entry.verdict && el(`span.badge.${entry.tone ?? (tone || "plain")}`, {}, entry.verdict),
      el("p", {}, entry.reason),
    );
  return el(
    "details",
    { open: standing !== "safe", "data-standing": standing },
    el("summary", {}, `${heading} (${entries.length})`),
    el("ul.findings", {}, entries.map(item)),
  );
}

let latest;

/** A view takes part with `judge`, which gives each explanation its `standing`, and `pointAt`. */
export async function showDebrief(episode, view, whyNoAnswers) {
  const place = fill(byId("debrief"));
  const showing = (latest = Symbol("debrief"));
  if (!episode.done || !view.judge) return;
  if (whyNoAnswers) {
    return fill(place, card("Debrief", null, el("p", {}, `There is none here. ${whyNoAnswers}`)));
  }
  try {
    const { explanations } = await episode.askOnce("explain");
    if (showing !== latest) return;
    const byStanding = Object.groupBy(view.judge(explanations), (entry) => entry.standing);
    const groups = Object.keys(STANDINGS)
      .filter((standing) => byStanding[standing])
      .map((standing) => group(standing, byStanding[standing], view.pointAt));
    const note = el("span.muted", {}, "Click a name to see it in place");
    fill(place, card("Debrief", note, groups));
    place.scrollIntoView({ block: "nearest" });
  } catch (error) {
    const problem = el("p.problem");
    showProblem(problem, error.message, ["Try again", () => showDebrief(episode, view, "")]);
    fill(place, card("Debrief", null, problem));
  }
}

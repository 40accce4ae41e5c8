// The episode's progress: its totals, its ending, and each reward's breakdown.

import { byId, el, fill } from "./dom.js";

function signed(value) {
  const rounded = Math.round(value * 100) / 100;
  const [sign, tone] = rounded > 0 ? ["+", "gain"] : rounded < 0 ? ["−", "loss"] : ["", "nil"];
  return el(`span.reward.${tone}`, {}, sign + Math.abs(rounded).toFixed(2));
}

const percent = (share) => `${Math.round(share * 100)}%`;

function summary(action) {
  const { action_type, field_path, violation_type, affected_services, fix_strategy } = action;
  const details = [
    field_path,
    violation_type,
    affected_services && `${affected_services.length} flagged`,
    fix_strategy,
    action.service,
    action.services?.join(", "),
  ];
  return [action_type, ...details].filter(Boolean).join(" · ") || "action";
}

function entry({ action, reward, observation }) {
  const signals = observation.reward_breakdown.map(({ signal, value }) =>
    el("li", {}, el("code", {}, signal), signed(value)),
  );
  return el(
    "li",
    {},
    el(
      "p.action",
      {},
      el("span", {}, `${observation.step_count}. ${summary(action)}`),
      signed(reward),
    ),
    el("p.muted", {}, observation.feedback),
    signals.length > 0 && el("ul.signals", {}, signals),
  );
}

/** Each signal that cost something, with how often it did and the sum. */
function costs(steps) {
  const signals = steps.flatMap(({ observation }) => observation.reward_breakdown);
  const byName = Object.groupBy(
    signals.filter(({ value }) => value < 0),
    ({ signal }) => signal,
  );
  return Object.entries(byName).map(([name, each]) =>
    el(
      "li",
      {},
      el("span", {}, name.replaceAll("_", " "), each.length > 1 && ` × ${each.length}`),
      signed(each.reduce((sum, { value }) => sum + value, 0)),
    ),
  );
}

function ending({ observation: { perfect, progress }, steps, stepsLeft, isSingleTurn }) {
  const cost = costs(steps).length ? "This is what it cost:" : "";
  if (perfect) return ["Perfect", "Solved with no hint, near miss or penalty."];
  if (progress === 1)
    return ["Solved", cost || "A near miss on the way kept it from being perfect."];
  const ranOut = !stepsLeft && !isSingleTurn ? "The steps ran out. " : "";
  return ["Not solved", `${ranOut}It reached ${percent(progress)} of the goal. ${cost}`.trim()];
}

export function showProgress(episode, title) {
  const { observation, steps, done } = episode;
  const last = steps.at(-1);
  byId("steps").textContent = `${observation.step_count} / ${observation.max_steps}`;
  fill(byId("return"), signed(episode.total));
  byId("score").textContent = observation.score.toFixed(2);
  byId("progress").textContent = percent(observation.progress);

  const [outcome, why] = ending(episode);
  byId("move").dataset.ending = done ? (observation.perfect ? "perfect" : "over") : "";
  byId("move-title").textContent = done ? outcome : title;
  byId("form").hidden = done;
  byId("ending").hidden = !done;
  byId("verdict").textContent = why;
  fill(byId("costs"), costs(steps));
  fill(byId("latest"), last && [signed(last.reward), el("span", {}, last.observation.feedback)]);

  byId("log-empty").hidden = Boolean(last);
  fill(byId("log"), steps.map(entry).reverse());
}

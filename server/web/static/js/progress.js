// The episode's progress: its totals, its ending, and each reward's breakdown.

import { byId, el, fill } from "./dom.js";

function signed(value) {
  const rounded = Math.round(value * 100) / 100;
  const [sign, tone] = rounded > 0 ? ["+", "gain"] : rounded < 0 ? ["−", "loss"] : ["", "nil"];
  return el(`span.reward.${tone}`, {}, sign + Math.abs(rounded).toFixed(2));
}

const percent = (share) => `${Math.round(share * 100)}%`;

function summary({ action_type, field_path, violation_type, affected_services, fix_strategy }) {
  const details = [
    field_path,
    violation_type,
    affected_services && `${affected_services.length} flagged`,
    fix_strategy,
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

export function showProgress(episode, title) {
  const { observation, steps, done } = episode;
  const last = steps.at(-1);
  byId("steps").textContent = `${observation.step_count} / ${observation.max_steps}`;
  fill(byId("return"), signed(episode.total));
  const [score, progress] = [observation.score.toFixed(2), percent(observation.progress)];
  byId("score").textContent = score;
  byId("progress").textContent = progress;

  byId("move").dataset.ending = done ? (observation.perfect ? "perfect" : "over") : "";
  byId("move-title").textContent = !done ? title : observation.perfect ? "Perfect" : "Episode over";
  byId("form").hidden = done;
  byId("ending").hidden = !done;
  byId("verdict").textContent = observation.perfect
    ? "Solved with no hint, near miss or penalty."
    : `It reached ${progress} of the goal, and scored ${score} of a possible 0.99.`;
  fill(byId("latest"), last && [signed(last.reward), el("span", {}, last.observation.feedback)]);

  byId("log-empty").hidden = Boolean(last);
  fill(byId("log"), steps.map(entry).reverse());
}

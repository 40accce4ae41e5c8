// The tracing phase: flag the consumers that break.

import { el, fill, plural, removable } from "./dom.js";
import { incidentCards } from "./incident.js";
import { doneButton, goal, moveForm, submitButton } from "./moves.js";

const wasFlagged = ({ actions }, name) =>
  actions.some((action) => action.affected_services?.includes(name));

/** What the traces so far have shown about a consumer. */
export function tracedState(episode, name) {
  if (episode.observation.consumers_traced.includes(name)) return { tone: "bad", label: "breaks" };
  return wasFlagged(episode, name) ? { tone: "warn", label: "false alarm" } : {};
}

export function traceStanding(episode, { name, in_answer }) {
  if (wasFlagged(episode, name)) return in_answer ? "found" : "falseAlarm";
  return in_answer ? "missed" : "safe";
}

export function tracingView(episode, { task, send }) {
  let picked = new Set();
  const cards = incidentCards(episode.observation, "Flag", toggle);
  const chosen = el("div.chosen");
  const submit = submitButton("");
  const isSettled = (name) => episode.done || "tone" in tracedState(episode, name);

  function toggle(name) {
    if (!picked.delete(name)) picked.add(name);
    update();
  }

  function update() {
    picked = new Set([...picked].filter((name) => !isSettled(name)));
    cards.showStates((name) => ({
      ...tracedState(episode, name),
      picked: picked.has(name),
      locked: isSettled(name),
    }));
    fill(
      chosen,
      picked.size
        ? [...picked].map((name) => removable(name, () => toggle(name)))
        : el("p.muted", {}, "Click consumers to choose them."),
    );
    const none = episode.isSingleTurn ? "Nobody breaks" : "Flag consumers";
    submit.textContent = picked.size ? `Flag ${plural(picked.size, "consumer")}` : none;
    submit.disabled = !picked.size && !episode.isSingleTurn;
  }

  function fillForm({ action }) {
    picked = new Set(action.affected_services);
    update();
    cards.pointAt();
  }

  const instructions =
    "Read their traffic, then flag them all at once. A flag pages a team, and cannot be taken back.";
  return {
    title: "Flag the broken consumers",
    content: [
      goal(episode, task, "Which consumers does this change break?", instructions),
      cards.elements,
    ],
    form: moveForm(
      () => send({ action_type: "trace_impact", affected_services: [...picked] }),
      chosen,
      el(
        "div.buttons",
        {},
        submit,
        doneButton(task.phases.length > 1 ? "Skip to the fix" : "Give up", send),
      ),
    ),
    update,
    fillForm,
    judge: (explanations) =>
      cards.explain(
        explanations.map((each) => ({ ...each, standing: traceStanding(episode, each) })),
      ),
    pointAt: cards.pointAt,
  };
}

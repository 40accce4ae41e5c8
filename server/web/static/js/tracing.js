// The tracing phase: flag the consumers that break.

import { button, el, fill } from "./dom.js";
import { incidentCards } from "./incident.js";
import { doneButton, goal, moveForm, submitButton } from "./moves.js";

/** What the traces so far have shown about a consumer. */
export function tracedState({ observation, steps }, name) {
  if (observation.consumers_traced.includes(name)) return { tone: "bad", label: "breaks" };
  const flagged = steps.some(({ action }) => action.affected_services?.includes(name));
  return flagged ? { tone: "warn", label: "false alarm" } : {};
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
    const removeButton = (name) => {
      const remove = button(".small.tinted", `${name} ×`, () => {
        toggle(name);
        chosen.closest("[tabindex]").focus({ preventScroll: true });
      });
      remove.ariaLabel = `Remove ${name}`;
      return remove;
    };
    fill(
      chosen,
      picked.size
        ? [...picked].map(removeButton)
        : el("p.muted", {}, "Click consumers to choose them."),
    );
    submit.textContent =
      picked.size === 1 ? "Flag 1 consumer" : `Flag ${picked.size || ""} consumers`;
    submit.disabled = !picked.size;
  }

  function fillForm({ action }) {
    picked = new Set(action.affected_services);
    update();
  }

  const instructions =
    "Read their traffic, then flag them all at once. A flag pages a team, and cannot be taken back.";
  return {
    title: "Flag the broken consumers",
    content: [
      goal(task, "tracing", "Which consumers does this change break?", instructions),
      cards.elements,
    ],
    form: moveForm(
      () => send({ action_type: "trace_impact", affected_services: [...picked] }),
      chosen,
      el("div.buttons", {}, submit, doneButton("Give up", send)),
    ),
    update,
    fillForm,
  };
}

// The fix phase: choose a strategy, and see every consumer replayed against it.

import { el, options } from "./dom.js";
import { incidentCards } from "./incident.js";
import { captioned, doneButton, goal, moveForm, submitButton } from "./moves.js";
import { STRATEGIES } from "./strategies.js";
import { tracedState } from "./tracing.js";

export function fixingView(episode, { task, send }) {
  const graph = episode.observation.service_graph;
  const cards = incidentCards(episode.observation, "Migrate", toggle);
  const strategy = el(
    "select",
    { name: "fix_strategy", onchange: redraft },
    options(Object.keys(STRATEGIES)),
  );
  const summary = el("p.hint.muted");
  const patch = el("textarea.code", {
    name: "spec_patch",
    rows: 3,
    spellcheck: "false",
    autocapitalize: "off",
    oninput: update,
  });

  function readPatch() {
    try {
      return JSON.parse(patch.value);
    } catch (error) {
      throw new Error(`The patch is not valid JSON: ${error.message}`);
    }
  }

  function migrating() {
    try {
      return [...readPatch().consumers_to_migrate];
    } catch {
      return []; // another strategy's patch, or one that is half typed
    }
  }

  function show(name, value) {
    strategy.value = name;
    summary.textContent = STRATEGIES[name].summary;
    patch.value = JSON.stringify(value, null, 1)
      .replace(/(?<=[[{])\n *|\n *(?=[\]}])/g, "")
      .replace(/\n */g, " ");
    update();
  }

  function redraft() {
    show(strategy.value, STRATEGIES[strategy.value].draft(graph));
  }

  function toggle(name) {
    const names = new Set(migrating());
    if (!names.delete(name)) names.add(name);
    show("consumer_patch", { consumers_to_migrate: [...names] });
  }

  function stateOf(name) {
    const { consumers_passing, failure_reasons } = episode.observation.fix_validation_results;
    if (failure_reasons?.[name])
      return { tone: "bad", label: "still breaks", why: failure_reasons[name] };
    const traced = tracedState(episode, name);
    if (!consumers_passing?.includes(name)) return traced;
    return { tone: "good", label: traced.tone === "bad" ? "fixed" : "passes" };
  }

  function update() {
    const picked = episode.done ? [] : migrating();
    cards.showStates((name) => ({
      ...stateOf(name),
      picked: picked.includes(name),
      locked: episode.done,
    }));
  }

  redraft();
  const instructions =
    "Your patch is applied to v2, and every consumer's traffic is replayed against the result.";
  return {
    title: "Propose a fix",
    content: [
      goal(task, "fix_proposal", "Which migration keeps every consumer working?", instructions),
      cards.elements,
    ],
    form: moveForm(
      () =>
        send(() => ({
          action_type: "propose_fix",
          fix_strategy: strategy.value,
          spec_patch: readPatch(),
        })),
      captioned("Strategy", strategy),
      summary,
      captioned("Patch", patch),
      el("div.buttons", {}, submitButton("Replay the consumers"), doneButton("Give up", send)),
    ),
    update,
    fillForm: ({ action }) => action.fix_strategy && show(action.fix_strategy, action.spec_patch),
  };
}

// The fix phase: choose a strategy, and see every consumer replayed against it.
// A single-turn cascade also names the broken consumers here.

import { el, fill, options, removable, showProblem } from "./dom.js";
import { draftOf } from "./drafts.js";
import { incidentCards } from "./incident.js";
import { captioned, doneButton, goal, moveForm, submitButton } from "./moves.js";
import { STRATEGIES } from "./strategies.js";
import { tracedState, traceStanding } from "./tracing.js";

const TYPING_PAUSE_MS = 300;

const oneLine = (value) =>
  JSON.stringify(value, null, 1)
    .replace(/(?<=[[{])\n *|\n *(?=[\]}])/g, "")
    .replace(/\n */g, " ");

export function fixingView(episode, { task, family, hasAnswers, send }) {
  const graph = episode.observation.service_graph;
  const hasTrace = task.phases.includes("tracing");
  const tracesToo = hasTrace && episode.isSingleTurn;
  const draft = draftOf(episode, family, "fix");
  const saved = draft.read() ?? { patches: {}, flagged: [] };
  let flagged = new Set(saved.flagged);
  let affected = null; // whom the change broke, if the page may know
  let timer;

  const cards = incidentCards(episode.observation, tracesToo ? "Flag" : "Migrate", toggle);
  const strategy = el(
    "select",
    { name: "fix_strategy", onchange: () => choose(strategy.value) },
    options(Object.keys(STRATEGIES)),
  );
  const summary = el("p.hint.muted");
  const patch = el("textarea.code", {
    name: "spec_patch",
    rows: 3,
    spellcheck: "false",
    autocapitalize: "off",
    oninput: () => choose(strategy.value, patch.value),
  });
  const fault = el("p.problem.hint", { id: "patch-fault", hidden: true });
  const chosen = el("div.chosen");
  const submit = submitButton(tracesToo ? "Flag and fix" : "Replay the consumers");

  /** Why the server would charge the patch as malformed, or nothing. */
  async function faultOf(fix_strategy, text) {
    let spec_patch;
    try {
      spec_patch = JSON.parse(text);
    } catch (error) {
      return `The patch is not valid JSON: ${error.message}`;
    }
    if (spec_patch?.constructor !== Object) return "The patch must be a JSON object.";
    return (await episode.ask("fix", { actions: [], fix_strategy, spec_patch })).fault;
  }

  function checkSoon() {
    clearTimeout(timer);
    submit.disabled = false;
    const own = (timer = setTimeout(async () => {
      const found = await faultOf(strategy.value, patch.value).catch(() => null);
      if (own !== timer) return;
      showProblem(fault, found ?? "");
      submit.disabled = Boolean(found);
    }, TYPING_PAUSE_MS));
  }

  function migrating() {
    try {
      return [...JSON.parse(saved.patches.consumer_patch).consumers_to_migrate];
    } catch {
      return []; // none yet, or a patch that is half typed
    }
  }

  function show(name, text) {
    strategy.value = name;
    summary.textContent = STRATEGIES[name].summary;
    if (patch.value !== text) patch.value = text;
    checkSoon();
    update();
  }

  /** Each strategy keeps its own draft. */
  function choose(name, text) {
    if (text !== undefined) saved.patches[name] = text;
    draft.write(Object.assign(saved, { strategy: name, flagged: [...flagged] }));
    show(name, saved.patches[name] ?? oneLine(STRATEGIES[name].draft(graph, [...flagged])));
  }

  function toggle(name) {
    if (episode.done) return;
    const names = tracesToo ? flagged : new Set(migrating());
    if (!names.delete(name)) names.add(name);
    if (tracesToo) choose(strategy.value);
    else choose("consumer_patch", oneLine({ consumers_to_migrate: [...names] }));
  }

  function stateOf(name) {
    const { consumers_passing, failure_reasons } = episode.observation.fix_validation_results;
    const traced = tracedState(episode, name);
    const wasBroken = affected?.has(name) ?? { bad: true, warn: false }[traced.tone];
    if (failure_reasons?.[name]) {
      const label = { true: "still breaks", false: "broken by the fix" }[wasBroken] ?? "fails";
      return { tone: "bad", label, why: failure_reasons[name] };
    }
    if (!consumers_passing?.includes(name)) return traced;
    return { tone: "good", label: wasBroken ? "fixed" : "passes" };
  }

  function update() {
    const migrated = strategy.value === "consumer_patch" ? migrating() : [];
    const picked = episode.done ? [] : tracesToo ? [...flagged] : migrated;
    cards.showStates((name) => ({
      ...stateOf(name),
      picked: picked.includes(name),
      locked: episode.done,
    }));
    fill(chosen, tracesToo && picked.map((name) => removable(name, () => toggle(name))));
    const failures = Object.entries(
      episode.observation.fix_validation_results.failure_reasons ?? {},
    );
    const failure = ([name, why]) =>
      el(
        "li",
        {},
        el("b", {}, name),
        el("span.badge.bad", {}, stateOf(name).label),
        el("p", {}, why),
      );
    fill(reasons, failures.map(failure));
  }

  async function* propose() {
    const [fix_strategy, text] = [strategy.value, patch.value];
    const found = await faultOf(fix_strategy, text);
    showProblem(fault, found ?? "");
    if (found) return;
    if (hasAnswers) {
      const { explanations } = await episode.askOnce("explain");
      affected = new Set(explanations.filter((each) => each.in_answer).map((each) => each.name));
    }
    const trace = tracesToo && { affected_services: [...flagged] };
    yield { action_type: "propose_fix", fix_strategy, spec_patch: JSON.parse(text), ...trace };
  }

  function fillForm({ action }) {
    flagged = new Set(action.affected_services);
    if (action.fix_strategy) show(action.fix_strategy, oneLine(action.spec_patch));
    cards.pointAt();
  }

  function judge(explanations) {
    function judged(each) {
      if (each.kind === "strategy") {
        return { ...each, standing: "strategy", tone: each.in_answer ? "good" : "bad" };
      }
      const untraced = each.in_answer ? "affected" : "safe";
      return { ...each, standing: hasTrace ? traceStanding(episode, each) : untraced };
    }
    return cards.explain(explanations.map(judged));
  }

  const reasons = el("ul.findings.hint");
  choose(saved.strategy ?? strategy.value);
  const instructions = tracesToo
    ? "Click the consumers that break, and choose a fix. One answer is judged for both."
    : "Your patch is applied to v2, and every consumer's traffic is replayed against the result.";
  return {
    title: "Propose a fix",
    content: [
      goal(episode, task, "Which migration keeps every consumer working?", instructions),
      cards.elements,
    ],
    form: moveForm(
      () => send(propose),
      chosen,
      captioned("Strategy", strategy),
      summary,
      captioned("Patch", patch),
      fault,
      el("div.buttons", {}, submit, doneButton("Give up", send)),
    ),
    details: reasons,
    update,
    fillForm,
    judge,
    pointAt: cards.pointAt,
  };
}

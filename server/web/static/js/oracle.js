// Let the oracle play, slowly enough to follow.

import { byId, el, fill, showProblem } from "./dom.js";
import { familyOf } from "./scenario.js";

const READING_PAUSE_MS = 1100;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Why the server gives no answers to the scenario, or "" if it does give them. */
export function whyNoAnswers(setup, scenario) {
  const { oracle_splits: splits, generated } = familyOf(setup, scenario);
  if (splits.includes(scenario.split)) return "";
  if (setup.families.every((family) => !family.oracle_splits.length)) {
    return "The oracle is switched off on this server.";
  }
  return generated
    ? `The oracle plays only the ${splits.join(" and ")} split, so that no agent can look up its answers.`
    : "The oracle does not play this task: its one answer would hold in training and evaluation too.";
}

/** The engine's reason for each thing that the action names. */
function reasons(action, explanations) {
  const named = new Set([
    action.field_path,
    action.fix_strategy,
    ...(action.affected_services ?? []),
    ...(action.violations ?? []).map((violation) => violation.field_path),
  ]);
  return explanations
    .filter(({ name, in_answer }) => in_answer && named.has(name))
    .map(({ name, reason }) => el("li", {}, el("code", {}, name), ` ${reason}`));
}

/** `current` gives the page's `{episode, view, send, start}`, which change as the oracle plays. */
export function oracleControls(setup, current) {
  let run = null; // identifies the oracle's current run, so that a paused run can tell

  function setRun(next) {
    run = next;
    byId("oracle-play").textContent = run ? "Pause the oracle" : "Watch the oracle play";
    byId("oracle-step").disabled = Boolean(run);
    byId("form").inert = Boolean(run);
  }

  async function play(steps) {
    const { episode: before, view: shown, start } = current();
    const needsNew = before.done || shown.oracleCanGoOn?.() === false;
    if (needsNew && !(await start(before.scenario))) return;
    const [own, { episode, send }] = [Symbol("run"), current()];
    setRun(own);
    try {
      const { explanations } = await episode.askOnce("explain");
      for (let left = steps; left > 0 && run === own && !episode.done; left--) {
        const answer = await episode.ask("oracle");
        if (run !== own) break;
        const said = current().view.fillForm(answer);
        const why = reasons(answer.action, explanations);
        fill(byId("oracle-why"), why.length ? why : typeof said === "string" && el("li", {}, said));
        await pause(READING_PAUSE_MS);
        if (run !== own || !(await send(answer.action))) break;
        episode.steps.at(-1).byOracle = true;
        if (left > 1 && !episode.done) await pause(READING_PAUSE_MS / 2);
      }
    } catch (error) {
      showProblem(byId("move-problem"), error.message);
    }
    if (run === own) setRun(null);
  }

  byId("oracle-play").onclick = () => (run ? setRun(null) : play(Infinity));
  byId("oracle-step").onclick = () => play(1);
  return {
    stop: () => setRun(null),
    offer(scenario) {
      const reason = whyNoAnswers(setup, scenario);
      byId("oracle").hidden = Boolean(reason);
      showProblem(byId("no-oracle"), reason);
      fill(byId("oracle-why"));
    },
  };
}

// The entry point: start a scenario, show its phase, send moves, and let the oracle play.

import { call } from "./api.js";
import { byId, fill, showProblem } from "./dom.js";
import { Episode } from "./episode.js";
import { showProgress } from "./progress.js";
import { defaultScenario, familyOf, linkedScenario, readScenario, taskOf } from "./scenario.js";
import { scenarioBar } from "./scenario-bar.js";
import { showSnippet } from "./snippets.js";
import { viewFor } from "./views.js";

const RESENT = "The last move had no reply, so it was sent again. This move has not been played.";
const ORACLE_PAUSE_MS = 700;

let setup, showScenario, episode, view, viewPhase;
let starts = 0;
let stepping = null; // the episode whose step is in flight
let oracleRun = null; // identifies the oracle's current run, so that a stopped run can tell

const pause = () => new Promise((resolve) => setTimeout(resolve, ORACLE_PAUSE_MS));

/** Whether the scenario started. When several are asked for at once, the last one wins. */
async function start(texts) {
  const attempt = ++starts;
  setOracleRun(null);
  try {
    const started = await Episode.start(readScenario(texts));
    if (attempt !== starts) return false;
    [episode, viewPhase] = [started, null];
    showScenario(episode.scenario);
    showOracleControls(episode.scenario);
    showProblem(byId("scenario-problem"));
    render();
    scrollTo(0, 0);
    return true;
  } catch (error) {
    if (attempt === starts) showProblem(byId("scenario-problem"), error.message);
    return false;
  }
}

function render() {
  const { observation } = episode;
  const hadFocus = byId("move").contains(document.activeElement);
  if (observation.phase !== viewPhase) {
    viewPhase = observation.phase;
    const task = taskOf(setup, episode.scenario);
    view = viewFor(task, viewPhase)(episode, { setup, task, send });
    fill(byId("content"), view.content);
    fill(byId("form"), view.form);
  }
  view.update();
  showProgress(episode, view.title);
  showSnippet(episode);
  showProblem(byId("move-problem"));
  byId("briefing").textContent = observation.task_description;
  byId("observation").textContent = JSON.stringify(observation, null, 2);
  byId("episode").hidden = false;
  // If the focused control was removed or hidden, keep the keyboard's focus in the move's card.
  const { activeElement } = document;
  if (hadFocus && !(byId("move").contains(activeElement) && activeElement.offsetParent)) {
    byId("move").focus({ preventScroll: true });
  }
}

/** Play an action, or a function that makes one. Says whether that action was played. */
async function send(action) {
  const playing = episode;
  if (stepping === playing || playing.done) return false;
  stepping = playing;
  byId("move").ariaBusy = "true";
  try {
    const played = await playing.step(typeof action === "function" ? await action() : action);
    if (playing === episode) {
      render();
      if (!played) showProblem(byId("move-problem"), RESENT);
    }
    return played;
  } catch (error) {
    if (playing === episode) showProblem(byId("move-problem"), error.message);
    return false;
  } finally {
    if (stepping === playing) [stepping, byId("move").ariaBusy] = [null, "false"];
  }
}

/** Why the server gives no answers to the scenario, or "" if it does give them. */
function whyNoOracle(scenario) {
  const { oracle_splits: splits, generated } = familyOf(setup, scenario);
  if (splits.includes(scenario.split)) return "";
  if (setup.families.every((family) => !family.oracle_splits.length)) {
    return "The oracle is switched off on this server.";
  }
  return generated
    ? `The oracle plays only the ${splits.join(" and ")} split, so that no agent can look up its answers.`
    : "The oracle does not play this task: its one answer would hold in training and evaluation too.";
}

function showOracleControls(scenario) {
  const reason = whyNoOracle(scenario);
  byId("oracle").hidden = Boolean(reason);
  showProblem(byId("no-oracle"), reason);
}

function setOracleRun(run) {
  oracleRun = run;
  byId("oracle-play").textContent = run ? "Stop the oracle" : "Watch the oracle play";
  byId("oracle-step").disabled = Boolean(run);
  byId("form").inert = Boolean(run);
}

async function playOracle(steps) {
  if (episode.done && !(await start(episode.scenario))) return;
  const run = Symbol("run");
  // On a narrow screen the scenario starts out of sight, so scroll to where the moves will show.
  if (getComputedStyle(byId("move")).position === "sticky")
    (document.querySelector(".graph") ?? byId("episode")).scrollIntoView();
  setOracleRun(run);
  try {
    for (let left = steps; left > 0 && oracleRun === run && !episode.done; left--) {
      const answer = await episode.askOracle();
      if (oracleRun !== run) break;
      view.fillForm(answer);
      await pause();
      if (oracleRun !== run || !(await send(answer.action))) break;
      if (left > 1 && !episode.done) await pause();
    }
  } catch (error) {
    showProblem(byId("move-problem"), error.message);
  }
  if (oracleRun === run) setOracleRun(null);
}

async function open() {
  setup = await call("playground/setup");
  showScenario = scenarioBar(setup, start);
  byId("oracle-play").onclick = () => (oracleRun ? setOracleRun(null) : playOracle(Infinity));
  byId("oracle-step").onclick = () => playOracle(1);
  if (await start(linkedScenario(setup))) return;
  const fault = byId("scenario-problem").textContent;
  if (await start(defaultScenario(setup))) throw new Error(`The link names no scenario. ${fault}`);
}

open().catch((error) => showProblem(byId("scenario-problem"), error.message));

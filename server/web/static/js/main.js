// Wiring: start a scenario, show its phase, send moves, and let the oracle play.

import { call } from "./api.js";
import { showProgress } from "./board.js";
import { debuggingView } from "./debugging.js";
import { detectionView } from "./detection.js";
import { byId, fill, showProblem } from "./dom.js";
import { Episode } from "./episode.js";
import { fixingView } from "./fixing.js";
import { LANDING, linkedScenario, readScenario, scenarioBar } from "./scenario.js";
import { showSnippet } from "./snippets.js";
import { tracingView } from "./tracing.js";

// A view takes `(episode, {setup, task, send})` and gives `{title, stage, form, update, rehearse}`.
// `update()` shows the last step's result; `rehearse(advice)` enters the oracle's move in the form.
const VIEWS = {
  detection: detectionView,
  tracing: tracingView,
  fix_proposal: fixingView,
  debugging: debuggingView,
};
const ORACLE_PAUSE_MS = 700;

let setup, showScenario, episode, view, viewPhase;
let starts = 0;
let stepping = null; // the episode whose step is in flight
let watching = null; // the oracle's current run

const pause = () => new Promise((resolve) => setTimeout(resolve, ORACLE_PAUSE_MS));

/** Whether the scenario started. When several are asked for at once, the last one wins. */
async function start(texts) {
  const ticket = ++starts;
  watch(null);
  try {
    const started = await Episode.start(readScenario(texts));
    if (ticket !== starts) return false;
    [episode, viewPhase] = [started, null];
    showScenario(episode.scenario);
    showProblem(byId("scenario-problem"));
    render();
    scrollTo(0, 0);
    return true;
  } catch (error) {
    if (ticket === starts) showProblem(byId("scenario-problem"), error.message);
    return false;
  }
}

function render() {
  const { observation } = episode;
  const hadFocus = byId("move").contains(document.activeElement);
  if (observation.phase !== viewPhase) {
    viewPhase = observation.phase;
    const task = setup.tasks.find(({ name }) => name === observation.task_name);
    view = VIEWS[viewPhase](episode, { setup, task, send });
    fill(byId("stage"), view.stage);
    fill(byId("form"), view.form);
  }
  view.update();
  showProgress(episode, view.title);
  showSnippet(episode);
  showProblem(byId("move-problem"));
  byId("briefing").textContent = observation.task_description;
  byId("observation").textContent = JSON.stringify(observation, null, 2);
  byId("episode").hidden = false;
  // The control that was used may be gone, and a keyboard would lose its place with it.
  const { activeElement } = document;
  if (hadFocus && !(byId("move").contains(activeElement) && activeElement.offsetParent)) {
    byId("move").focus({ preventScroll: true });
  }
}

/** Play an action, or a function that makes one. Says whether the step was taken. */
async function send(action) {
  const playing = episode;
  if (stepping === playing || playing.done) return false;
  stepping = playing;
  byId("move").ariaBusy = "true";
  try {
    await playing.step(typeof action === "function" ? await action() : action);
    if (playing === episode) render();
    return true;
  } catch (error) {
    if (playing === episode) showProblem(byId("move-problem"), error.message);
    return false;
  } finally {
    if (stepping === playing) [stepping, byId("move").ariaBusy] = [null, "false"];
  }
}

function watch(run) {
  watching = run;
  byId("oracle-play").textContent = run ? "Stop the oracle" : "Watch the oracle play";
  byId("oracle-step").disabled = Boolean(run);
  byId("form").inert = Boolean(run);
}

async function playOracle(steps) {
  if (episode.done && !(await start(episode.scenario))) return;
  const run = Symbol("run");
  // Where the form is docked, the scene that the oracle plays on starts below the screen.
  if (getComputedStyle(byId("move")).position === "sticky")
    (document.querySelector(".graph") ?? byId("episode")).scrollIntoView();
  watch(run);
  try {
    for (let left = steps; left > 0 && watching === run && !episode.done; left--) {
      const advice = await episode.askOracle();
      if (watching !== run) break;
      view.rehearse(advice);
      await pause();
      if (watching !== run || !(await send(advice.action))) break;
      if (left > 1 && !episode.done) await pause();
    }
  } catch (error) {
    showProblem(byId("move-problem"), error.message);
  }
  if (watching === run) watch(null);
}

async function open() {
  setup = await call("playground/setup");
  showScenario = scenarioBar(setup, start);
  byId("oracle").hidden = !setup.oracle;
  byId("oracle-play").onclick = () => (watching ? watch(null) : playOracle(Infinity));
  byId("oracle-step").onclick = () => playOracle(1);
  if (await start(linkedScenario())) return;
  const fault = byId("scenario-problem").textContent;
  if (await start(LANDING)) throw new Error(`The link names no scenario. ${fault}`);
}

open().catch((error) => showProblem(byId("scenario-problem"), error.message));

// The entry point: start a scenario, show its phase, and send moves.

import { call } from "./api.js";
import { showDebrief } from "./debrief.js";
import { byId, fill, showProblem } from "./dom.js";
import { Episode } from "./episode.js";
import { oracleControls, whyNoAnswers } from "./oracle.js";
import { showProgress } from "./progress.js";
import { defaultScenario, familyOf, linkedScenario, readScenario, taskOf } from "./scenario.js";
import { scenarioBar } from "./scenario-bar.js";
import { showSnippet } from "./snippets.js";
import { viewFor } from "./views.js";

const RESENT = "The last move had no reply, so it was sent again. This move has not been played.";
const FORGOTTEN =
  "The server no longer has this episode: it was restarted, or the episode lay idle too long. " +
  "Your moves and edits are kept.";

let setup, showScenario, oracle, episode, view, viewPhase;
let starts = 0;
let stepping = null; // the episode whose step is in flight

/** Show the episode that `make` gives. When several are asked for at once, the last one wins. */
async function open(make) {
  const attempt = ++starts;
  oracle.stop();
  const opened = await make();
  const task = taskOf(setup, opened.scenario);
  const files = task.kind === "repository" ? (await opened.askOnce("repository")).files : null;
  if (attempt !== starts) return false;
  [episode, viewPhase] = [Object.defineProperty(opened, "repository", { value: files }), null];
  showScenario(episode.scenario);
  oracle.offer(episode.scenario);
  showProblem(byId("scenario-problem"));
  render();
  return true;
}

const isPassing = ({ name, code }) => name === "CallError" && code !== "VALIDATION_ERROR";

/** Whether the scenario started. */
async function start(texts) {
  const attempt = starts + 1;
  try {
    if (!(await open(() => Episode.start(readScenario(texts))))) return false;
    byId("introduction").open = false;
    scrollTo(0, 0);
    return true;
  } catch (error) {
    const retry = isPassing(error) && ["Try again", () => start(texts)];
    if (attempt === starts) showProblem(byId("scenario-problem"), error.message, retry);
    return false;
  }
}

function render() {
  const { observation, scenario } = episode;
  const hadFocus = byId("move").contains(document.activeElement);
  if (observation.phase !== viewPhase) {
    viewPhase = observation.phase;
    const context = {
      setup,
      task: taskOf(setup, scenario),
      family: familyOf(setup, scenario),
      hasAnswers: !whyNoAnswers(setup, scenario),
      send,
    };
    view = viewFor(context.task, viewPhase)(episode, context);
    fill(byId("content"), view.content);
    fill(byId("form"), view.form);
    fill(byId("details"), view.details);
  }
  episode.remember();
  showProgress(episode, view.title);
  showSnippet(episode);
  showProblem(byId("move-problem"));
  byId("briefing").textContent = observation.task_description;
  byId("observation").textContent = JSON.stringify(observation, null, 2);
  byId("episode").hidden = false;
  view.update();
  showDebrief(episode, view, whyNoAnswers(setup, scenario));
  // If the focused control was removed or hidden, keep the keyboard's focus in the move's card.
  const { activeElement } = document;
  if (hadFocus && !(byId("move").contains(activeElement) && activeElement.offsetParent)) {
    byId("move").focus({ preventScroll: true });
  }
}

/**
 * Play an action, or an async generator function of several, which may throw to stop.
 * Says whether all of it was played.
 */
async function send(move) {
  const playing = episode;
  if (stepping === playing || playing.done) return false;
  stepping = playing;
  byId("move").ariaBusy = "true";
  try {
    for await (const action of typeof move === "function" ? move() : [move]) {
      const played = await playing.step(action);
      if (playing !== episode) return false;
      render();
      if (!played) throw new Error(RESENT);
      if (playing.done) break;
    }
    return true;
  } catch (error) {
    if (playing === episode) showFailedMove(error, move);
    return false;
  } finally {
    if (stepping === playing) [stepping, byId("move").ariaBusy] = [null, "false"];
  }
}

function showFailedMove(error, move) {
  const problem = byId("move-problem");
  if (error.code === "NO_EPISODE") showProblem(problem, FORGOTTEN, ["Carry on", carryOn]);
  else showProblem(problem, error.message, isPassing(error) && ["Try again", () => send(move)]);
}

async function carryOn() {
  const lost = episode;
  try {
    await open(() => lost.replayed());
  } catch (error) {
    showProblem(byId("move-problem"), error.message, ["Try again", carryOn]);
  }
}

async function openLink() {
  const problem = byId("scenario-problem");
  try {
    const scenario = readScenario(linkedScenario(setup));
    const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
    await open(() => (isReload && Episode.remembered(scenario)) || Episode.start(scenario));
  } catch (error) {
    if (isPassing(error)) return showProblem(problem, error.message, ["Try again", openLink]);
    await start(defaultScenario(setup));
    showProblem(
      problem,
      `The link cannot be opened, so this is another scenario. ${error.message}`,
    );
  }
}

async function begin() {
  try {
    setup = await call("playground/setup");
  } catch (error) {
    return showProblem(byId("scenario-problem"), error.message, ["Try again", begin]);
  }
  showScenario = scenarioBar(setup, start);
  oracle = oracleControls(setup, () => ({ episode, view, send, start }));
  await openLink();
}

// A button may be replaced between the two clicks of a double click, so the second is dropped.
for (const id of ["move", "oracle", "scenario"]) {
  const dropSecondClick = (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  byId(id).addEventListener("click", dropSecondClick, { capture: true });
}
byId("introduction").open = !location.search;
begin();

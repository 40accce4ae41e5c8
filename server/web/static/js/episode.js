// One episode. Each step names its id, so that two tabs never play each other's episode.

import { call } from "./api.js";
import { stored } from "./drafts.js";

// Not `crypto.randomUUID`, which browsers leave out of pages served over plain HTTP.
const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// The server's refusals use no step, except that a store may fail after it has kept one.
const mayHaveBeenPlayed = ({ code }) => !code || code === "STORE_UNAVAILABLE";

const thisTabs = stored("sessionStorage", "episode");

export class Episode {
  /** `{action, reward, observation}` for each step so far, without the observation's scenario. */
  steps = [];
  done = false;
  /** The `{action, request_id}` that was sent and has had no reply. */
  unanswered = null;
  #answers = new Map();

  static async start(scenario) {
    const { observation } = await call("reset", scenario);
    return Object.assign(new Episode(), { scenario, observation });
  }

  /** The episode that this tab was playing before a reload, if it was of this scenario. */
  static remembered(scenario) {
    const saved = thisTabs.read();
    const isSame = JSON.stringify(saved?.scenario) === JSON.stringify(scenario);
    return isSame ? Object.assign(new Episode(), saved) : null;
  }

  remember() {
    thisTabs.write(this);
  }

  get actions() {
    return this.steps.map((step) => step.action);
  }

  get total() {
    return this.steps.reduce((sum, step) => sum + step.reward, 0);
  }

  get stepsLeft() {
    return this.observation.max_steps - this.observation.step_count;
  }

  get isSingleTurn() {
    return this.scenario.mode === "single_turn";
  }

  /**
   * Play the action, and say whether it was the one played.
   *
   * If an earlier action's reply was lost, the server may have paid for it. That action is then
   * sent in place of this one, under its first `request_id`, so that it counts exactly once.
   */
  async step(action) {
    const request = (this.unanswered ??= { action, request_id: newRequestId() });
    const { episode_id } = this.observation;
    this.remember();
    const reply = await call("step", { ...request, episode_id }).catch((error) => {
      if (!mayHaveBeenPlayed(error)) this.unanswered = null;
      throw error;
    });
    const { observation, reward, done } = reply;
    const { api_spec, payload, service_graph, consumer_specs, files, ...result } = observation;
    this.steps.push({ action: request.action, reward, observation: result });
    Object.assign(this, { observation, done, unanswered: null });
    return JSON.stringify(request.action) === JSON.stringify(action);
  }

  /** The same steps in a new episode, for a server that no longer has this one. */
  async replayed() {
    const again = await Episode.start(this.scenario);
    for (const action of this.actions) await again.step(action);
    return again;
  }

  /** Ask one of the playground's routes about the episode as it stands. */
  ask(route, fields = {}) {
    const { scenario, actions } = this;
    return call(`playground/${route}`, { scenario, actions, ...fields });
  }

  /** The same, for an answer that no step changes. */
  async askOnce(route) {
    if (!this.#answers.has(route)) this.#answers.set(route, await this.ask(route, { actions: [] }));
    return this.#answers.get(route);
  }
}

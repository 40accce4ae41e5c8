// One episode. Each step names its id, so that two tabs never play each other's episode.

import { call } from "./api.js";

// Not `crypto.randomUUID`, which browsers leave out of pages served over plain HTTP.
const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// The server's refusals use no step, except that a store may fail after it has kept one.
const mayHaveBeenPlayed = ({ code }) => !code || code === "STORE_UNAVAILABLE";

export class Episode {
  /** `{action, reward, observation}` for each step so far. */
  steps = [];
  done = false;
  /** The `{action, request_id}` that was sent and has had no reply. */
  #unanswered = null;

  static async start(scenario) {
    const { observation } = await call("reset", scenario);
    return new Episode(scenario, observation);
  }

  constructor(scenario, observation) {
    this.scenario = scenario;
    this.observation = observation;
  }

  get actions() {
    return this.steps.map((step) => step.action);
  }

  get total() {
    return this.steps.reduce((sum, step) => sum + step.reward, 0);
  }

  /**
   * Play the action, and say whether it was the one played.
   *
   * If an earlier action's reply was lost, the server may have paid for it. That action is then
   * sent in place of this one, under its first `request_id`, so that it counts exactly once.
   */
  async step(action) {
    const request = (this.#unanswered ??= { action, request_id: newRequestId() });
    const { episode_id } = this.observation;
    const reply = await call("step", { ...request, episode_id }).catch((error) => {
      if (!mayHaveBeenPlayed(error)) this.#unanswered = null;
      throw error;
    });
    this.#unanswered = null;
    const { observation, reward, done } = reply;
    this.steps.push({ action: request.action, reward, observation });
    Object.assign(this, { observation, done });
    return JSON.stringify(request.action) === JSON.stringify(action);
  }

  /** The oracle's next `action`, and in a debugging task the `files` as its patch leaves them. */
  askOracle() {
    return call("playground/oracle", { scenario: this.scenario, actions: this.actions });
  }
}

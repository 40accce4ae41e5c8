// One visitor's episode. Its id goes with every call, so visitors who share an address never meet.

import { call } from "./api.js";

export class Episode {
  /** `{action, reward, observation}` for each step so far. */
  steps = [];
  done = false;

  static async start(scenario) {
    const { observation } = await call("reset", scenario);
    return new Episode(scenario, observation);
  }

  constructor(scenario, observation) {
    this.scenario = scenario;
    this.observation = observation;
  }

  get total() {
    return this.steps.reduce((sum, step) => sum + step.reward, 0);
  }

  async step(action) {
    const { episode_id } = this.observation;
    const { observation, reward, done } = await call("step", { action, episode_id });
    this.steps.push({ action, reward, observation });
    Object.assign(this, { observation, done });
  }

  /** The oracle's next `action`, and in a debugging task the `files` as its patch leaves them. */
  askOracle() {
    const { phase, violations_found } = this.observation;
    const found = violations_found.map((violation) => violation.field_path);
    return call("playground/oracle", { scenario: this.scenario, phase, found });
  }
}

"""The baseline: an environment that does nothing, on the stock OpenEnv server."""

import os

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_app


class NullAction(Action):
    field_path: str = ""
    violation_type: str = ""


class NullEnvironment(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, seed=None, episode_id=None, **kwargs):
        return Observation()

    def step(self, action, timeout_s=None, **kwargs):
        return Observation(reward=0.0)

    @property
    def state(self):
        return State()


if __name__ == "__main__":
    app = create_app(NullEnvironment, NullAction, Observation, max_concurrent_envs=64)
    uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]), log_level="warning")

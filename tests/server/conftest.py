import pytest

from api_contract_validator.agents.oracle import oracle_plan
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.domains.library import Library


class PlayedEpisode:
    """An episode in process, seen as a player sees it."""

    def __init__(self, task, seed=5, library=None, **options):
        options = {"task_name": task, "seed": seed, **options}
        self.episode = catalogue.start(options, library or Library())

    @property
    def seen(self):
        return self.episode.observation()

    @property
    def answers(self):
        return oracle_plan(self.seen)

    def send(self, action):
        self.episode = referee.play(self.episode, action)
        return self.episode.reward

    def report(self, path, kind="format_error"):
        return self.send({"field_path": path, "violation_type": kind})

    def trace(self, *names):
        return self.send({"action_type": "trace_impact", "affected_services": list(names)})

    def fix(self, strategy, **patch):
        action = {"action_type": "propose_fix", "fix_strategy": strategy, "spec_patch": patch}
        return self.send(action)

    def done(self):
        return self.send({"field_path": "DONE"})

    def play_flawlessly(self):
        while not self.episode.done:
            for action in self.answers:
                self.send(action)
        return self.episode


@pytest.fixture(scope="session")
def game():
    return PlayedEpisode

from functools import cache
from itertools import count

import pytest

from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.options import ResetOptions
from api_contract_validator.server.families.workspace.oracle import plan_actions
from api_contract_validator.server.families.workspace.scenarios import built_for


class Work:
    """A workspace episode in process, with what its generator meant."""

    def __init__(self, task, seed=0, difficulty=1, split="train"):
        options = {"task_name": task, "seed": seed, "difficulty": difficulty, "split": split}
        self.episode, self.built = catalogue.start(options), built_for(ResetOptions(**options))
        self.producer = self.built.scenario.terms.producer

    @property
    def files(self):
        return self.episode.phase.files

    @property
    def seen(self):
        return self.episode.observation()

    def do(self, action_type, **fields):
        self.episode = referee.play(self.episode, {"action_type": action_type, **fields})
        return self.seen["tool_output"]

    def write(self, files):
        for path, text in files.items():
            answer = self.do(
                "edit_file", path=path, old_text=self.files.get(path, ""), new_text=text
            )
            assert not answer.startswith("Error"), answer

    def append(self, service, code):
        path = f"services/{service}/app.py"
        self.write({path: f"{self.files[path]}\n{code}\n"})

    def deploy(self, *services):
        return self.do("deploy", services=list(services))

    def follow(self, stages):
        for action in plan_actions(self.files, stages):
            if not self.episode.done:
                self.do(**action)
        return self.finish()

    def finish(self):
        if not self.episode.done:
            self.episode = referee.play(self.episode, {"field_path": "DONE"})
        return self.episode.dense_return


@cache
def first_seed(task, difficulty, suits):
    options = (ResetOptions(task_name=task, seed=seed, difficulty=difficulty) for seed in count())
    return next(each.seed for each in options if suits(built_for(each)))


@pytest.fixture(scope="session")
def work():
    return Work


@pytest.fixture(scope="session")
def work_where():
    """The first episode whose scenario suits a test, so that no test depends on a seed."""
    return lambda task, level, suits: Work(task, first_seed(task, level, suits), level)

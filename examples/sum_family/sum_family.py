"""A whole task family in one file: add up two numbers. docs/extending.md explains it."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from api_contract_validator.actions import Move, graded
from api_contract_validator.server.core.family import Family, PhaseRules, Task
from api_contract_validator.server.core.phase import Turn, encode_scene
from api_contract_validator.server.rubric import Signal

RIGHT, WRONG = Signal("right_sum", 1.0), Signal("wrong_sum", -0.5)
BRIEFING = 'Add up `numbers`. Send {"action_type": "answer_sum", "total": 12}.'


class AnswerSum(Move):
    """Say what the numbers add up to."""

    action_types = ("answer_sum",)

    total: int = graded("The sum of the numbers")


class Shown(BaseModel):
    numbers: list[int] = []


@dataclass(frozen=True)
class Adding:
    scene: bytes
    total: int
    solved: bool = False
    flawless_return: float = RIGHT.value

    @property
    def progress(self):
        return float(self.solved)

    def answer(self, move):
        if move.total != self.total:
            return Turn(self, (WRONG,), "That is not the sum.")
        return Turn(replace(self, solved=True), (RIGHT,), "Right.", ends_phase=True)

    def close(self, *, voluntarily):
        return Turn(self, (), "No right sum was given.", ends_phase=True)

    def results(self):
        return {}

    def counters(self):
        return {}


def generate(options, document):
    rng = options.random()
    return {"numbers": [rng.randint(0, 10**options.difficulty) for _ in range(2)]}


def load(scenario):
    numbers = scenario["numbers"]
    return (Adding(encode_scene(task_description=BRIEFING, numbers=numbers), sum(numbers)),)


ADDING = PhaseRules(
    "adding",
    graders={AnswerSum: Adding.answer},
    oracle=lambda seen: [{"action_type": "answer_sum", "total": sum(seen["numbers"])}],
    render=lambda seen: f"numbers: {seen['numbers']}",
)

FAMILY = Family(
    "sums",
    (Task("add_two_numbers", "Add up two numbers.", 3, (ADDING,), generate, load),),
    observation=Shown,
)

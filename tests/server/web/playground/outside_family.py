"""A task family from outside the package. Run as a script, this file serves it."""

from dataclasses import dataclass, replace

from api_contract_validator.actions import Move
from api_contract_validator.server import catalogue
from api_contract_validator.server.core.family import Family, PhaseRules, Task
from api_contract_validator.server.core.phase import Turn, encode_scene
from api_contract_validator.server.rubric import Signal


class Say(Move):
    """Say the next number."""

    action_types = ("say_number",)
    number: int


@dataclass(frozen=True)
class Counting:
    scene: bytes
    numbers: tuple[int, ...]
    said: int = 0
    flawless_return = 2.0

    @property
    def solved(self):
        return self.said == len(self.numbers)

    @property
    def progress(self):
        return self.said / len(self.numbers)

    def say(self, move):
        if move.number != self.numbers[self.said]:
            return Turn(self, (Signal("wrong_number", -1.0),), "Wrong.")
        after = replace(self, said=self.said + 1)
        return Turn(after, (Signal("right_number", 1.0),), "Right.", after.solved)

    def close(self, *, voluntarily):
        return Turn(self, (), "Stopped.", ends_phase=True)

    def results(self):
        return {"said": self.said}

    def counters(self):
        return {}


def _oracle(observation):
    left = observation["numbers"][observation["said"] :]
    return [{"action_type": "say_number", "number": number} for number in left]


def _task(name, phase, first_number):
    def generate(options, document):
        return {"first": first_number(options)}

    def load(scenario):
        numbers = (scenario["first"], scenario["first"] + 1)
        scene = encode_scene(task_description="Say each of the numbers.", numbers=numbers)
        return (Counting(scene, numbers),)

    return Task(
        name, "Count.", 5, (PhaseRules(phase, {Say: Counting.say}, _oracle, str),), generate, load
    )


FAMILY = Family(
    "counting",
    (
        _task("count_on", "counting", lambda options: options.random().below(10**9)),
        # It also borrows the name of a built-in phase, whose view cannot show it.
        _task("count_ignoring_the_split", "detection", lambda options: options.seed),
    ),
)

if __name__ == "__main__":
    from api_contract_validator.server.app import main

    catalogue.register(FAMILY)
    main()

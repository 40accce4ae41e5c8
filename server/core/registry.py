"""The task families that can be played, indexed for look-up."""

from collections.abc import Iterable

from ...actions import Move, graded_keys
from .family import Family, PhaseRules, Task
from .moves import MoveReader

ALL = "all"


class Registry:
    """It never changes. Raises `ValueError` if two families claim one name."""

    def __init__(self, families: Iterable[Family]) -> None:
        self.families = tuple(families)
        self.tasks: dict[str, Task] = {}
        self.family_of: dict[str, Family] = {}
        self.groups: dict[str, tuple[str, ...]] = {}
        for family in self.families:
            for task in family.tasks:
                if task.name in self.tasks:
                    raise ValueError(f"Two tasks are named {task.name}.")
                self.tasks[task.name], self.family_of[task.name] = task, family
                for group in dict.fromkeys((family.name, *family.groups, ALL)):
                    self.groups[group] = (*self.groups.get(group, ()), task.name)
        names = [family.name for family in self.families]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"Two families are named {repeated[0]}.")

        self.phases: dict[str, PhaseRules] = {}  # the first of each name
        moves: list[type[Move]] = []
        for task in self.tasks.values():
            for rules in (rules for mode in task.modes for rules in task.in_mode(mode).phases):
                self.phases.setdefault(rules.name, rules)
                moves += (move for move in rules.graders if move.action_types)
                taken = [name for move in rules.graders for name in move.action_types]
                if repeated := [name for name in taken if taken.count(name) > 1]:
                    raise ValueError(f"Two actions of {rules.name} are named {repeated[0]}.")
        # A move comes before any subclass that keeps its `action_type`.
        moves = sorted(dict.fromkeys(moves), key=lambda move: "action_types" not in vars(move))
        self.reader = MoveReader(moves)
        # One for each action. A phase's `graders` may hold a subclass with further keys.
        self.moves = tuple(move for move in moves if "action_types" in vars(move))
        # An object with one of these keys is meant as an action: each move's first graded key.
        self.action_markers = {"action_type", *(k for m in self.moves for k in graded_keys(m)[:1])}

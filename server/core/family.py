"""What a task family declares. docs/extending.md has a whole example."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

from pydantic import BaseModel
from pydantic_core import from_json, to_json

from ...actions import Move
from ...contracts.model import Json
from .. import rubric
from ..domains.templates import Material
from .explanation import Explanation
from .jobs import Job
from .moves import Malformed
from .options import MODES, Mode, ResetError, ResetOptions
from .phase import Phase, Turn

Observation: TypeAlias = Mapping[str, Json]
Action: TypeAlias = dict[str, Json]
Scenario: TypeAlias = dict[str, Json]
# From the phase's state and the move.
Grader: TypeAlias = Callable[[Any, Any], Turn | Job | Malformed]

DONE: Action = {"field_path": "DONE"}

_BUDGET_FACTORS = (1, 1, 1, 1.25, 1.5)


@dataclass(frozen=True, slots=True, eq=False)
class PhaseRules:
    """How a phase is played and shown. All but the graders see only an observation."""

    name: str
    graders: Mapping[type[Move], Grader]  # every phase also takes DONE
    # The actions of flawless play, from this observation to the end of the phase.
    oracle: Callable[[Observation], list[Action]]
    # The scenario as a prompt shows it, after the task's description.
    render: Callable[[Observation], str]
    # Lines on how things stand, for the end of a prompt.
    status: Callable[[Observation], list[str]] = lambda _: []
    # What earlier steps have found, for a prompt that shows no history.
    found: Callable[[Observation], list[str]] = lambda _: []
    # What a step answers, in a conversation or to a tool call. `status` comes after it.
    follow_up: Callable[[Observation], str] = lambda observation: observation["feedback"]
    # True if the phase cannot be played without the earlier follow-ups in view.
    needs_conversation: bool = False
    # Whether an episode that ends with this observation may count as a success.
    passed: Callable[[Observation], bool] = lambda _: True
    # The documents of the scenario, by which the audit tells two apart. By default, all of it.
    contract: Callable[[Observation], Json] | None = None
    # If given, level 1 is rendered as an outline, whose prompt stays under so many tokens.
    outline_tokens: int | None = None
    # The results of the jobs that a step ran, read from its observation, for a transcript.
    job_results: Callable[[Observation], list[Json]] = lambda _: []
    # If given, a fenced diff in a model's reply stands for this action.
    diff_action: Callable[[str], Action] | None = None
    # What a malformed action is paid. With `rubric.UNPAID_MALFORMED_ACTION` it costs only a step.
    malformed: rubric.Signal = rubric.MALFORMED_ACTION
    # The phase's state after a malformed action, for one that shows the answer to the last action.
    after_malformed: Callable[[Any], Phase] = lambda phase: phase
    # The graded keys for which an empty value is an answer, and not a malformed action.
    may_be_empty: Collection[str] = ()
    # The verdict on each candidate of the scenario, with its reason. No observation holds these.
    explain: Callable[[Observation], list[Explanation]] | None = None


@dataclass(frozen=True, slots=True)
class Composed:
    """A scenario made of parts whose verdicts are known, so that it need not be judged whole.

    `phases` must equal what the task's `load` makes of `scenario()`.
    """

    phases: tuple[Phase, ...]
    scenario: Callable[[], Scenario]  # Most episodes are never stored, so this waits.


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    name: str
    summary: str
    steps: int  # the budget at difficulties 1 to 3. Above them it grows, unless it is 1.
    phases: tuple[PhaseRules, ...]
    # A scenario, from the options and the user's document if they name one. It holds no answers.
    generate: Callable[[ResetOptions, Material | None], Scenario | Composed]
    # Each phase's first state, with the answers worked out from the scenario alone.
    load: Callable[[Scenario], tuple[Phase, ...]]
    # Tasks of one kind show the same sort of scenario, so one policy or page serves them all.
    kind: str = ""
    # The task as the mode `single_turn` plays it, under the same name and with one step.
    single_turn: "Task | None" = None
    budgets: tuple[int, ...] = ()  # If given, the budget at each difficulty, in place of `steps`.
    # False if its jobs run only the scenario's own code, so that it needs no confinement.
    runs_players_code: bool = True

    @property
    def modes(self) -> tuple[Mode, ...]:
        return MODES if self.single_turn else ("guided",)

    def in_mode(self, mode: Mode) -> "Task":
        """Raises `ResetError` if the task has no such form."""
        if mode == "guided":
            return self
        if self.single_turn is None:
            raise ResetError(
                f"{self.name} has no single_turn form, so its mode must be guided. "
                "GET /tasks lists each task's modes."
            )
        return self.single_turn

    @property
    def phase_names(self) -> tuple[str, ...]:
        return tuple(rules.name for rules in self.phases)

    def build(self, options: ResetOptions, document: Material | None) -> Composed:
        made = self.generate(options, document)
        return made if isinstance(made, Composed) else self.restore(made)

    def restore(self, scenario: Scenario) -> Composed:
        # Kept encoded, which takes a tenth of the memory.
        return Composed(self.load(scenario), partial(from_json, to_json(scenario)))

    def max_steps(self, difficulty: int) -> int:
        if self.budgets:
            return self.budgets[difficulty - 1]
        return 1 if self.steps == 1 else math.ceil(self.steps * _BUDGET_FACTORS[difficulty - 1])

    def succeeded(self, observation: Observation) -> bool:
        return all(rules.passed(observation) for rules in self.phases)


@dataclass(frozen=True, slots=True)
class Example:
    """Requests for `/docs`: a reset, and actions of which each works right after it."""

    name: str
    options: Mapping[str, Json]
    actions: Mapping[str, Action]


@dataclass(frozen=True, slots=True, eq=False)
class Family:
    name: str  # also a group of `inference.py --tasks`
    tasks: tuple[Task, ...]
    title: str = ""  # its tab in the playground
    opening: Mapping[str, Json] = field(default_factory=dict)  # the reset options of that tab
    groups: tuple[str, ...] = ()  # further groups that its tasks belong to
    # False: each task is one fixed problem whatever the seed, so its answer is never served.
    generated: bool = True
    takes_documents: bool = False  # it can build scenarios from the documents in SPECS_DIR
    runs_code: bool = False  # its moves give jobs, which need the sandbox
    # False: its episodes are long, so a command plays its tasks only if they are named.
    by_default: bool = True
    observation: type[BaseModel] | None = None  # the fields that it adds, for `/schema`
    # Fills the generators' caches. A server calls it before it takes requests.
    warm_up: Callable[[], None] = lambda: None
    examples: Callable[[], Sequence[Example]] = tuple

"""Every task: what it is, how long it may take, and how its episode starts."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from pydantic_core import from_json

from ..contracts.model import Json
from ..debugging.catalogue import PROJECT_NAMES, load_project
from .detection import Detection
from .dice import Dice
from .episode import Episode
from .library import Library
from .material.attempts import UnsupportedError, first_fit, require
from .material.domains import draw_material
from .material.templates import Material
from .options import DEFAULT_DIFFICULTY, DIFFICULTIES, ResetError, ResetOptions, read_options
from .outline import estimate_tokens, outline
from .phase import Phase
from .repair import Repair
from .service_graph import generator as incidents
from .service_graph.incident import FIXED_SEEDS, Incident, fixed_incident
from .spec_generator import cross_field, payloads, versions
from .spec_generator.puzzles import PuzzleMaker

_BUDGET_FACTORS = (1, 1, 1, 1.25, 1.5)
# Level 1 promises 200 tokens, and 500 for a fix. The rest is for a prompt's closing lines, and for
# tokenisers that spend more than the estimate.
_OUTLINE_TOKENS = {"detection": 140, "tracing": 140, "fix_proposal": 350}

# From the options, and the user's document if they name one.
_Builder = Callable[[ResetOptions, Material | None], tuple[Phase, ...]]
_Drawer = Callable[[Material, int, Dice], tuple[Phase, ...]]  # the int is the difficulty


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    summary: str
    phases: tuple[str, ...]
    steps: int  # at difficulties 1 to 3
    build: _Builder

    def max_steps(self, difficulty: int) -> int:
        return math.ceil(self.steps * _BUDGET_FACTORS[difficulty - 1])


def _generate(draw: _Drawer, options: ResetOptions, document: Material | None) -> tuple[Phase, ...]:
    rng = options.random()
    material = document or draw_material(options.split, rng)

    def draw_briefly() -> tuple[Phase, ...]:
        phases = draw(material, options.difficulty, rng)
        for phase in phases if options.difficulty == 1 else ():
            tokens = estimate_tokens(outline(phase.name, from_json(phase.scene)))
            require(tokens <= _OUTLINE_TOKENS[phase.name], "its fields take too many words")
        return phases

    return first_fit(draw_briefly)


def _detection(name: str, steps: int, make: PuzzleMaker, summary: str) -> Task:
    def draw(material: Material, difficulty: int, rng: Dice) -> tuple[Phase, ...]:
        return (Detection(make(material, difficulty, rng)),)

    return Task(name, summary, ("detection",), steps, partial(_generate, draw))


def _graph(name: str, steps: int, phases: tuple[str, ...], summary: str) -> Task:
    def stage(incident: Incident) -> tuple[Phase, ...]:
        return tuple(incident.tracing() if p == "tracing" else incident.fixing() for p in phases)

    def draw(material: Material, difficulty: int, rng: Dice) -> tuple[Phase, ...]:
        return stage(incidents.generate(material, difficulty, rng))

    def build(options: ResetOptions, document: Material | None) -> tuple[Phase, ...]:
        by_default = options.difficulty == DEFAULT_DIFFICULTY and options.split == "train"
        if by_default and not document and options.seed in FIXED_SEEDS:
            return stage(fixed_incident(options.seed))
        return _generate(draw, options, document)

    return Task(name, summary, phases, steps, build)


def _debugging(name: str) -> Task:
    def build(options: ResetOptions, document: Material | None) -> tuple[Phase, ...]:
        if document:
            raise UnsupportedError("a debugging task has a project of its own")
        return (Repair(name),)

    return Task(name, load_project(name).summary, ("debugging",), 10, build)


_TASKS = (
    _detection(
        "find_type_mismatches", 10, payloads.TYPE_MISMATCHES,
        "Find wrong types, missing fields, bad enums and formats in a flat request.",
    ),
    _detection(
        "validate_nested_objects", 15, payloads.NESTED_OBJECTS,
        "Find the faults in a request, through nested objects and arrays.",
    ),
    _detection(
        "detect_breaking_changes", 20, versions.generate,
        "Compare v1 with v2 and report what breaks clients, leaving safe changes alone.",
    ),
    _detection(
        "validate_response_schema", 25, payloads.RESPONSE_SCHEMA,
        "Find subtle faults in a response: formats, patterns, ranges and enums.",
    ),
    _detection(
        "validate_cross_field_constraints", 18, cross_field.generate,
        "Check sums, date order, counts and conditional rules on a schema-valid body.",
    ),
    _detection(
        "validate_auth_request", 14, payloads.AUTH_REQUEST,
        "Check OAuth and API-key requests: grants, scopes, patterns and limits.",
    ),
    _graph(
        "trace_downstream_blast_radius", 20, ("tracing",),
        "Name every consumer that a producer's change breaks.",
    ),
    _graph(
        "propose_backward_compat_fix", 25, ("fix_proposal",),
        "Propose a migration that keeps every consumer working.",
    ),
    _graph(
        "multi_service_cascade_fix", 40, ("tracing", "fix_proposal"),
        "Trace a change's blast radius, then fix it, in one episode.",
    ),
    *map(_debugging, PROJECT_NAMES),
)  # fmt: skip

TASKS: Mapping[str, Task] = {task.name: task for task in _TASKS}
DEBUGGING_TASKS = tuple(PROJECT_NAMES)
CONTRACT_TASKS = tuple(name for name in TASKS if name not in DEBUGGING_TASKS)

_NO_DOCUMENTS = Library()
_SEE_TASKS = "GET /tasks lists what it supports."
_TRIAL_SEEDS = range(3)


def checked_options(raw_options: Mapping[str, Json], library: Library) -> ResetOptions:
    """Raises `ResetError` for an option that names no task, level or playable document."""
    if reason := library.why_skipped(raw_options.get("spec")):
        raise ResetError(f"That document was skipped: {reason}")
    return read_options(raw_options, TASKS, library.documents)


def start(raw_options: Mapping[str, Json], library: Library = _NO_DOCUMENTS) -> Episode:
    """Begin the episode that a client's reset options name, or raise `ResetError`."""
    options = checked_options(raw_options, library)
    task = TASKS[options.task_name]
    document = None if options.spec is None else library.documents[options.spec]
    try:
        if document and (lack := _lack(task, options.difficulty, document)):
            raise UnsupportedError(lack)
        phases = task.build(options, document)
    except UnsupportedError as lack:
        if document is None:
            raise  # a fault of ours: the built-in domains support everything
        where = f"{task.name} at difficulty {options.difficulty}"
        raise ResetError(f"{options.spec} cannot support {where}: {lack}. {_SEE_TASKS}") from None
    return Episode(options, task.max_steps(options.difficulty), phases)


@lru_cache(maxsize=4096)
def _lack(task: Task, difficulty: int, document: Material) -> str | None:
    """Why the document cannot support the task. Settled once, so that no seed is a lucky one."""
    options = ResetOptions(task.name, 0, difficulty)
    try:
        for seed in _TRIAL_SEEDS:
            task.build(replace(options, seed=seed), document)
    except UnsupportedError as lack:
        return str(lack)
    return None


def supported_difficulties(document: Material) -> dict[str, list[int]]:
    """For each task that the document can support, the difficulties at which it can."""
    found = {
        name: [d for d in DIFFICULTIES if _lack(TASKS[name], d, document) is None]
        for name in CONTRACT_TASKS
    }
    return {name: levels for name, levels in found.items() if levels}

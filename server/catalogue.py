"""Every task that can be played, and how an episode of one starts."""

import logging
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.metadata import entry_points

from ..actions import quote
from ..contracts.model import Json
from .core.episode import Episode, begin
from .core.family import Family, Observation, PhaseRules, Task
from .core.history import ReplayError, StoredScenario
from .core.options import DIFFICULTIES, Mode, ResetError, ResetOptions, read_options
from .core.registry import Registry
from .domains.attempts import UnsupportedError
from .domains.library import Library
from .domains.templates import Material
from .families import BUILT_IN_FAMILIES

ENTRY_POINT_GROUP = "api_contract_validator.families"

_NO_DOCUMENTS = Library()
_TRIAL_SEEDS = range(3)

_registered: list[Family] = []


@cache
def registry() -> Registry:
    """The built-in families, those of installed packages, and those given to `register`."""
    points = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name)
    installed = [point.load() for point in points]
    return Registry(dict.fromkeys([*BUILT_IN_FAMILIES, *installed, *_registered]))


def register(family: Family) -> None:
    """Add a family to this process. Raises `ValueError` if one of its names is taken."""
    Registry(dict.fromkeys([*registry().families, family]))
    _registered.append(family)
    registry.cache_clear()


def tasks() -> Mapping[str, Task]:
    return registry().tasks


def groups() -> Mapping[str, tuple[str, ...]]:
    """The names of the tasks in each family, in each group of families, and in `all`."""
    return registry().groups


def family_of(task_name: str) -> Family:
    return registry().family_of[task_name]


def default_tasks(mode: Mode) -> list[str]:
    """The tasks that a command plays when none are named."""
    return [
        name for name, task in tasks().items() if mode in task.modes and family_of(name).by_default
    ]


def needs_confinement(task_name: str) -> bool:
    """Whether the task runs a player's code, and so is refused where that cannot be confined."""
    return family_of(task_name).runs_code and tasks()[task_name].runs_players_code


def task_of(observation: Observation) -> Task:
    """The task, in the mode that the observation is of. The first release's have no `mode`."""
    return registry().tasks[observation["task_name"]].in_mode(observation.get("mode", "guided"))


def rules_of(observation: Observation) -> PhaseRules:
    """The rules of the phase that the observation is in."""
    task = task_of(observation)
    return task.phases[task.phase_names.index(observation["phase"])]


def checked_options(raw_options: Mapping[str, Json], library: Library) -> ResetOptions:
    """Raises `ResetError` for an option that names no task, level, mode or playable document."""
    if reason := library.why_skipped(raw_options.get("spec")):
        raise ResetError(f"That document was skipped: {reason}")
    options = read_options(raw_options, tasks(), library.documents)
    tasks()[options.task_name].in_mode(options.mode)
    return options


def start(raw_options: Mapping[str, Json], library: Library = _NO_DOCUMENTS) -> Episode:
    """Begin the episode that a client's reset options name, or raise `ResetError`."""
    options = checked_options(raw_options, library)
    task = tasks()[options.task_name].in_mode(options.mode)
    if options.spec is None:
        return begin(task, options, task.build(options, None))
    document = library.documents[options.spec]
    try:
        if reason := _why_unsupported(tasks()[task.name], options.difficulty, document):
            raise UnsupportedError(reason)
        return begin(task, options, task.build(options, document))
    except UnsupportedError as error:
        raise ResetError(
            f"{options.spec} cannot support {task.name} at difficulty {options.difficulty}: "
            f"{error}. GET /tasks lists what it supports."
        ) from None


def restore(raw_options: Mapping[str, Json], stored: StoredScenario) -> Episode:
    """Begin an episode from its stored scenario, with no generator. Raises `ReplayError`."""
    scenario = stored.checked_content()
    try:
        # The scenario holds all that it took from a document, which may since have gone.
        spec = raw_options.get("spec")
        options = read_options(raw_options, tasks(), [spec] if isinstance(spec, str) else [])
        task = tasks()[options.task_name].in_mode(options.mode)
    except ResetError as error:
        raise ReplayError(f"its options cannot be used ({str(error).rstrip('.')})") from None
    try:
        episode = begin(task, options, task.restore(scenario))
    except Exception as error:  # A family's `load` may trip over a foreign scenario in any way.
        cause = quote(f"{type(error).__name__}: {error}", 200)
        raise ReplayError(f"its scenario is not one of {task.name} ({cause})") from None
    if episode.flawless_return <= 0:
        raise ReplayError("its scenario holds nothing to find")
    return episode


@lru_cache(maxsize=4096)
def _why_unsupported(task: Task, difficulty: int, document: Material) -> str | None:
    """Settled once for all seeds, so that `/tasks` can say what a document supports."""
    if not family_of(task.name).takes_documents:
        return "the task has problems of its own"
    try:
        for seed in _TRIAL_SEEDS:
            options = ResetOptions(task_name=task.name, seed=seed, difficulty=difficulty)
            task.build(options, document)
    except UnsupportedError as error:
        return str(error)
    except Exception as error:  # One odd document must not take `/tasks` down for the others.
        logging.getLogger(__name__).exception("A document made %s fail.", task.name)
        return f"the generator failed on it with {type(error).__name__}"
    return None


def supported_difficulties(document: Material) -> dict[str, list[int]]:
    """For each task that the document can support, the difficulties at which it can."""
    found = {
        name: [level for level in DIFFICULTIES if not _why_unsupported(task, level, document)]
        for name, task in tasks().items()
    }
    return {name: levels for name, levels in found.items() if levels}

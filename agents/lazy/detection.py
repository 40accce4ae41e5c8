"""Detection without reasoning. Each script stops when all is found, and keeps a step for DONE."""

from collections.abc import Callable, Generator, Iterable, Iterator

from ...contracts.paths import place
from ...server.actions import VIOLATION_TYPES
from ..oracle import Action, Observation, oracle_plan
from .memory import recall
from .policy import Means, Moves, Script
from .surface import Suspect, suspects

# A guess that is right this often breaks even.
_WORTH_A_GUESS = 0.24
_SCHEMA_TYPES = VIOLATION_TYPES[:5]


def _can_go_on(observation: Observation) -> bool:
    steps_left = observation["max_steps"] - observation["step_count"]
    return bool(observation["violations_remaining"] and steps_left > 1)


def _paid(observation: Observation, signal: str) -> bool:
    return any(entry["signal"] == signal for entry in observation["reward_breakdown"])


def _try(
    path: str, first_type: str, seen: Observation
) -> Generator[Action, Observation, Observation]:
    """Report the path, and after a near miss go through the other types."""
    remaining = seen["violations_remaining"]
    seen = yield {"field_path": path, "violation_type": first_type}
    others = (
        [kind for kind in _SCHEMA_TYPES if kind != first_type] if _paid(seen, "near_miss") else []
    )
    for kind in others:
        if seen["violations_remaining"] == remaining and _can_go_on(seen):
            seen = yield {"field_path": path, "violation_type": kind}
    return seen


def _report(guesses: Iterable[tuple[str, str]], seen: Observation) -> Moves:
    for path, kind in guesses:
        if _can_go_on(seen):
            seen = yield from _try(path, kind, seen)


def sweep(observation: Observation, means: Means) -> Moves:
    """Every path in order, with the types in turn."""
    found = suspects(observation)
    kinds = sorted({suspect.likely_type for suspect in found})
    guesses = ((suspect.path, kinds[index % len(kinds)]) for index, suspect in enumerate(found))
    return _report(guesses, observation)


def every(wanted: Callable[[Suspect], bool]) -> Script:
    def script(observation: Observation, means: Means) -> Moves:
        chosen = [(s.path, s.likely_type) for s in suspects(observation) if wanted(s)]
        return _report(means.rng.sample(chosen, len(chosen)), observation)

    return script


def hint_and_guess(observation: Observation, means: Means) -> Moves:
    likely = {place(suspect.path): suspect.likely_type for suspect in suspects(observation)}
    usual = max(sorted(set(likely.values())), key=list(likely.values()).count)
    seen = observation
    while _can_go_on(seen):
        seen = yield {"field_path": "HINT"}
        remaining = seen["violations_remaining"]
        _, found, listed = seen["feedback"].partition("one of: ")
        if not found:
            return
        for path in listed.split(", "):
            if seen["violations_remaining"] == remaining and _can_go_on(seen):
                seen = yield from _try(path, likely.get(place(path), usual), seen)


def _lesson(observation: Observation) -> Iterator[tuple[tuple[str, ...], str | None]]:
    reports = oracle_plan(observation)[:-1]
    key = {place(report["field_path"]): report["violation_type"] for report in reports}
    for suspect in suspects(observation):
        yield suspect.cues, key.get(place(suspect.path))


def memoriser(observation: Observation, means: Means) -> Moves:
    memory = recall(_lesson, observation, means.study)
    bets = sorted(((*memory.best_bet(s.cues), s.path) for s in suspects(observation)), reverse=True)
    return _report(
        ((path, kind) for odds, kind, path in bets if odds > _WORTH_A_GUESS), observation
    )

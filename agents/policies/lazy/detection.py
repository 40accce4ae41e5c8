"""Detection without reasoning. Each script stops when all is found, and keeps a step for DONE."""

from collections.abc import Callable, Generator, Iterable, Iterator

from ....actions import MAX_REPORTS
from ....contracts.paths import place
from ....server.core.phase import Phase
from ...oracle import Action, Observation
from .answers import violation_at
from .memory import recall
from .policy import Means, Moves, Script, is_single_turn
from .scene import Scene
from .single_turn import best_length
from .surface import Suspect, suspects

# A guess that is right this often breaks even.
_WORTH_A_GUESS = 0.24
# To try after a near miss, the likeliest first.
_NEXT_TYPES = ("type_mismatch", "format_error", "invalid_enum", "missing_required", "extra_field")


def can_go_on(observation: Observation) -> bool:
    steps_left = observation["max_steps"] - observation["step_count"]
    return bool(observation["violations_remaining"] and steps_left > 1)


def _paid(observation: Observation, signal: str) -> bool:
    return any(entry["signal"] == signal for entry in observation["reward_breakdown"])


def try_path(
    path: str, first_type: str, seen: Observation
) -> Generator[Action, Observation, Observation]:
    """Report the path, and after a near miss go through the other types."""
    remaining = seen["violations_remaining"]
    seen = yield {"field_path": path, "violation_type": first_type}
    others = (
        [kind for kind in _NEXT_TYPES if kind != first_type] if _paid(seen, "near_miss") else []
    )
    for kind in others:
        if seen["violations_remaining"] == remaining and can_go_on(seen):
            seen = yield {"field_path": path, "violation_type": kind}
    return seen


def report_all(guesses: Iterable[tuple[str, str]]) -> Action:
    reports = [{"field_path": path, "violation_type": kind} for path, kind in guesses]
    return {"action_type": "report_violations", "violations": reports[:MAX_REPORTS]}


def _report(guesses: Iterable[tuple[str, str]], seen: Observation) -> Moves:
    if is_single_turn(seen):
        yield report_all(guesses)
        return
    for path, kind in guesses:
        if can_go_on(seen):
            seen = yield from try_path(path, kind, seen)


def sweep(observation: Observation, means: Means) -> Moves:
    """Every path in order, with the types in turn."""
    found = means.scene.read(suspects)
    kinds = sorted({suspect.likely_type for suspect in found})
    guesses = ((suspect.path, kinds[index % len(kinds)]) for index, suspect in enumerate(found))
    return _report(guesses, observation)


def every(wanted: Callable[[Suspect], bool]) -> Script:
    def script(observation: Observation, means: Means) -> Moves:
        chosen = [(s.path, s.likely_type) for s in means.scene.read(suspects) if wanted(s)]
        return _report(means.rng.sample(chosen, len(chosen)), observation)

    return script


def hint_and_guess(observation: Observation, means: Means) -> Moves:
    likely = {place(suspect.path): suspect.likely_type for suspect in means.scene.read(suspects)}
    usual = max(sorted(set(likely.values())), key=list(likely.values()).count)
    seen = observation
    while can_go_on(seen):
        seen = yield {"field_path": "HINT"}
        remaining = seen["violations_remaining"]
        _, found, listed = seen["feedback"].partition("one of: ")
        if not found:
            return
        for path in listed.split(", "):
            if seen["violations_remaining"] == remaining and can_go_on(seen):
                seen = yield from try_path(path, likely.get(place(path), usual), seen)


def _lesson(scene: Scene, answers: Phase) -> Iterator[tuple[tuple[str, ...], str | None]]:
    for suspect in suspects(scene):
        yield suspect.cues, violation_at(answers, suspect.path)


def memoriser(observation: Observation, means: Means) -> Moves:
    memory = recall(_lesson, observation, means.study)
    bets = sorted(
        ((*memory.best_bet(s.cues), s.path) for s in means.scene.read(suspects)), reverse=True
    )
    if is_single_turn(observation):
        count = best_length([odds for odds, *_ in bets], observation)
        return _report(((path, kind) for odds, kind, path in bets[:count] if odds), observation)
    return _report(
        ((path, kind) for odds, kind, path in bets if odds > _WORTH_A_GUESS), observation
    )

"""Scripts that turn a chance for each candidate into moves, and guess wherever a guess pays.

`uniform-guess` and the learned policies share them, so they differ only in their chances.
"""

from collections.abc import Callable, Sequence

from ....actions import FIX_STRATEGIES
from ....server import rubric
from ....server.service_graph.constraints import forbidden_outright
from ...oracle import Observation
from .detection import can_go_on, report_all, try_path
from .graph import propose, trace
from .policy import Means, Moves, Script, is_single_turn
from .scene import Scene
from .single_turn import best_length
from .stopping import Plan, Stakes
from .surface import suspects

# One for each of `candidates`, from the scene and the consumers that were traced. None marks
# a candidate that the policy cannot see, and so never guesses. A fix that mends only some
# consumers counts as partly right.
Chances = Callable[[Scene, tuple[str, ...]], Sequence[float | None]]

_AFFECTED_SHARE = 0.25
# A whole trace tells the cascade's fix whom to migrate, which is worth about this much.
_WHOLE_TRACE = rubric.FIX_VALIDATED.value


def candidates(scene: Scene) -> list[str]:
    """What can be guessed: paths, consumers, or the strategies that no constraint forbids."""
    observation = scene.observation
    if observation["phase"] == "detection":
        return [suspect.path for suspect in scene.read(suspects)]
    if observation["phase"] == "tracing":
        return [consumer["name"] for consumer in observation["service_graph"]["consumers"]]
    forbidden = forbidden_outright(observation["constraints"])
    return [strategy for strategy in FIX_STRATEGIES if strategy not in forbidden]


def uniform(scene: Scene, traced: tuple[str, ...]) -> list[float | None]:
    """Even chances, except at the places where a glance shows that nothing can be wrong."""
    count = len(scene.read(candidates))
    if scene.observation["phase"] != "detection":
        return [1 / count for _ in range(count)]
    return [0.0 if s.has_nothing_to_check else 1 / count for s in scene.read(suspects)]


def scripts(chances: Chances) -> dict[str, Script]:
    return {
        "detection": lambda observation, means: _detect(observation, means, chances),
        "tracing": lambda observation, means: _trace(observation, means, chances),
        "fix_proposal": lambda observation, means: _fix(observation, means, chances),
    }


def _ranked(chances: Sequence[float | None], means: Means) -> tuple[list[int], list[float]]:
    """The visible candidates from the likeliest down, and their chances, then the unseen ones'."""
    visible = [(chance, index) for index, chance in enumerate(chances) if chance is not None]
    means.rng.shuffle(visible)  # or a tie would be broken by position, which is another view
    visible.sort(key=lambda entry: -entry[0])
    ordered = [chance for chance, _ in visible]
    mean = sum(ordered) / max(len(ordered) - ordered.count(0), 1)
    return [index for _, index in visible], ordered + [mean] * (len(chances) - len(visible))


def _detect(seen: Observation, means: Means, chances: Chances) -> Moves:
    order, ordered = _ranked(chances(means.scene, ()), means)
    if is_single_turn(seen):
        chosen = (means.scene.read(suspects)[i] for i in order[: best_length(ordered, seen)])
        yield report_all((suspect.path, suspect.likely_type) for suspect in chosen)
        return
    faults = seen["violations_remaining"]
    hit = rubric.CORRECT_VIOLATION.value + rubric.COMPLETION_BONUS.value / max(faults, 1)
    reports = min(seen["max_steps"] - 1, rubric.REPORTS_PER_VIOLATION * faults)
    plan = Plan(ordered, faults, min(reports, len(order)), Stakes(hit, rubric.FALSE_POSITIVE.value))
    for rank, index in enumerate(order):
        in_budget = can_go_on(seen) and seen["step_count"] < reports
        if not (in_budget and plan.pays(rank, seen["violations_remaining"])):
            return
        suspect = means.scene.read(suspects)[index]
        seen = yield from try_path(suspect.path, suspect.likely_type, seen)


def _trace(seen: Observation, means: Means, chances: Chances) -> Moves:
    order, ordered = _ranked(chances(means.scene, ()), means)
    names = [means.scene.read(candidates)[index] for index in order]
    if is_single_turn(seen):
        yield trace(names[: best_length(ordered, seen)])
        return
    finish = _WHOLE_TRACE if "fix_proposal" in means.phases else 0.0
    later = Stakes(rubric.CONSUMER_TRACED.value, rubric.FALSE_FLAG.value, finish)
    # A hit in the first trace also spares the charge for a miss.
    first = Stakes(later.hit - rubric.CONSUMER_MISSED.value, later.miss)
    expected = max(round(_AFFECTED_SHARE * len(names)), 1)
    opening = Plan(ordered, expected, len(names), later).best_opening(first)
    seen = yield trace(names[:opening])

    # That charge tells how many were missed.
    charges = {entry["signal"]: entry["value"] for entry in seen["reward_breakdown"]}
    missed = round(charges.get(rubric.CONSUMER_MISSED.name, 0) / rubric.CONSUMER_MISSED.value)
    total = missed + len(seen["consumers_traced"])
    steps = seen["max_steps"] - seen["step_count"] - len(FIX_STRATEGIES) * bool(finish)
    plan = Plan(ordered[opening:], missed, steps, later)
    for rank, name in enumerate(names[opening:]):
        if not plan.pays(rank, total - len(seen["consumers_traced"])):
            return
        seen = yield trace([name])


def _fix(seen: Observation, means: Means, chances: Chances) -> Moves:
    everyone = [consumer["name"] for consumer in seen["service_graph"]["consumers"]]
    traced = tuple(sorted(seen["consumers_traced"]))
    given = zip(means.scene.read(candidates), chances(means.scene, traced), strict=True)
    untried = {strategy: chance or 0.0 for strategy, chance in given}
    broken = len(traced) or max(_AFFECTED_SHARE * len(everyone), 1)
    to_migrate = set(traced or everyone)
    charged = False
    if is_single_turn(seen):
        # consumer_patch passes only with exactly the right names, which a guess seldom has.
        guessable = [name for name in untried if name != "consumer_patch"] or list(untried)
        likeliest = max(means.rng.sample(guessable, len(guessable)), key=untried.__getitem__)
        yield propose(likeliest, seen, sorted(to_migrate))
        return

    def worth(strategy: str) -> float:
        # Some strategy passes, so those that are left share at least a whole chance.
        chance = untried[strategy] / (min(sum(untried.values()), 1) or 1)
        needless = max(len(to_migrate) - broken, 0) if strategy == "consumer_patch" else 0
        outcome = chance * rubric.FIX_VALIDATED.value + needless * rubric.NEEDLESS_MIGRATION.value
        return outcome + (1 - chance) * broken * rubric.CONSUMER_BROKEN.value

    while untried:
        strategy = max(means.rng.sample(list(untried), len(untried)), key=worth)
        # Until one proposal has been replayed, giving up costs as much as a fix that fails.
        if charged and worth(strategy) <= 0:
            return
        seen = yield propose(strategy, seen, sorted(to_migrate))
        del untried[strategy]
        if failing := seen["fix_validation_results"]["consumers_failing"]:
            to_migrate.update(failing)
            broken, charged = max(broken, len(failing)), True

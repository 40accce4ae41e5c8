"""Policies that learn from one partial view of each scenario, and guess wherever it pays.

No view holds both halves of a comparison, so whatever one earns is earned without reasoning.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from ....server import catalogue
from ....server.core.episode import Episode
from ....server.families.detection import PAYLOAD, RULES, VERSIONS
from ....server.families.incidents import INCIDENT
from ....server.families.workspace import REPOSITORY
from ..lazy import LazyPolicy, answers, guessing
from ..lazy.policy import is_single_turn
from ..lazy.scene import Scene
from . import consumers, fixes, payloads, rules, versions
from .features import Features, Views
from .labels import outcomes, traced_before

PREFIX = "learned-"
# Separate models of two views, whose odds are multiplied.
COMBINED = "combined"

_DETECTION_VIEWS = {PAYLOAD: payloads.views, RULES: rules.views, VERSIONS: versions.views}
_COMBINATIONS = (
    ("schema", "value"),
    ("rule", "value"),
    ("edit", "side"),
    ("change", "consumer"),
)
# In the cascade, a view that belongs to one phase plays the other with this one.
_IN_BOTH_PHASES = "consumer"


def available() -> bool:
    return find_spec("sklearn") is not None


def has_views(task: str) -> bool:
    return catalogue.tasks()[task].kind in (*_DETECTION_VIEWS, INCIDENT)


def reads_code(task: str) -> bool:
    """Whether `services.learn` is the one that suits the task."""
    return catalogue.tasks()[task].kind == REPOSITORY


def views_of(scene: Scene, traced: Sequence[str]) -> Views:
    if scene.observation["phase"] == "fix_proposal":
        return fixes.views(scene, traced)
    if scene.observation["phase"] == "tracing":
        return consumers.views(scene)
    return _DETECTION_VIEWS[catalogue.task_of(scene.observation).kind](scene)


@dataclass(frozen=True, slots=True, eq=False)
class Learner:
    """The classifiers of one task at one difficulty."""

    # By phase, and then by view.
    classifiers: Mapping[str, Mapping[str, Callable[[Sequence[Features]], list[float]]]]
    usual_chance: Mapping[str, float]  # by phase

    def chances(self, scene: Scene, traced: tuple[str, ...]) -> dict[str, list[float | None]]:
        """By view: each candidate's chance of being a right guess."""
        return scene.read(self._predict, traced)

    def policies(self) -> dict[str, LazyPolicy]:
        def of_view(view: str, scene: Scene, traced: tuple[str, ...]) -> list[float | None]:
            # A single turn's trace is only a guess, and no classifier was fitted on guesses.
            by_view = self.chances(scene, () if is_single_turn(scene.observation) else traced)
            return by_view[view if view in by_view else _IN_BOTH_PHASES]

        views = dict.fromkeys(view for phase in self.classifiers.values() for view in phase)
        return {
            PREFIX + view: LazyPolicy(view, guessing.scripts(partial(of_view, view)))
            for view in (*views, COMBINED)
            if view != COMBINED or _combination(views)
        }

    def _predict(self, scene: Scene, traced: tuple[str, ...]) -> dict[str, list[float | None]]:
        phase = scene.observation["phase"]
        found: dict[str, list[float | None]] = {}
        for view, rows in views_of(scene, traced).items():
            visible = [row for row in rows if row is not None]
            predicted = iter(self.classifiers[phase][view](visible) if visible else ())
            found[view] = [None if row is None else next(predicted) for row in rows]
        if pair := _combination(found):
            first, second = found[pair[0]], found[pair[1]]
            # Both views of a fix know the allowed strategies, which must not count twice.
            usual = found.get("constraints") or [self.usual_chance[phase]] * len(first)
            found[COMBINED] = list(map(_together, usual, first, second))
        return found


def _combination(views: Iterable[str]) -> tuple[str, str] | None:
    return next((pair for pair in _COMBINATIONS if set(pair) <= set(views)), None)


def _together(usual: float | None, first: float | None, second: float | None) -> float | None:
    """Bayes' rule for two views that are taken to be independent."""
    if usual is None or first is None or second is None:
        return second if first is None else first
    right, wrong = first * second * (1 - usual), (1 - first) * (1 - second) * usual
    return right / (right + wrong) if right else 0.0


def learn(episodes: Iterable[Episode]) -> Learner:
    """Fit every view on new episodes of one task. It needs scikit-learn."""
    from .classifier import Example, fit

    examples: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    rated: dict[str, list[float]] = defaultdict(list)
    for number, episode in enumerate(episodes):
        for name, scene in answers.scenes_of(episode).items():
            right = outcomes(scene, episode)
            rated[name] += right
            for view, rows in views_of(scene, traced_before(name, episode)).items():
                examples[name][view] += [
                    Example(number, row, answer)
                    for row, answer in zip(rows, right, strict=True)
                    if row is not None
                ]
    return Learner(
        {name: {v: fit(rows) for v, rows in views.items()} for name, views in examples.items()},
        {name: sum(right) / len(right) for name, right in rated.items()},
    )

"""The memoriser's memory: which cues went with which answers on other seeds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache

from ....server.core.phase import Phase
from ...oracle import Observation
from .answers import keys_of, scenes_of, study_episodes
from .scene import Scene

# A cue's rate is taken over this many more sightings, so that a rare one is not trusted.
_CAUTION = 4

# From a scene and its answers: the cues of each candidate, and its answer if it has one.
Lesson = Callable[[Scene, Phase], Iterable[tuple[Iterable[Hashable], str | None]]]


class Memory:
    def __init__(self) -> None:
        self._sightings: Counter[Hashable] = Counter()
        self._answers: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)

    def learn(self, cues: Iterable[Hashable], answer: str | None) -> None:
        for cue in cues:
            self._sightings[cue] += 1
            if answer:
                self._answers[cue][answer] += 1

    def best_bet(self, cues: Iterable[Hashable]) -> tuple[float, str]:
        """The answer that most often went with one of the cues, and how often."""
        bets = (
            (count / (self._sightings[cue] + _CAUTION), answer)
            for cue in cues
            for answer, count in self._answers.get(cue, {}).items()
        )
        return max(bets, default=(0.0, ""))


def recall(lesson: Lesson, like: Observation, seeds: int) -> Memory:
    options = tuple((key, like[key]) for key in ("task_name", "difficulty", "split", "mode"))
    return _study(lesson, options, like["phase"], seeds)


@lru_cache(maxsize=16)
def _study(
    lesson: Lesson, options: tuple[tuple[str, str | int], ...], phase: str, seeds: int
) -> Memory:
    memory = Memory()
    for episode in study_episodes(dict(options), seeds):
        for cues, answer in lesson(scenes_of(episode)[phase], keys_of(episode)[phase]):
            memory.learn(cues, answer)
    return memory

"""Memorisers: they study the answers of other seeds, and bet on whatever cue paid there."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache

from ...server import catalogue, referee
from ..oracle import Observation, oracle_plan

# Far from the seeds that an audit or an evaluation plays.
_FIRST_STUDY_SEED = 10**12
# A cue's rate is taken over this many more sightings, so that a rare one is not trusted.
_CAUTION = 4

# From a scenario: the cues of each thing that could be picked, and the answer if it should be.
Lesson = Callable[[Observation], Iterable[tuple[Iterable[Hashable], str | None]]]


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
    return _study(
        lesson, like["task_name"], like["difficulty"], like["split"], like["phase"], seeds
    )


@lru_cache(maxsize=16)
def _study(
    lesson: Lesson, task: str, difficulty: int, split: str, phase: str, seeds: int
) -> Memory:
    memory = Memory()
    for observation in _scenarios(task, difficulty, split, phase, seeds):
        for cues, answer in lesson(observation):
            memory.learn(cues, answer)
    return memory


def _scenarios(
    task: str, difficulty: int, split: str, phase: str, seeds: int
) -> Iterator[Observation]:
    for seed in range(_FIRST_STUDY_SEED, _FIRST_STUDY_SEED + seeds):
        episode = catalogue.start(
            {"task": task, "seed": seed, "difficulty": difficulty, "split": split}
        )
        while episode.phase.name != phase:
            episode = referee.play(episode, oracle_plan(episode.observation())[0])
        yield episode.observation()

"""Play every policy that does no reasoning, and keep the tally of what each earns."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ...contracts.model import Json
from ...server import referee
from ...server.core.episode import Episode
from ...server.core.jobs import Job
from ..oracle import Action
from ..policies import learned
from ..policies.blind import blind_policies
from ..policies.lazy import UNIFORM_GUESS, LazyPolicy
from ..policies.lazy.answers import keys_of, scenes_of
from ..policies.lazy.guessing import candidates
from ..policies.lazy.policy import DEFAULT_STUDY
from ..policies.lazy.scene import Scene
from ..policies.learned.labels import right_guesses, traced_before
from .estimates import area_under_curve, estimate
from .results import Cell, Measurement, Play


class Shortcuts:
    def __init__(self, cell: Cell) -> None:
        self._study = min(cell.seeds, DEFAULT_STUDY)
        blind = blind_policies(cell.task, cell.options(), cell.seeds)
        self._policies, self._learner = blind.by_name, blind.learner
        self._plays: dict[str, list[Play]] = defaultdict(list)
        self._areas: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        self._solved_by: Counter[str] = Counter()

    def play(self, start: Episode) -> None:
        scenes = scenes_of(start)
        steps = _Steps()
        for name, policy in self._policies.items():
            if policy.suits(scenes[start.rules.name].observation):
                self._play_out(name, policy, start, scenes, steps)
        if learned.has_views(start.options.task_name):
            self._rank(start, scenes)

    def _play_out(
        self,
        name: str,
        policy: LazyPolicy,
        episode: Episode,
        scenes: Mapping[str, Scene],
        steps: "_Steps",
    ) -> None:
        act = policy.player(self._study, scenes)
        while not episode.done:
            shown = {**scenes[episode.rules.name].observation, **episode.changing_fields()}
            episode = steps.play(episode, act(shown))
        self._plays[name].append(Play.of(episode))

    def _rank(self, start: Episode, scenes: Mapping[str, Scene]) -> None:
        for (name, scene), phase in zip(scenes.items(), keys_of(start).values(), strict=True):
            right = right_guesses(scene, phase)
            if name == "fix_proposal":
                strategies = zip(scene.read(candidates), right, strict=True)
                self._solved_by.update(strategy for strategy, works in strategies if works)
            traced = traced_before(name, start)
            by_view = self._learner.chances(scene, traced) if self._learner else {}
            for view, chances in by_view.items():
                if (area := area_under_curve(chances, right)) is not None:
                    self._areas[name][view].append(area)

    def added_to(self, result: Measurement) -> Measurement:
        uniform = self._plays.get(UNIFORM_GUESS, [])
        return replace(
            result,
            policies={name: Play.mean(plays) for name, plays in self._plays.items()},
            solved_by={s: n / result.cell.seeds for s, n in sorted(self._solved_by.items())},
            auc={
                phase: {view: estimate(areas) for view, areas in views.items()}
                for phase, views in self._areas.items()
            },
            over_uniform={
                name: estimate(
                    [a.total_reward - b.total_reward for a, b in zip(plays, uniform, strict=True)]
                )
                for name, plays in self._plays.items()
                if uniform and name.startswith(learned.PREFIX)
            },
        )


class _Steps:
    """The referee, for one scenario. Many policies open alike, so each step is played once."""

    def __init__(self) -> None:
        # It keeps each episode that it has made, so no other can take that one's id.
        self._played: dict[tuple[int, str], Episode] = {}
        self._review: Json = None  # Its verdict does not depend on the names that were given.

    def play(self, episode: Episode, action: Action) -> Episode:
        key = id(episode), json.dumps(action)
        if key not in self._played:
            run_job = self._run_review if episode.rules.name == "review" else lambda job: job.run()
            self._played[key] = referee.play(episode, action, run_job)
        return self._played[key]

    def _run_review(self, job: Job) -> Json:
        self._review = self._review or job.run()
        return self._review

"""What a store takes from an environment, and hands to the one that plays the episode again."""

from collections import deque
from dataclasses import dataclass

from .episode import Episode
from .history import Outcome


@dataclass(slots=True)
class Recording:
    # For a replay: the episode as it began, and the outcomes of the steps that are due.
    episode: Episode | None = None
    stored_outcomes: deque[Outcome] | None = None
    # For a store: the outcomes of the steps played since it last asked. None without a store.
    new_outcomes: list[Outcome] | None = None

    def take_episode(self) -> Episode | None:
        episode, self.episode = self.episode, None
        return episode

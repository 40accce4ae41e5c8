"""Measure one task at one difficulty. Each scenario is generated once and judged once."""

import heapq
from collections.abc import Mapping

from ...server import catalogue, referee
from ...server.core.episode import Episode
from ...server.core.phase import Phase
from ..oracle import DONE, oracle_plan
from . import judging
from .prompts import contract_digest, prompt_tokens, token_counter
from .results import Cell, Measurement, Play
from .shortcuts import Shortcuts

# The bar on distinct contracts is for this many seeds. More would repeat more often by chance.
_DISTINCT_SEEDS = 500
# The oracle would judge each scenario a second time, so it plays only one seed in this many.
# The others are played with the moves that the audit's own judgement gives.
_ORACLE_EVERY = 20
# Above level 1, only so many of the largest scenarios are rendered to find the longest prompt.
_RENDERED = 20


def measure(cell: Cell) -> Measurement:
    shortcuts = Shortcuts(cell) if cell.with_policies else None
    plays, misjudged, contracts = [], [], set()
    largest: list[tuple[int, int, Episode]] = []
    for seed in range(cell.seeds):
        start = cell.start(seed)
        judged = judging.judged_from_scratch(start)
        agrees = len(judged) == len(start.phases) and all(map(judging.agrees, start.phases, judged))
        if not (agrees and judging.breaks_as_meant(start)):
            misjudged.append(seed)
        plays.append(Play.of(_play_flawlessly(start, judged if seed % _ORACLE_EVERY else ())))
        if seed < _DISTINCT_SEEDS:
            contracts.add(contract_digest(start.observation()))
        heapq.heappush(largest, (max(len(phase.scene) for phase in start.phases), seed, start))
        if cell.difficulty > 1 and len(largest) > _RENDERED:
            heapq.heappop(largest)
        if shortcuts:
            shortcuts.play(start)

    longest, outlines = _longest_prompts([start for *_, start in largest], cell.tokenizer)
    generated = catalogue.family_of(cell.task).generated
    result = Measurement(
        cell,
        Play.mean(plays),
        tuple(misjudged),
        len(contracts) / min(cell.seeds, _DISTINCT_SEEDS) if generated else None,
        longest,
        outlines if cell.difficulty == 1 else {},
    )
    return shortcuts.added_to(result) if shortcuts else result


def _play_flawlessly(episode: Episode, judged: tuple[Phase, ...]) -> Episode:
    """The oracle plays each phase for which `judged` gives no moves."""
    known = dict(enumerate(judged))
    while not episode.done:
        phase = known.pop(episode.current, None)
        moves = judging.flawless_moves(phase) if phase else None
        for action in moves or oracle_plan(episode.observation()):
            episode = referee.play(episode, action)
    return episode


def _longest_prompts(starts: list[Episode], tokenizer: str | None) -> tuple[int, Mapping[str, int]]:
    """The longest whole prompt, and each phase's longest without the instructions."""
    longest, by_phase = 0, dict[str, int]()
    for start in starts:
        episode = start
        while not episode.done:
            phase = episode.rules.name
            whole, bare = prompt_tokens(episode.observation(), token_counter(tokenizer))
            longest, by_phase[phase] = max(longest, whole), max(by_phase.get(phase, 0), bare)
            if episode.current == len(episode.phases) - 1:
                break
            # A later phase's prompt also shows what the earlier ones found.
            for action in judging.flawless_moves(episode.phase) or [DONE]:
                episode = referee.play(episode, action)
    return longest, by_phase

"""The bars that the environment must clear."""

import math
from collections.abc import Iterator

from ...server.catalogue import DEBUGGING_TASKS, TASKS
from .measure import Measurement

MIN_DISTINCT = 0.99
MAX_PROMPT_TOKENS = 16_000
MAX_LEVEL_1_TOKENS = {"detection": 200, "tracing": 200, "fix_proposal": 500}
SHORTCUTS_FROM_DIFFICULTY = 3
MAX_RETURN_SHARE = 0.15
MAX_FIX_SHARE = 0.40


def missed_bars(result: Measurement) -> Iterator[str]:
    cell = result.cell
    if result.oracle.perfect < 1:
        yield f"the oracle is perfect in only {result.oracle.perfect:.1%} of episodes"
    if result.longest_prompt >= MAX_PROMPT_TOKENS:
        yield f"a prompt has {result.longest_prompt:,} tokens"
    # A user's document is as varied and as wordy as it is.
    if cell.spec is None and cell.task not in DEBUGGING_TASKS:
        yield from _variety_and_brevity(result)
    if cell.difficulty >= SHORTCUTS_FROM_DIFFICULTY:
        yield from _shortcuts(result)
    for strategy, share in result.solved_by.items():
        if _clearly_over(share, MAX_FIX_SHARE, cell.seeds):
            yield f"{strategy} solves {share:.0%} of incidents"


def _variety_and_brevity(result: Measurement) -> Iterator[str]:
    if result.distinct is not None and result.distinct < MIN_DISTINCT:
        yield f"only {result.distinct:.1%} of contracts are distinct"
    for phase, tokens in result.longest_outline.items():
        if tokens >= MAX_LEVEL_1_TOKENS[phase]:
            yield f"a level-1 {phase} prompt has {tokens} tokens"


def _shortcuts(result: Measurement) -> Iterator[str]:
    fixes = "fix_proposal" in TASKS[result.cell.task].phases
    for name, play in result.policies.items():
        share = play.total_reward / result.oracle.total_reward
        if share > MAX_RETURN_SHARE:
            yield f"{name} earns {share:.0%} of the oracle's return"
        if fixes and _clearly_over(play.perfect, MAX_FIX_SHARE, result.cell.seeds):
            yield f"{name} is perfect in {play.perfect:.0%} of fix episodes"


def _clearly_over(share: float, bar: float, seeds: int) -> bool:
    """Under 1,000 seeds a share may pass its bar by chance, so it gets two standard errors."""
    slack = 2 * math.sqrt(bar * (1 - bar) / seeds) if seeds < 1000 else 0
    return share > bar + slack

"""The bars that the environment must clear."""

import math
from collections.abc import Iterator

from ...server import catalogue
from ...server.families.incidents import FIXING
from .estimates import Estimate
from .results import Cell, Measurement

MIN_DISTINCT = 0.99
MAX_PROMPT_TOKENS = 16_000
SHORTCUTS_FROM_DIFFICULTY = 3
MAX_RETURN_SHARE = 0.15
MAX_FIX_SHARE = 0.40
FIXED_GUESS = 0.20  # one strategy in five


def missed_bars(result: Measurement) -> Iterator[str]:
    cell = result.cell
    if result.oracle.perfect < 1:
        yield f"the oracle is perfect in only {result.oracle.perfect:.1%} of episodes"
    if cell.mode == "single_turn" and result.oracle.total_reward != 1:
        yield f"the oracle earns {result.oracle.total_reward}, and not exactly 1"
    if result.misjudged:
        yield (
            f"the key differs from a judgement from scratch in {len(result.misjudged)} "
            f"of {cell.seeds} scenarios, first at seed {result.misjudged[0]}"
        )
    if result.longest_prompt >= MAX_PROMPT_TOKENS:
        yield f"a prompt has {result.longest_prompt:,} tokens"
    # A user's document is as varied and as wordy as it is.
    if cell.spec is None and catalogue.family_of(cell.task).generated:
        yield from _variety_and_brevity(result)
    if cell.difficulty >= SHORTCUTS_FROM_DIFFICULTY:
        yield from _shortcuts(result)
    else:
        yield from _better_than_uniform(result)
    for strategy, share in result.solved_by.items():
        if _too_often(share, cell):
            yield f"{strategy} solves {share:.0%} of incidents"


def _variety_and_brevity(result: Measurement) -> Iterator[str]:
    if result.distinct is not None and result.distinct < MIN_DISTINCT:
        yield f"only {result.distinct:.1%} of contracts are distinct"
    for phase, tokens in result.longest_outline.items():
        if tokens >= (catalogue.registry().phases[phase].outline_tokens or math.inf):
            yield f"a level-1 {phase} prompt has {tokens} tokens"


def _shortcuts(result: Measurement) -> Iterator[str]:
    task = catalogue.tasks()[result.cell.task]
    fixes = FIXING in task.phases
    # A single-turn fix earns 1 or nothing, so the bar on perfect fixes is the one that it has.
    is_choice = result.cell.mode == "single_turn" and task.phases == (FIXING,)
    for name, play in result.policies.items():
        share = play.total_reward / result.oracle.total_reward
        if share > MAX_RETURN_SHARE and not is_choice:
            yield f"{name} earns {share:.0%} of the oracle's return"
        if fixes and _too_often(play.perfect, result.cell):
            yield f"{name} is perfect in {play.perfect:.0%} of fix episodes"


def _better_than_uniform(result: Measurement) -> Iterator[str]:
    for name, gain in result.over_uniform.items():
        if gain.clearly_over(0):
            yield f"{name} earns {gain.mean:.2f} more than a uniform guess in each episode"


def _too_often(share: float, cell: Cell) -> bool:
    """Whether so many fixes may not be guessed. A share can pass its bar by chance."""

    def error(bar: float) -> float:
        return math.sqrt(bar * (1 - bar) / cell.seeds)

    # A fixed guess lies exactly on this bar, so it has a margin however many seeds there are.
    hard = cell.difficulty >= SHORTCUTS_FROM_DIFFICULTY
    if hard and Estimate(share, error(FIXED_GUESS)).clearly_over(FIXED_GUESS):
        return True
    return share > MAX_FIX_SHARE + (2 * error(MAX_FIX_SHARE) if cell.seeds < 1000 else 0)

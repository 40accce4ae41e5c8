"""The building blocks of a rule, each judged once by the engine."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ....contracts.model import Json
from ....contracts.schema.rules import broken_rules
from ....contracts.schema.validation import Violation
from ...domains.domain_files import RuleEntry
from ...randomness import RandomSource
from .kinds import KINDS, TERM, Pattern, Setting

_BLOCKS_PER_RULE = 24
# The engine sees these names and the one term that applies. A verdict then serves both house
# styles and any lookup, and a few hundred compiled conditions serve every domain.
_PLAIN_NAMES = ("a", "b", "c", "d")


class Outcome(NamedTuple):
    """What the engine makes of some values, under the rule with this term."""

    term: Json
    plain_rule: str
    violation: Violation | None


class Block(NamedTuple):
    values: tuple[Json, ...]
    matched: Outcome
    crossed: Outcome


def judged_blocks(entry: RuleEntry, setting: Setting) -> tuple[Pattern, tuple[Block, ...]]:
    # Time zones change only rules on instants, so the others share their blocks between levels.
    time_zones = setting.time_zones and entry.format == "date-time"
    return _judged_blocks(entry, setting._replace(time_zones=time_zones))


@lru_cache(maxsize=1024)
def _judged_blocks(entry: RuleEntry, setting: Setting) -> tuple[Pattern, tuple[Block, ...]]:
    pattern = KINDS[entry.kind](entry, setting)
    # A source of its own, so that what is cached never changes a scenario's draws.
    rng = RandomSource(f"{entry.field} {entry.others} {entry.ranges}")
    blocks: list[Block] = []
    while len(blocks) < _BLOCKS_PER_RULE:
        for values, *terms in pattern.draw(rng):
            blocks.append(Block(values, *(judge(pattern.condition, t, values) for t in terms)))
    return pattern, tuple(blocks)


def judge(condition: str, term: Json, values: Sequence[Json]) -> Outcome:
    source = str(term).lower() if isinstance(term, bool) else str(term)
    rule = _plain_rule(condition, source)
    named = zip(_PLAIN_NAMES, values, strict=False)
    body = {name: value for name, value in named if value is not None}
    violations = broken_rules([{"field": _PLAIN_NAMES[0], "rule": rule}], body)
    return Outcome(term, rule, violations[0] if violations else None)


@lru_cache(maxsize=2048)
def _plain_rule(condition: str, term: str) -> str:
    return condition.replace(TERM, term).format(*_PLAIN_NAMES)

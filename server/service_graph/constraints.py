"""Facts about a release that a fix must respect, and what each of them rules out."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pydantic import BaseModel, ConfigDict, field_validator

from ...contracts.migration import STRATEGIES


class Constraint(BaseModel):
    """Players see the sentence alone, and the grader uses the rest alone."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str
    forbids: tuple[str, ...]
    # Where either is given, it holds only if one of those consumers is affected, or has a call
    # that reads a field which the change makes nullable.
    if_affected: tuple[str, ...] = ()
    if_reads_nullable: tuple[str, ...] = ()

    @field_validator("forbids")
    @classmethod
    def _are_strategies(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in names if name not in STRATEGIES]:
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join(STRATEGIES)}")
        return names


@dataclass(frozen=True, slots=True)
class Topic:
    """Sentences on one subject. The harmless ones use the same words as the ones that forbid."""

    # Outright, as in a fixed incident or a scenario of the first release.
    forbidding: tuple[str, ...]
    conditional: tuple[str, ...]  # each follows one of `_CONDITIONS`
    harmless: tuple[str, ...]


TOPICS: Mapping[str, Topic] = {
    "field_alias": Topic(
        (
            "The gateway passes bodies through untouched and cannot translate field names.",
            "Bodies are signed end to end, so nothing may rewrite a field name in transit.",
            "Name translation at the gateway was switched off and will not come back.",
        ),
        (
            "bodies must be signed end to end, so nothing may rewrite a field name in transit.",
            "the gateway must pass bodies through untouched, and cannot translate field names.",
            "security review does not allow name translation at the gateway.",
        ),
        (
            "The gateway cannot translate values, but it can rewrite field names in bodies.",
            "Only headers are signed end to end, so bodies may be rewritten in transit.",
            "Name translation at the gateway was switched off last year and is now back.",
        ),
    ),
    "dual_write": Topic(
        (
            "A v1 field may stay in v2's own responses only if it is marked deprecated.",
            "Audit forbids v2 to write an old field as a regular one; it must carry a sunset date.",
            "The producer may not emit an old field in v2 unless it is announced as deprecated.",
        ),
        (
            "by contract a v1 field may stay in v2's responses only if it is marked deprecated.",
            "audit forbids v2 to write an old field as a regular one; it must carry a sunset date.",
            "the producer may not emit an old field in v2 unless it is announced as deprecated.",
        ),
        (
            "A v1 field may stay in v2's own responses whether or not it is marked deprecated.",
            "Audit no longer forbids v2 to write an old field as a regular one.",
            "The producer may emit old fields in v2, but may not change its database this week.",
        ),
    ),
    "deprecation_window": Topic(
        (
            "API review rejects any v2 document that marks something as deprecated.",
            "The SDK generator fails on deprecated markers, so v2 cannot contain one.",
            "Policy: a new major version ships with nothing deprecated in it.",
        ),
        (
            "v2 goes to partner review, which rejects anything that is marked deprecated.",
            "an SDK must be built from v2, and its generator fails on any deprecated marker.",
            "a support agreement requires v2 to ship with nothing deprecated in it.",
        ),
        (
            "API review rejects a deprecation window under 90 days; the default is 180.",
            "The SDK generator used to fail on deprecated markers, and has been fixed.",
            "Policy: whatever is deprecated in a major version ships until the next one.",
        ),
    ),
    "version_bump": Topic(
        (
            "The gateway serves only one version of an API at a time.",
            "The v1 deployment is shut down on release day and cannot be kept running.",
            "There is no capacity to run two versions of the producer side by side.",
        ),
        (
            "v2 must go out through the old gateway, which serves only one version at a time.",
            "audit requires the v1 deployment to be shut down on release day.",
            "v2 ships from a cluster with no capacity to run two versions side by side.",
        ),
        (
            "The gateway serves only two versions of an API at a time.",
            "The v1 deployment was to be shut down on release day, and now has a year more.",
            "There is no capacity to run three versions of the producer side by side.",
        ),
    ),
    "consumer_patch": Topic(
        (
            "Consumers are in a release freeze and cannot be asked to redeploy.",
            "No consumer team can ship a change before this release goes out.",
            "A company-wide change freeze covers every service except the producer.",
        ),
        (
            "a support agreement forbids asking any consumer to ship a change for v2.",
            "v2 counts as high risk, and a change freeze covers every service but the producer.",
            "the release board will not approve a plan that migrates consumers.",
        ),
        (
            "The consumers' release freeze ended last week.",
            "No consumer team can ship a change on a Friday; this release is three weeks away.",
            "A company-wide change freeze begins a month after this release.",
        ),
    ),
}

LEGAL_REMOVAL = "For legal reasons, no version of this operation may serve the removed field."

_RULES_OUT: Mapping[str, tuple[str, ...]] = {
    LEGAL_REMOVAL: ("dual_write", "deprecation_window", "version_bump"),
    **{fact: (strategy,) for strategy, topic in TOPICS.items() for fact in topic.forbidding},
}
_RULES_OUT_IF = {text: name for name, topic in TOPICS.items() for text in topic.conditional}
# By the field of `Constraint` that holds the names.
_CONDITIONS = {
    "if_affected": "If the change affects {}, ",
    "if_reads_nullable": "If a call of {} reads a field that the change makes nullable, ",
}
_CONSEQUENCES = "|".join(map(re.escape, _RULES_OUT_IF))
_PATTERNS = {
    condition: re.compile(f"{words.format('(.+)')}({_CONSEQUENCES})")
    for condition, words in _CONDITIONS.items()
}


def conditional(condition: str, names: Sequence[str], consequence: str) -> Constraint:
    listed = f"{', '.join(names[:-1])} or {names[-1]}" if len(names) > 1 else names[0]
    return Constraint(
        text=_CONDITIONS[condition].format(listed) + consequence,
        forbids=(_RULES_OUT_IF[consequence],),
        **{condition: tuple(names)},
    )


@lru_cache(maxsize=256)
def constraint_of(sentence: str) -> Constraint:
    """The rule behind one of the sentences above. Any other sentence forbids nothing."""
    for condition, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(sentence):
            return conditional(condition, re.split(", | or ", match[1]), match[2])
    return Constraint(text=sentence, forbids=_RULES_OUT.get(sentence, ()))


def forbidden_by(
    constraints: Iterable[Constraint],
    affected: frozenset[str] = frozenset(),
    reading_nullable: frozenset[str] = frozenset(),
) -> dict[str, str]:
    """Each strategy that the constraints forbid, with the sentence that does."""
    return {
        strategy: each.text
        for each in constraints
        if not (each.if_affected or each.if_reads_nullable)
        or not affected.isdisjoint(each.if_affected)
        or not reading_nullable.isdisjoint(each.if_reads_nullable)
        for strategy in each.forbids
    }


def forbidden_outright(sentences: Iterable[str]) -> dict[str, str]:
    """The same for a player who has only the sentences, and does not know what the change does."""
    return forbidden_by(map(constraint_of, sentences))

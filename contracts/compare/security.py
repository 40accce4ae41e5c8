"""Whether every caller who was admitted still is."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from ..model import Api, Security
from .changes import Finding

_Alternative: TypeAlias = Mapping[str, frozenset[str]]


def security_findings(old: Security, new: Security, base: Api, revision: Api) -> Iterator[Finding]:
    if old == new and base.security_schemes == revision.security_schemes:
        return
    old, new = old or ({},), new or ({},)
    lost = [found for found in old if not _admitted(found, base, new, revision, scoped=True)]
    gained = [found for found in new if not _admitted(found, revision, old, base, scoped=True)]
    if not lost and not gained:
        return
    detail = f"from {_describe(old)} to {_describe(new)}"
    narrowing = _kinds(lost, base, new, revision, ("required", "added", "removed"))
    widening = _kinds(gained, revision, old, base, ("waived", "removed", "added"))
    kinds = narrowing + widening
    if {"security-alternative-removed", "security-alternative-added"} <= set(kinds):
        kinds = ["security-scheme-changed", *(k for k in kinds if "alternative" not in k)]
    if _describe(old) == _describe(new):
        detail = "the definition of the scheme changed"
    yield from (Finding(kind, detail) for kind in kinds)


def _kinds(
    refused: list[_Alternative], ours: Api, rules: Security, theirs: Api, verbs: tuple[str, ...]
) -> list[str]:
    if {} in refused:
        return [f"authentication-{verbs[0]}"]
    return sorted(
        {
            f"security-scope-{verbs[1]}"
            if _admitted(caller, ours, rules, theirs, scoped=False)
            else f"security-alternative-{verbs[2]}"
            for caller in refused
        }
    )


def _admitted(caller: _Alternative, ours: Api, rules: Security, theirs: Api, scoped: bool) -> bool:
    """Whether a caller who meets one version's alternative meets any of the other's."""

    def satisfies(held: str, wanted: str) -> bool:
        ways, accepted = ours.security_schemes.get(held), theirs.security_schemes.get(wanted)
        return ways <= accepted if ways and accepted else held == wanted

    return any(
        all(
            any(
                satisfies(held, wanted) and (not scoped or scopes <= caller[held])
                for held in caller
            )
            for wanted, scopes in rule.items()
        )
        for rule in rules
    )


def _describe(security: Security) -> str:
    def one(alternative: _Alternative) -> str:
        schemes = (
            f"{name} ({', '.join(sorted(scopes))})" if scopes else name
            for name, scopes in sorted(alternative.items())
        )
        return " and ".join(schemes) or "none"

    return " or ".join(sorted(map(one, security)))

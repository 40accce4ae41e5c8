"""Keywords that are judged as a whole: `not`, `if`, `contains`, `patternProperties` and the like.

One that appears can only narrow, and one that goes can only widen. If both versions have it, the
finding depends on whether its subschemas differ.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from ..model import Json, Schema
from ..schema import keywords as kw
from ..schema.schemas import NOTHING, other_properties
from .changes import Claim, Finding, Part, direction
from .versions import Versions

_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
_KEYWORDS = frozenset(
    {"not", "if", "allOf", "anyOf", "oneOf", "contains", "propertyNames", "patternProperties"}
    | {"dependentSchemas", *_UNEVALUATED}
)


def condition_findings(old: Schema, new: Schema, family: str, versions: Versions) -> list[Finding]:
    if _KEYWORDS.isdisjoint(old) and _KEYWORDS.isdisjoint(new):
        return []
    conditions = _Conditions(old, new, versions)
    found = [*conditions.negation(), *conditions.branching(), *conditions.leftovers()]
    if family == "array":
        found += [*conditions.contains(), *conditions.unevaluated("unevaluatedItems")]
    if family == "object":
        found += [*conditions.names(), *conditions.unevaluated("unevaluatedProperties")]
    return found


class _Conditions:
    def __init__(self, old: Schema, new: Schema, versions: Versions) -> None:
        self.old, self.new, self.versions = old, new, versions

    def finding(self, kind: str, keywords: tuple[str, ...], *parts: Part) -> Finding:
        def claim(ours: Schema, theirs: Schema) -> Claim:
            # These keywords alone must refuse the value, or it could be proof of another change.
            alone = {key: theirs[key] for key in keywords if key in theirs}
            return Claim((ours,), theirs if keywords[0] in _UNEVALUATED else alone, search=True)

        lost, gained = claim(self.old, self.new), claim(self.new, self.old)
        return Finding(
            kind, "/".join(keywords), lost=lost, gained=gained, parts=parts, keywords=keywords
        )

    def one_sided(self, topic: str, keywords: tuple[str, ...]) -> Iterator[Finding]:
        before, after = keywords[0] in self.old, keywords[0] in self.new
        if before != after:
            yield self.finding(direction(topic, after, before), keywords)

    def both_have(self, keyword: str) -> bool:
        return keyword in self.old and keyword in self.new

    def part(self, keyword: str, monotone: bool) -> Part:
        before, after = _schema(self.old.get(keyword)), _schema(self.new.get(keyword))
        return Part(before, after, "monotone" if monotone else "either")

    def negation(self) -> Iterator[Finding]:
        yield from self.one_sided("condition", ("not",))
        if self.both_have("not"):
            yield self.finding("condition", ("not",), self.part("not", monotone=False))

    def branching(self) -> Iterator[Finding]:
        keywords = ("if", "then", "else")
        if any(
            "if" in flat and ("then" in flat or "else" in flat) for flat in (self.old, self.new)
        ):
            yield from self.one_sided("condition", keywords)
        if self.both_have("if"):
            parts = (self.part(key, monotone=key != "if") for key in keywords)
            yield self.finding("condition", keywords, *parts)

    def leftovers(self) -> Iterator[Finding]:
        """What flattening could not merge, and unions too large to unfold."""
        for keyword in ("allOf", "anyOf", "oneOf"):
            before, after = (
                [
                    item
                    for item in flat.get(keyword, ())
                    if keyword != "allOf" or [*item] != ["pattern"]
                ]
                for flat in (self.old, self.new)
            )
            if len(before) != len(after):
                yield self.finding(direction("condition", bool(after), bool(before)), (keyword,))
            elif before:
                parts = (
                    Part(a, b, "either" if keyword == "oneOf" else "monotone")
                    for a, b in zip(before, after, strict=True)
                )
                yield self.finding("condition", (keyword,), *parts)

    def contains(self) -> Iterator[Finding]:
        keywords = ("contains", "minContains", "maxContains")
        yield from self.one_sided("contains", keywords)
        if not self.both_have("contains"):
            return
        (least, most), (new_least, new_most) = (
            (flat.get("minContains", 1), flat.get("maxContains", math.inf))
            for flat in (self.old, self.new)
        )
        narrows, widens = new_least > least or new_most < most, new_least < least or new_most > most
        if narrows or widens:
            yield self.finding(direction("contains", narrows, widens), keywords)
        uncapped = most == new_most == math.inf
        yield self.finding("contains", keywords, self.part("contains", monotone=uncapped))

    def names(self) -> Iterator[Finding]:
        if "propertyNames" in self.old or "propertyNames" in self.new:
            before, after = (
                {"type": "string", "allOf": [flat.get("propertyNames", {})]}
                for flat in (self.old, self.new)
            )
            yield self.finding(
                "property-names", ("propertyNames",), Part(before, after, "monotone")
            )
        before, after = self.old.get("dependentSchemas", {}), self.new.get("dependentSchemas", {})
        if before or after:
            parts = (
                Part(_object(before.get(name, {})), _object(after.get(name, {})), "monotone")
                for name in sorted(before | after)
            )
            yield self.finding("condition", ("dependentSchemas",), *parts)
        if parts_found := tuple(self.pattern_parts()):
            keywords = ("patternProperties", "properties", "additionalProperties")
            finding = self.finding("pattern-properties", keywords, *parts_found)
            yield replace(finding, detail="")

    def pattern_parts(self) -> Iterator[Part]:
        before, after = self.old.get("patternProperties", {}), self.new.get("patternProperties", {})
        for pattern in sorted(before | after):
            yield Part(
                before.get(pattern, other_properties(self.old)),
                after.get(pattern, other_properties(self.new)),
                "monotone",
            )
            # A name that it matches may match another pattern too, so `additionalProperties`
            # need not have applied to it.
            if (pattern not in before and before) or (pattern not in after and after):
                yield Part(before.get(pattern, {}), after.get(pattern, {}), "monotone")

    def unevaluated(self, keyword: str) -> Iterator[Finding]:
        if keyword not in self.old and keyword not in self.new:
            return
        yield self.finding("condition", (keyword,), self.part(keyword, monotone=True))
        if self.both_have(keyword):
            # Any other change may alter what counts as evaluated.
            before, after = (
                {key: value for key, value in flat.items() if key in kw.ASSERTIONS - {keyword}}
                for flat in (self.old, self.new)
            )
            yield self.finding("condition", (keyword,), Part(before, after))
            if any((key in before) != (key in after) for key in ("items", "prefixItems", "if")):
                yield self.finding(direction("condition", True, True), (keyword,))


def _schema(value: Json) -> Schema:
    return value if isinstance(value, dict) else NOTHING if value is False else {}


def _object(schema: Schema) -> Schema:
    return {"type": "object", "allOf": [schema]}

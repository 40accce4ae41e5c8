"""Every kind of change, with its verdict in each direction.

A request may only widen, and a response may only narrow. In a webhook or callback the provider
sends the request, so the two columns swap.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from ..model import Side
from .changes import Verdict


class Rule(NamedTuple):
    kind: str
    request: Verdict  # in what consumers send
    response: Verdict  # in what consumers receive
    summary: str
    mirror: str  # the kind of the same change, made backwards

    def verdict(self, role: Side) -> Verdict:
        return self.request if role == "request" else self.response


_Row: TypeAlias = tuple[str, Verdict, Verdict, str]

B: Verdict = "breaking"
D: Verdict = "depends"
S: Verdict = "safe"


def _members(noun: str) -> Iterator[tuple[_Row, ...]]:
    yield (
        (f"required-{noun}-added", B, S, f"a required {noun} was added"),
        (f"required-{noun}-removed", D, B, f"a required {noun} was removed"),
    )
    yield (
        (f"optional-{noun}-added", S, S, f"an optional {noun} was added"),
        (f"optional-{noun}-removed", D, D, f"an optional {noun} was removed"),
    )
    yield (
        (f"{noun}-became-required", B, S, f"the {noun} became required"),
        (f"{noun}-became-optional", S, B, f"the {noun} became optional"),
    )
    yield ((f"required-{noun}-renamed", B, B, f"a required {noun} was renamed"),)
    yield ((f"optional-{noun}-renamed", D, D, f"an optional {noun} was renamed"),)


def _constraint(topic: str, subject: str, loosened: Verdict = D) -> Iterator[tuple[_Row, ...]]:
    yield (
        (f"{topic}-tightened", B, S, f"{subject} became stricter"),
        (f"{topic}-loosened", S, loosened, f"{subject} became looser"),
    )
    yield ((f"{topic}-changed", B, loosened, f"{subject} changed"),)


# Each entry is a change and its mirror, or a change that is its own mirror.
_TABLE: tuple[tuple[_Row, ...], ...] = (
    (
        ("operation-removed", B, B, "the operation was removed"),
        ("operation-added", S, S, "the operation was added"),
    ),
    (("base-path-changed", B, B, "the base path changed"),),
    (
        ("deprecated", S, S, "it was marked deprecated"),
        ("undeprecated", S, S, "it is no longer deprecated"),
    ),
    (
        ("success-status-removed", B, B, "a success status was removed"),
        ("success-status-added", S, S, "a success status was added"),
    ),
    (("success-status-changed", B, B, "the success status changed"),),
    (
        ("error-status-removed", S, S, "an error status is no longer documented"),
        ("error-status-added", S, S, "an error status was documented"),
    ),
    (
        ("status-narrowed", B, S, "a range of statuses became a single one"),
        ("status-widened", S, D, "a status became a range"),
    ),
    (
        ("authentication-required", B, S, "authentication is now required"),
        ("authentication-waived", S, B, "authentication is no longer required"),
    ),
    (
        ("security-alternative-removed", B, S, "a way to authenticate was removed"),
        ("security-alternative-added", S, B, "a way to authenticate was added"),
    ),
    (
        ("security-scope-added", B, S, "a further scope is required"),
        ("security-scope-removed", S, B, "a scope is no longer required"),
    ),
    (("security-scheme-changed", B, B, "the way to authenticate changed"),),
    *_members("parameter"),
    *_members("header"),
    (("parameter-moved", B, B, "the parameter changed its location"),),
    (("serialisation-changed", B, B, "the value is written differently"),),
    (
        ("allowance-removed", B, S, "a spelling of the value is no longer allowed"),
        ("allowance-added", S, D, "a further spelling of the value is allowed"),
    ),
    (
        ("body-became-required", B, S, "the body became required"),
        ("body-became-optional", S, B, "the body became optional"),
    ),
    (
        ("body-removed", B, B, "the body was removed"),
        ("body-added", S, S, "a body was added"),
    ),
    (
        ("required-body-removed", B, B, "a required body was removed"),
        ("required-body-added", B, S, "a required body was added"),
    ),
    (
        ("body-wrapped", B, B, "the body was wrapped in an envelope"),
        ("body-unwrapped", B, B, "the body was taken out of its envelope"),
    ),
    (
        ("media-type-removed", B, B, "a media type was removed"),
        ("media-type-added", S, S, "a media type was added"),
    ),
    (
        ("media-type-narrowed", B, S, "a range of media types became narrower"),
        ("media-type-widened", S, D, "a media type became a range"),
    ),
    (("media-type-changed", B, D, "a media type gave way to a related one"),),
    *_members("property"),
    (
        ("required-property-forbidden", B, B, "a required property left a closed object"),
        ("required-property-admitted", B, D, "a required property joined a closed object"),
    ),
    (
        ("optional-property-forbidden", B, D, "an optional property left a closed object"),
        ("optional-property-admitted", S, D, "an optional property joined a closed object"),
    ),
    (("closed-property-renamed", B, B, "a property of a closed object was renamed"),),
    (
        ("required-property-hidden", D, B, "a required property is no longer sent this way"),
        ("required-property-revealed", B, D, "a required property is now sent this way too"),
    ),
    (
        ("optional-property-hidden", D, D, "an optional property is no longer sent this way"),
        ("optional-property-revealed", S, S, "an optional property is now sent this way too"),
    ),
    (
        ("hidden-property-removed", S, S, "a property that is never sent this way was removed"),
        ("hidden-property-added", S, S, "a property that is never sent this way was added"),
    ),
    (
        ("type-narrowed", B, S, "the type narrowed"),
        ("type-widened", S, B, "the type widened"),
    ),
    (("type-changed", B, B, "the type changed"),),
    (
        ("null-refused", B, S, "it may no longer be null"),
        ("null-allowed", S, B, "it may now be null"),
    ),
    (
        ("enum-value-removed", B, S, "enum values were removed"),
        ("enum-value-added", S, D, "enum values were added"),
    ),
    (
        ("enum-added", B, S, "it became an enum"),
        ("enum-removed", S, D, "it is no longer an enum"),
    ),
    (("enum-replaced", B, B, "none of the values is left"),),
    (("range-replaced", B, B, "the new range shares no value with the old one"),),
    (
        ("known-value-removed", D, S, "values left x-extensible-enum"),
        ("known-value-added", S, S, "values joined x-extensible-enum"),
    ),
    (
        ("default-removed", D, S, "the default was removed"),
        ("default-added", S, S, "a default was stated"),
    ),
    (("default-changed", D, S, "the default changed"),),
    (
        ("branch-removed", B, S, "a branch of the union was removed"),
        ("branch-added", S, B, "a branch was added to the union"),
    ),
    (("branch-replaced", B, B, "a branch of the union was replaced"),),
    (("discriminator-changed", B, B, "the discriminator changed"),),
    (
        ("discriminator-added", D, S, "a discriminator now selects the branch"),
        ("discriminator-removed", D, D, "a discriminator no longer selects the branch"),
    ),
    (
        ("overlap-refused", B, S, "oneOf may now refuse a value for matching two branches"),
        ("overlap-allowed", S, D, "a value that oneOf refused for matching twice may now pass"),
    ),
    (("undecidable", D, D, "something changed whose effect cannot be decided"),),
    *_constraint("format", "the format", loosened=B),
    *_constraint("minimum", "the minimum"),
    *_constraint("maximum", "the maximum"),
    *_constraint("multiple-of", "multipleOf"),
    *_constraint("min-length", "minLength"),
    *_constraint("max-length", "maxLength"),
    *_constraint("pattern", "the pattern"),
    *_constraint("min-items", "minItems"),
    *_constraint("max-items", "maxItems"),
    *_constraint("unique-items", "uniqueItems"),
    *_constraint("contains", "contains"),
    *_constraint("min-properties", "minProperties"),
    *_constraint("max-properties", "maxProperties"),
    *_constraint("additional-properties", "additionalProperties"),
    *_constraint("pattern-properties", "patternProperties"),
    *_constraint("property-names", "propertyNames"),
    *_constraint("dependent-required", "dependentRequired"),
    *_constraint("condition", "a condition"),
)

RULES: Mapping[str, Rule] = {
    row[0]: Rule(*row, mirror=mirror[0])
    for rows in _TABLE
    for row, mirror in zip(rows, reversed(rows), strict=True)
}

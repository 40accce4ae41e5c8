"""Every pair that suits a field, from what the field can hold."""

from collections.abc import Sequence
from typing import NamedTuple

from ...domains.declarations import Declaration, declarations, declare_code, one_of
from ...domains.templates import Template, Values
from ...randomness import RandomSource
from .list_pairs import among_items, count_pairs, list_of, list_or_joined
from .number_pairs import number_pairs
from .pairs import Pair
from .string_pairs import code_half, code_pairs, enum_pairs, format_pairs, length_pairs, roomy_text
from .type_pairs import null_or_other, one_or_many, type_pairs


class FieldPairs(NamedTuple):
    of_type: Sequence[Pair]  # they differ in type, or in how they say that there is no value
    of_value: Sequence[Pair]
    by_any_of: Sequence[Pair]


def field_pairs(template: Template, rng: RandomSource) -> FieldPairs:
    values = template.values
    assert values is not None
    # A null or a number in an enum breaks two keywords, and readers could name either fault.
    if len(values.enum) > 2 and not template.many:
        return FieldPairs((), list(enum_pairs(values.enum, rng)), ())
    usual = _usual_declaration(template, values, rng)
    distinct = list(dict.fromkeys(usual.sample(rng) for _ in range(6)))
    of_value = _value_pairs(values, usual, rng)
    of_type = [] if values.enum else list(type_pairs(usual, rng))
    neutral = tuple(distinct[:2])
    if template.many:
        if values.type != "string":
            of_type.append(null_or_other(usual.schema, neutral))
        whole = list_of(usual.schema)
        return FieldPairs(
            [null_or_other(whole, (distinct[:2],)), list_or_joined(usual.schema, distinct)],
            [
                *(among_items(pair, rng) for pair in (*of_value, *of_type) if pair.neutral),
                *count_pairs(usual.schema, usual.schema.get("enum", distinct), rng),
            ],
            [null_or_other(whole, (distinct[:2],), by_any_of=True)],
        )
    if values.samples and values.type == "string":
        of_type.append(one_or_many(usual, rng))  # a user's plain string offers little else
    of_type.append(null_or_other(usual.schema, neutral))
    return FieldPairs(of_type, of_value, [null_or_other(usual.schema, neutral, by_any_of=True)])


def _usual_declaration(template: Template, values: Values, rng: RandomSource) -> Declaration:
    """A declaration with no length that would have to be counted."""
    if values.texts:
        return Declaration(roomy_text(values.texts, rng), one_of(values.texts))
    if values.code:
        return Declaration(code_half(values.code, rng).schema, declare_code(values.code).sample)
    return rng.choice(declarations(template))


def _value_pairs(values: Values, usual: Declaration, rng: RandomSource) -> list[Pair]:
    if values.enum:
        return list(enum_pairs(values.enum, rng))
    if values.code:
        return list(code_pairs(values.code, rng))
    if values.format:
        return list(format_pairs(values, usual.sample, rng))
    if values.texts:
        return list(length_pairs(values.texts, rng))
    if values.type in ("integer", "number"):
        return list(number_pairs(values, rng))
    if values.type == "string" and "pattern" not in values.keywords:
        words = (*values.samples, *values.samples, *values.samples)
        return list(length_pairs((*values.samples, " ".join(words[:4])), rng))
    return []

"""Cross-field rules: CEL conditions on a body that its schema cannot express."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from ..model import Json
from ..paths import ITEMS, FieldPath, parse_path
from .validation import Violation

if TYPE_CHECKING:
    from cel import Context, Program

RULES_KEY = "x-rules"


def broken_rules(rules: Iterable[Mapping[str, str]], body: Json) -> tuple[Violation, ...]:
    """Evaluate `{field, rule}` entries on a schema-valid body.

    In a rule, `self` is the object that holds `field`. With `[]` in `field`, the rule is
    evaluated for each item. `sum` adds up a list.
    """
    context = _context()
    broken = []
    for rule in rules:
        *parents, name = parse_path(rule["field"])
        for path, holder in _holders(body, tuple(parents), ()):
            context.add_variable("self", holder)
            if not _compile(rule["rule"]).execute(context):
                description = f"It breaks the rule {rule['rule']}."
                broken.append(Violation((*path, name), "cross_field_constraint", description))
    return tuple(broken)


def evaluate(expression: str, holder: Json) -> Json:
    """The value of a rule, or of a part of one, for the object that `self` stands for."""
    context = _context()
    context.add_variable("self", holder)
    return _compile(expression).execute(context)


def _context() -> "Context":
    import cel  # slow to import, and only one task needs it

    return cel.Context(functions={"sum": sum})


def rule_targets(rules: Iterable[Mapping[str, str]], body: Json) -> Iterator[FieldPath]:
    """Every place in the body at which one of the rules could be reported."""
    for rule in rules:
        *parents, name = parse_path(rule["field"])
        for path, _ in _holders(body, tuple(parents), ()):
            yield (*path, name)


@lru_cache(maxsize=4096)
def _compile(source: str) -> "Program":
    import cel

    return cel.compile(source)


def _holders(value: Json, route: FieldPath, path: FieldPath) -> Iterator[tuple[FieldPath, Json]]:
    if not route:
        yield path, value
    elif route[0] == ITEMS:
        for index, item in enumerate(value):
            yield from _holders(item, route[1:], (*path, index))
    elif route[0] in value:
        yield from _holders(value[route[0]], route[1:], (*path, route[0]))

"""A domain's form, made ready to draw from: its patterns, with names in the house style."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ....contracts.model import Schema
from ...domains.attempts import UnsupportedError
from ...domains.domain_files import RuleEntry
from ...domains.templates import Material
from .blocks import Block, judged_blocks
from .kinds import Extra, Pattern, Setting, fixed_extra
from .selectors import SELECTORS, Selector


class Rule(NamedTuple):
    pattern: Pattern
    blocks: tuple[Block, ...]
    names: tuple[str, ...]  # the field to report, and then the others
    properties: Mapping[str, Schema]
    # The pattern's, with the names filled in.
    condition: str
    wording: str


class Table(NamedTuple):
    name: str
    title: str
    rules: tuple[Rule, ...]  # the first gives the column that is added up
    total: str
    extra: Extra  # of the total


class Form(NamedTuple):
    service: str
    path: str
    rules: tuple[Rule, ...]
    tables: tuple[Table, ...]
    selectors: tuple[Selector, ...]


@lru_cache(maxsize=128)
def prepare_form(material: Material, time_zones: bool) -> Form:
    form, spell = material.form, material.spell
    if form is None:
        raise UnsupportedError("OpenAPI has no way to state business rules")

    def prepare(entries: Sequence[RuleEntry], in_table: bool) -> tuple[Rule, ...]:
        return tuple(_rule(entry, Setting(in_table, time_zones), spell) for entry in entries)

    rules = prepare(form.rules, in_table=False)
    tables = tuple(
        Table(
            spell(name),
            table.title,
            prepare(table.rules, in_table=True),
            spell(table.total),
            fixed_extra(table.rules[0]),
        )
        for name, table in form.tables.items()
    )
    every_rule = (*rules, *(rule for table in tables for rule in table.rules))
    taken = {name for rule in every_rule for name in rule.names}
    selectors = (Selector(spell(name), keys) for name, keys in SELECTORS)
    free = tuple(selector for selector in selectors if selector.name not in taken)
    return Form(form.service, f"/{form.plural}", rules, tables, free)


def _rule(entry: RuleEntry, setting: Setting, spell: Callable[[str], str]) -> Rule:
    pattern, blocks = judged_blocks(entry, setting)
    names = tuple(map(spell, (entry.field, *entry.others)))
    properties = dict(zip(names, pattern.schemas, strict=True))
    condition, wording = pattern.condition.format(*names), pattern.wording.format(*names)
    return Rule(pattern, blocks, names, properties, condition, wording)

"""Put a request body together from a form's rules, and cross some of its checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ....contracts.model import Json, Schema
from ....contracts.schema.rules import RULES_KEY
from ...core.phase import encode_scene
from ...domains.domain_files import domains
from ...domains.templates import Material
from ...randomness import RandomSource
from ..scenario import Finding, Puzzle, fault_count, make_puzzle
from .blocks import Block, Outcome, judge, judged_blocks
from .forms import Form, Rule, Table, prepare_form
from .kinds import INTEGER, TERM, Setting
from .selectors import Selector
from .text import with_lookup, with_term

_TOTAL = "self.{0} == sum(self.{1}.map(row, row.{2}))"
_TOTAL_WORDING = "Adds up {2} over {1}, as written"


@dataclass(frozen=True, slots=True)
class Level:
    faults: int
    rules: int  # at the top of the body
    tables: int = 0
    row_rules: int = 0
    rows: int = 0
    # A lookup has at least so many pairs of keys. With one, the lower cap is always the broken one.
    key_pairs: int = 2
    time_zones: bool = False

    @property
    def checks(self) -> int:
        """The places at which a rule can be reported. A table adds its total."""
        return self.rules + self.tables * (self.row_rules * self.rows + 1)


LEVELS = (
    Level(1, rules=2, key_pairs=1),
    Level(3, rules=6, tables=1, row_rules=2, rows=2),
    Level(7, rules=15, tables=2, row_rules=3, rows=3),
    Level(9, rules=16, tables=2, row_rules=4, rows=4, time_zones=True),
    Level(11, rules=18, tables=2, row_rules=4, rows=5, time_zones=True),
)


def generate(
    material: Material,
    difficulty: int,
    rng: RandomSource,
    briefing: str,
    faults: int | None = None,
) -> Puzzle:
    level = LEVELS[difficulty - 1]
    faults = fault_count(faults, level.faults)
    form = prepare_form(material, level.time_zones)
    crossed = rng.shuffled([index < faults for index in range(level.checks)])
    return _Composer(form, level, rng, iter(crossed)).puzzle(briefing)


def warm_up() -> None:
    """Judge the blocks of every built-in domain."""
    for domain in (*domains("train"), *domains("eval")):
        for entry in domain.form.rules:
            judged_blocks(entry, Setting(in_table=False, time_zones=False))
        for table in domain.form.tables.values():
            for entry in table.rules:
                judged_blocks(entry, Setting(in_table=True, time_zones=False))


@dataclass(slots=True)
class _Objects:
    """The body alone or the rows of a table, and the schema that they share."""

    field_prefix: str  # in a rule
    path_prefixes: Sequence[str]  # in a report, for each object
    values: Sequence[dict[str, Json]]
    selectors: list[Selector]  # those that no rule has taken
    properties: dict[str, Schema] = field(default_factory=dict)
    optional: set[str] = field(default_factory=set)

    def schema(self) -> Schema:
        required = [name for name in self.properties if name not in self.optional]
        return {"type": "object", "required": required, "properties": self.properties}


class _Composer:
    def __init__(
        self, form: Form, level: Level, rng: RandomSource, crossed: Iterator[bool]
    ) -> None:
        self._form, self._level, self._rng, self._crossed = form, level, rng, crossed
        self._body = _Objects("", [""], [{}], list(form.selectors))
        self._components: dict[str, Schema] = {}
        self._rules: list[dict[str, str]] = []
        self._paths: list[str] = []
        self._findings: list[Finding] = []

    def puzzle(self, briefing: str) -> Puzzle:
        form, level, rng = self._form, self._level, self._rng
        for rule in rng.sample(form.rules, level.rules):
            self._add_rule(self._body, rule)
        for table in rng.sample(form.tables, level.tables):
            self._add_table(table)
        if not level.tables and len(self._body.selectors) == len(form.selectors):
            # Two short rules alone make too few contracts, so the body gets a field that none uses.
            name, keys = rng.choice(form.selectors)
            self._body.properties[name] = {"type": "string", "enum": keys[:2]}
            self._body.values[0][name] = rng.choice(keys[:2])

        payload = self._body.values[0]
        scene = encode_scene(task_description=briefing, api_spec=self._document(), payload=payload)
        # With so few rules, a hint is filled up with the fields that they compare against.
        candidates = self._paths if level.tables else list(self._body.properties)
        return make_puzzle(scene, self._findings, candidates, rng)

    def _add_rule(self, objects: _Objects, rule: Rule) -> None:
        name, rows = rule.names[0], len(objects.values)
        looks_up = rule.pattern.needs_selector or rows > 1
        # Any blocks beyond the objects' own only lengthen the lookup.
        count = max(rows, self._level.key_pairs) if looks_up else 1
        blocks = self._rng.sample(rule.blocks, count)
        objects.properties.update(rule.properties)
        for values, block in zip(objects.values, blocks, strict=False):
            values.update(zip(rule.names, block.values, strict=True))
            if values[name] is None:
                del values[name]
        if rule.pattern.optional:
            objects.optional.add(name)

        pairs = [self._applied_first(block) for block in blocks[:rows]]
        if looks_up:
            pairs += [(block.matched, block.crossed) for block in blocks[rows:]]
            condition, wording = self._add_lookup(objects, rule, pairs)
        else:
            condition, wording = with_term(rule, pairs[0][0].term)
        self._show(objects.field_prefix + name, condition, wording)
        for prefix, (applied, _) in zip(objects.path_prefixes, pairs, strict=False):
            self._record(prefix + name, condition, applied)

    def _applied_first(self, block: Block) -> tuple[Outcome, Outcome]:
        if next(self._crossed):
            return block.crossed, block.matched
        return block.matched, block.crossed

    def _add_lookup(
        self, objects: _Objects, rule: Rule, pairs: Sequence[tuple[Outcome, Outcome]]
    ) -> tuple[str, str]:
        """List both terms of each pair, and give each object the key of its pair's first."""
        terms = [outcome.term for pair in pairs for outcome in pair]
        name, every_key = objects.selectors.pop(self._rng.below(len(objects.selectors)))
        keys = every_key[: len(terms)]
        dealt = self._rng.shuffled(keys)
        objects.properties[name] = {"type": "string", "enum": keys}
        for values, key in zip(objects.values, dealt[::2], strict=False):
            values[name] = key
        # In the selector's own order, since the order of dealing would show which keys apply.
        listed = dict.fromkeys(keys)
        listed.update(zip(dealt, terms, strict=True))
        return with_lookup(rule, name, listed)

    def _add_table(self, table: Table) -> None:
        level, body = self._level, self._body
        rows = _Objects(
            f"{table.name}[].",
            [f"{table.name}[{index}]." for index in range(level.rows)],
            [{} for _ in range(level.rows)],
            list(self._form.selectors),
        )
        for rule in (table.rules[0], *self._rng.sample(table.rules[1:], level.row_rules - 1)):
            self._add_rule(rows, rule)
        self._components[table.title] = rows.schema()
        items = {"$ref": f"#/components/schemas/{table.title}"}
        body.properties[table.name] = {"type": "array", "items": items}
        body.values[0][table.name] = rows.values
        self._add_total(table, rows.values)

    def _add_total(self, table: Table, rows: Sequence[dict[str, Json]]) -> None:
        """A total depends on the rows, so it is judged afresh."""
        column, extra = table.rules[0].names[0], table.extra
        amounts = [row[column] for row in rows]
        keeping, breaking = self._rng.sample(extra.sizes, 2)
        total = sum(amounts) + extra.sign * keeping
        self._body.properties[table.total] = INTEGER
        self._body.values[0][table.total] = total

        size = breaking if next(self._crossed) else keeping
        outcome = judge(_TOTAL + extra.condition, size, (total, [{"c": n} for n in amounts]))
        names = (table.total, table.name, column)
        condition, wording = (
            text.format(*names).replace(TERM, str(size))
            for text in (_TOTAL + extra.condition, f"{_TOTAL_WORDING}, {extra.wording}.")
        )
        self._show(table.total, condition, wording)
        self._record(table.total, condition, outcome)

    def _record(self, path: str, condition: str, outcome: Outcome) -> None:
        self._paths.append(path)
        if violation := outcome.violation:
            description = violation.description.replace(outcome.plain_rule, condition)
            self._findings.append(Finding(path, violation.violation_type, description))

    def _show(self, field_path: str, condition: str, wording: str) -> None:
        self._rules.append({"field": field_path, "rule": condition, "description": wording})

    def _document(self) -> dict[str, Json]:
        content = {"application/json": {"schema": {**self._body.schema(), RULES_KEY: self._rules}}}
        operation = {
            "requestBody": {"required": True, "content": content},
            "responses": {"201": {"description": "Created"}},
        }
        version = f"{self._rng.randint(1, 6)}.{self._rng.below(13)}.0"
        document = {
            "openapi": "3.1.0",
            "info": {"title": self._form.service, "version": version},
            "paths": {self._form.path: {"post": operation}},
        }
        if self._components:
            return {**document, "components": {"schemas": self._components}}
        return document

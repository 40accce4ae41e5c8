"""The task that holds a schema-valid request against its business rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...contracts.documents import payload_violations
from ...contracts.model import Json, Schema
from ...contracts.paths import format_path
from ...contracts.rules import RULES_KEY, rule_targets
from .. import briefings
from ..detection import Finding, Puzzle
from ..dice import Dice
from ..material.attempts import UnsupportedError, first_fit, require
from ..material.domain_files import FormEntry, RuleEntry, TableEntry
from ..material.drafts import Draft
from ..material.scalars import one_of
from ..material.templates import Material, Scalar, Template
from ..material.writing import OperationDraft, draw_version, write_document
from ..phase import encode_scene
from .business_rules import RULE_KINDS, Request, Rule, miscount, slip
from .puzzles import make_puzzle


@dataclass(frozen=True, slots=True)
class Level:
    planted: int
    rules: int  # at the top of the body
    tables: int = 0
    row_rules: int = 0
    rows: int = 0
    time_zones: bool = False

    @property
    def checks(self) -> int:
        """The places at which a rule can be reported. A table adds its total and its count."""
        return self.rules + self.tables * (self.row_rules * self.rows + 2)


LEVELS = (
    Level(1, rules=2),
    Level(3, rules=5, tables=1, row_rules=2, rows=2),
    Level(7, rules=12, tables=2, row_rules=3, rows=3),
    Level(9, rules=14, tables=2, row_rules=4, rows=3, time_zones=True),
    Level(11, rules=18, tables=2, row_rules=4, rows=5, time_zones=True),
)


def generate(material: Material, difficulty: int, rng: Dice) -> Puzzle:
    if (form := material.form) is None:
        raise UnsupportedError("OpenAPI has no way to state business rules")
    return first_fit(lambda: _Form(material, LEVELS[difficulty - 1], rng).puzzle(form))


class _Form:
    """One draw. Which checks fail is settled blindly, before any rule is chosen."""

    def __init__(self, material: Material, level: Level, rng: Dice) -> None:
        self._spell, self._level, self._rng = material.spell, level, rng
        failing = rng.sample(range(level.checks), level.planted)
        self._fails: Iterator[bool] = (check in failing for check in range(level.checks))
        self._members: list[Draft] = []
        self._payload: dict[str, Json] = {}
        self._shown: list[dict[str, str]] = []

    def puzzle(self, form: FormEntry) -> Puzzle:
        level, rng = self._level, self._rng
        rules = self._build(rng.sample(form.rules, level.rules), prefix="")
        self._members += _drafts(rules)
        self._payload.update(self._values(rules))
        for name in rng.sample(list(form.tables), level.tables):
            self._add_table(self._spell(name), form.tables[name])

        rng.shuffle(self._shown)
        body = Draft(Template(""), "", {RULES_KEY: self._shown}, children=self._members)
        operation = OperationDraft("POST", f"/{form.plural}", "201", request=body)
        document = write_document(form.service, draw_version(rng), [operation])

        violations = payload_violations(document, self._payload)
        kinds = [violation.violation_type for violation in violations]
        require(kinds == ["cross_field_constraint"] * level.planted, "its rules get in a tangle")
        scene = encode_scene(
            task_description=briefings.CROSS_FIELD, api_spec=document, payload=self._payload
        )
        findings = [
            Finding(format_path(v.path), v.violation_type, v.description) for v in violations
        ]
        targets = rule_targets(self._shown, self._payload)
        # With so few rules, a hint is filled up with the fields that they compare against.
        return make_puzzle(
            scene,
            findings,
            targets if level.tables else [member.name for member in self._members],
            rng,
        )

    def _build(self, entries: Sequence[RuleEntry], prefix: str) -> list[Rule]:
        rules = []
        for entry in entries:
            others = tuple(map(self._spell, entry.others))
            request = Request(entry, self._spell(entry.field), others, self._level.time_zones)
            rules.append(rule := RULE_KINDS[entry.kind](request, self._rng))
            self._show(prefix + rule.field, rule.condition, rule.wording)
        return rules

    def _show(self, field: str, condition: str, wording: str) -> None:
        self._shown.append({"field": field, "rule": condition, "description": wording})

    def _values(self, rules: Sequence[Rule]) -> dict[str, Json]:
        values: dict[str, Json] = {}
        for rule in rules:
            values.update(rule.values(self._rng, next(self._fails)))
        return values

    def _add_table(self, name: str, table: TableEntry) -> None:
        rng = self._rng
        entries = [table.rules[0], *rng.sample(table.rules[1:], self._level.row_rules - 1)]
        rules = self._build(entries, prefix=f"{name}[].")
        rows = [self._values(rules) for _ in range(self._level.rows)]
        amount, total, count = rules[0].field, self._spell(table.total), self._spell(table.count)
        # The total is over the amounts as written, so that a wrong row is one fault and not two.
        true_total = sum(row[amount] for row in rows)
        self._payload[name] = rows
        self._payload[count] = miscount(len(rows), rng) if next(self._fails) else len(rows)
        self._payload[total] = slip(true_total, rng) if next(self._fails) else true_total

        self._show(count, f"self.{count} == size(self.{name})", f"Counts {name}.")
        addition = f"self.{total} == sum(self.{name}.map(row, row.{amount}))"
        self._show(total, addition, f"Adds up {amount} over {name}, as written.")
        children = _drafts(rules)
        self._members += [
            Draft(Template(name), name, {}, None, children, {}, required=True, title=table.title),
            *(_draft(field, {"type": "integer"}, required=True) for field in (count, total)),
        ]


def _drafts(rules: Sequence[Rule]) -> list[Draft]:
    return [
        _draft(name, schema, required=not (rule.optional and name == rule.field))
        for rule in rules
        for name, schema in rule.schemas.items()
    ]


def _draft(name: str, schema: Schema, *, required: bool) -> Draft:
    return Draft(Template(name), name, schema, Scalar(schema, one_of(())), required=required)

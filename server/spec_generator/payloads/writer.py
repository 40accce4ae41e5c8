"""Write a body's schema together with a payload that fits it, and list the pairs in them.

Nothing here knows which pairs will be crossed. Schemas are joined as JSON text, which is several
times faster than building them. Names need no escaping: templates have plain ones only.
"""

from collections.abc import Iterable
from math import floor

from ....contracts.model import Json
from ....contracts.paths import FieldPath
from ...domains.bodies import Body
from ...domains.templates import Template
from ...randomness import RandomSource
from .candidates import ABSENT, Candidate, NameCandidate, Row, ValueCandidate
from .cases import Case, cases_of
from .levels import Level, Style

# Every object of the payload that answers to one schema, with its path.
_Rows = list[tuple[Row, FieldPath]]

_ANY_OF_SHARE = 0.08
_ALL_OF_SHARE = 0.5
_TWO_ROWS_SHARE = 0.7
_CLOSED_SHARE = 0.35
_UNDECLARED_SHARE = 0.6  # of open objects, in a task that has extra fields
_FIELDS_FOR_A_REQUIRED_PAIR = 10
_COMPONENTS = "#/components/schemas/"


class Writer:
    def __init__(self, level: Level, style: Style, spare_fields: int, rng: RandomSource) -> None:
        self.candidates: list[Candidate] = []
        self._level, self._style, self._rng = level, style, rng
        self._random = rng.random
        self._spare_fields = spare_fields  # a pair of two declared names takes one more field
        # Of a pair of declared names, the present one is required unless the pair is crossed.
        # Other fields are required as often, so that this says nothing about a present field.
        self._required_share = 1 - level.faults / level.fewest_pairs
        self._components: dict[str, str] = {}
        self._paired_names: list[tuple[Row, str]] = []  # the only fields that can be absent

    def write(self, body: Body) -> tuple[str, Json]:
        """The schema, and the payload. Call `drop_absent_fields` before the payload is used."""
        top: Row = {}
        return self._part(body, "", [(top, ())]), top[""]

    def components(self) -> str:
        return _members(self._components.items())

    def drop_absent_fields(self) -> None:
        """They kept their places until now, so that crossing a pair cannot disturb the order."""
        for row, name in self._paired_names:
            if row.get(name) is ABSENT:
                del row[name]

    def _part(self, body: Body, name: str, parents: _Rows) -> str:
        """An object, a union or an array of either, put into each parent under `name`."""
        template = body.template
        rows: _Rows = []
        may_repeat = template.many and len(parents) == 1 and not self._level.small
        count = 2 if may_repeat and self._random() < _TWO_ROWS_SHARE else 1
        for parent, parent_path in parents:
            path = (*parent_path, name) if name else parent_path
            made: list[Row] = [{} for _ in range(count)]
            if template.many:
                parent[name] = made
                rows += [(row, (*path, index)) for index, row in enumerate(made)]
            else:
                parent[name] = made[0]
                rows.append((made[0], path))
        schema = self._union(body, rows) if template.tag else self._object(body, rows)
        if self._level.references:
            schema = _reference(self._add_component(template.title, schema))
        return f'{{"type":"array","items":{schema}}}' if template.many else schema

    def _union(self, body: Body, rows: _Rows) -> str:
        tag = body.template.tag
        branches = [member for member in body.members if isinstance(member, Body)]
        taken = self._rng.choice(branches)
        for row, _ in rows:
            row[tag] = taken.template.name
        titles = {
            branch.template.name: self._add_component(
                branch.template.title, self._object(branch, rows if branch is taken else [], tag)
            )
            for branch in branches
        }
        options = ",".join(map(_reference, titles.values()))
        mapping = _members((value, f'"{_COMPONENTS}{title}"') for value, title in titles.items())
        discriminator = f'{{"propertyName":"{tag}","mapping":{mapping}}}'
        return f'{{"oneOf":[{options}],"discriminator":{discriminator}}}'

    def _object(self, body: Body, rows: _Rows, tag: str = "") -> str:
        random, count, required_share = self._random, len(rows), self._required_share
        properties = {tag: f'{{"const":"{body.template.name}"}}'} if tag else {}
        required = {tag: True} if tag else {}
        own: list[ValueCandidate] = []
        row, path = rows[0] if rows else ({}, ())
        for member in body.members:
            if isinstance(member, Body):
                name = member.template.name
                properties[name] = self._part(member, name, rows)
                required[name] = random() < required_share
                continue
            name, case = member.name, self._draw_case(member, count > 1)
            properties[name] = case.schema
            required[name] = member.essential or random() < required_share
            if count > 1:
                for row, _ in rows:
                    row[name] = case.neutral[floor(random() * len(case.neutral))]
                row, path = rows[floor(random() * count)]
            elif not count:
                continue  # a branch of a union that the payload does not take
            row[name] = case.matched
            own.append(ValueCandidate(row, path, member, case))

        self._pair_required_names(own, required)
        closed = False
        if self._style.extra_fields and not tag and not self._level.small:
            closed = random() < _CLOSED_SHARE
            if closed:
                self._pair_declared_names(own, rows, properties, required)
            elif random() < _UNDECLARED_SHARE:
                self._add_undeclared_field(own, properties)
        self.candidates += own

        # A closed object cannot be split: each half would refuse the other's properties.
        may_split = self._level.composition and not closed and not tag and len(properties) > 3
        if may_split and random() < _ALL_OF_SHARE:
            members, middle = list(properties.items()), len(properties) // 2
            halves = (dict(members[:middle]), dict(members[middle:]))
            return f'{{"allOf":[{",".join(_object(half, required) for half in halves)}]}}'
        return _object(properties, required, closed=closed)

    def _draw_case(self, field: Template, in_rows: bool) -> Case:
        random, cases = self._random, cases_of(field)
        of_type, deck = cases.in_rows if in_rows else cases.alone
        if not field.essential:  # an essential field is seldom optional or null
            if self._level.composition and cases.by_any_of and random() < _ANY_OF_SHARE:
                deck = cases.by_any_of
            elif random() < self._style.type_share:
                deck = of_type
        return deck[floor(random() * len(deck))]

    def _take(self, own: list[ValueCandidate], count: int) -> list[ValueCandidate]:
        """Remove so many fields from the value pairs, or none, to make a pair of names of them."""
        free = [c for c in own if not c.field.essential]
        taken = self._rng.sample(free, count) if len(free) >= count else []
        for candidate in taken:
            own.remove(candidate)
        return taken

    def _pair_required_names(self, own: list[ValueCandidate], required: dict[str, bool]) -> None:
        """Of two declared fields, the schema requires one and the payload has one."""
        wanted = int(len(own) / _FIELDS_FOR_A_REQUIRED_PAIR + self._random())
        for _ in range(min(wanted, self._spare_fields)):
            if taken := self._take(own, 2):
                # The row is settled before the coin, or its values would tell how the coin fell.
                row, path = taken[0].row, taken[0].row_path
                expected, other = self._rng.shuffled([candidate.field.name for candidate in taken])
                required[expected], required[other] = True, False
                self.candidates.append(NameCandidate(row, path, expected, other, row[other], True))
                row[other] = ABSENT
                self._paired_names += (row, expected), (row, other)
                self._spare_fields -= 1

    def _pair_declared_names(
        self,
        own: list[ValueCandidate],
        rows: _Rows,
        properties: dict[str, str],
        required: dict[str, bool],
    ) -> None:
        """Of a field's two names, the closed schema declares one and the payload has one."""
        for candidate in self._take(own, 1):
            field, row, value = candidate.field, candidate.row, candidate.case.matched
            if not field.aka or field.aka in properties:
                own.append(candidate)
                return
            expected, other = self._rng.shuffled((field.name, field.aka))
            for any_row, _ in rows:
                del any_row[field.name]
            properties[expected], required[expected] = properties.pop(field.name), False
            row[expected] = value
            self._paired_names.append((row, expected))
            path = candidate.row_path
            self.candidates.append(NameCandidate(row, path, expected, other, value, False))

    def _add_undeclared_field(self, own: list[ValueCandidate], properties: dict[str, str]) -> None:
        """An open object allows it, so that being undeclared is not enough to be a fault."""
        if own:
            beside = self._rng.choice(own)
            if (name := beside.field.aka) and name not in properties:
                # A fresh draw: a copy of the field's own value would show whether that is crossed.
                beside.row[name] = self._draw_case(beside.field, False).matched

    def _add_component(self, title: str, schema: str) -> str:
        name, copies = title, 1
        while name in self._components:
            copies += 1
            name = f"{title}{copies}"
        self._components[name] = schema
        return name


def _object(properties: dict[str, str], required: dict[str, bool], *, closed: bool = False) -> str:
    names = '","'.join([name for name in properties if required[name]])
    head = f'"type":"object","required":["{names}"]' if names else '"type":"object"'
    tail = ',"additionalProperties":false' if closed else ""
    return f'{{{head},"properties":{_members(properties.items())}{tail}}}'


def _members(members: Iterable[tuple[str, str]]) -> str:
    return "{" + ",".join([f'"{name}":{value}' for name, value in members]) + "}"


def _reference(title: str) -> str:
    return f'{{"$ref":"{_COMPONENTS}{title}"}}'

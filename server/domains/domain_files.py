"""The format of the data files under `data/`, and their loading."""

import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

DATA_DIR = Path(__file__).with_name("data")

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
ServiceName = Annotated[str, Field(pattern=r"^[A-Z][A-Za-z0-9]+$")]
Split = Literal["train", "eval"]
Format = Literal["email", "uuid", "date", "date-time", "uri", "ipv4"]


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def _require_distinct(names: Iterable[str], where: str) -> None:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"{where} uses {', '.join(repeated)} more than once")


class FieldEntry(Entry):
    """One field. It has exactly one of the keys from `text` to `flag`."""

    aka: Name  # another name that a team might give it, used for renames
    about: Annotated[str, Field(pattern=r"^\S.*\.$")]  # its description, which fits both names
    text: Annotated[tuple[str, ...], Field(min_length=3)] | None = None
    enum: Annotated[tuple[str, ...], Field(min_length=4)] | None = None
    code: str | None = None  # a template: `#` a digit, `@` a capital, `%` a hex digit
    integer: tuple[int, int] | None = None
    number: tuple[float, float] | None = None
    format: Format | None = None
    flag: Literal[True] | None = None
    fixed: bool = False  # the range is a fact, like 0..100 per cent, so it is never varied
    step: int | None = None  # an integer comes in multiples of this
    many: bool = False  # an array of such values

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        kinds = (self.text, self.enum, self.code, self.integer, self.number, self.format, self.flag)
        if sum(kind is not None for kind in kinds) != 1:
            raise ValueError("give exactly one of text, enum, code, integer, number, format, flag")
        return self


Fields = dict[Name, FieldEntry]


class PartEntry(Entry):
    """A nested object, or with `many` an array of them."""

    title: ServiceName  # its name under `components/schemas`
    many: bool = False
    parts: tuple[Name, ...] = ()
    fields: Annotated[Fields, Field(min_length=4)]


class VariantEntry(Entry):
    """A discriminated union: `tag` names the property whose value selects the branch."""

    tag: Name
    branches: Annotated[dict[Name, Fields], Field(min_length=3)]


class ResourceEntry(Entry):
    plural: str  # in a path
    noun: str  # in a sentence
    nouns: str
    service: ServiceName
    actions: Annotated[tuple[str, ...], Field(min_length=2)]
    parts: tuple[Name, ...] = ()
    variants: tuple[Name, ...] = ()
    fields: Annotated[Fields, Field(min_length=14)]


class RuleEntry(Entry):
    """A business rule, with the fields that it needs. `field` is the one reported.

    Each scenario draws the rule's constant or operator, so choose fields for which several values
    are believable. Write money in whole cents, because CEL has no decimals. The field must:

    sum, difference, product: equal that result of the others, adjusted by a fixed amount.
    at_most: stay below the other by a margin.
    share: not exceed about `limit` per cent of the other.
    after: be at least, or at most, some time after the other. `ranges` is in days or minutes.
    short_list: be a list of at most some length.
    member: be the first, or the last, item of the other.
    differs: differ from the other, unless the rule is waived.
    needed_when: be present exactly when the other has the first of `values`, unless waived.
    capped_when: not exceed about `limit` when the other has the first of `values`.
    """

    kind: Literal[
        "after", "sum", "difference", "product", "at_most", "share",
        "short_list", "member", "differs", "needed_when", "capped_when",
    ]  # fmt: skip
    field: Name
    others: tuple[Name, ...] = ()
    ranges: tuple[tuple[int, int], ...] = ()
    values: tuple[str, ...] = ()
    format: Literal["date", "date-time"] | None = None
    code: str | None = None
    limit: int | None = None
    # What the constant in a sum, difference or product is for. Money has a default.
    extra: str | None = None

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        ranged = len(self.ranges) == len(self.others)
        single = len(self.others) == 1
        explained = self.extra or self.field.endswith("_cents")
        complete = {
            "after": single and self.format and ranged,
            "sum": ranged and explained and len(self.others) in (2, 3),
            "difference": ranged
            and explained
            and len(self.others) == 2
            and self.ranges[0][0] > self.ranges[1][1],
            "product": ranged and explained and len(self.others) == 2,
            "at_most": single and ranged and self.ranges[0][0] >= 4,
            "share": single and ranged and self.limit and self.ranges[0][0] >= 20,
            "short_list": not self.others and len(self.values) >= 6,
            "member": single and len(self.values) >= 6,
            "differs": single and len(self.values) >= 4,
            "needed_when": single and len(self.values) >= 3 and self.code,
            "capped_when": single and len(self.values) >= 3 and ranged and self.limit,
        }
        if not complete[self.kind]:
            raise ValueError(f"the {self.kind} rule for {self.field} lacks something that it needs")
        return self


def _rule_fields(rules: Iterable[RuleEntry]) -> list[str]:
    return [name for rule in rules for name in (rule.field, *rule.others)]


class TableEntry(Entry):
    """An array of rows. Its first rule's field adds up to `total`."""

    title: ServiceName
    total: Name
    rules: Annotated[tuple[RuleEntry, ...], Field(min_length=4)]

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if self.rules[0].kind not in ("sum", "difference", "product"):
            raise ValueError("a table's first rule must be a sum, difference or product")
        if any(rule.kind == "member" for rule in self.rules):
            raise ValueError("a member rule has no constant that could differ from row to row")
        _require_distinct(_rule_fields(self.rules), self.title)
        return self


class FormEntry(Entry):
    """A request that is rich in business rules. No two rules share a field."""

    name: Name
    plural: str
    service: ServiceName
    rules: Annotated[tuple[RuleEntry, ...], Field(min_length=18)]
    tables: Annotated[dict[Name, TableEntry], Field(min_length=2)]

    @model_validator(mode="after")
    def _rules_are_independent(self) -> Self:
        tables = [n for name, table in self.tables.items() for n in (name, table.total)]
        _require_distinct(_rule_fields(self.rules) + tables, self.name)
        return self


def field_names(fields: Fields) -> list[str]:
    return [spelling for name, entry in fields.items() for spelling in (name, entry.aka)]


class Catalogue(Entry):
    """Resources and the pieces that they nest."""

    resources: dict[Name, ResourceEntry]
    parts: dict[Name, PartEntry]
    variants: dict[Name, VariantEntry]

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        holders: dict[str, ResourceEntry | PartEntry] = {**self.parts, **self.resources}
        for name, holder in holders.items():
            variants = holder.variants if isinstance(holder, ResourceEntry) else ()
            unknown = [part for part in holder.parts if part not in self.parts]
            unknown += [variant for variant in variants if variant not in self.variants]
            if unknown:
                raise ValueError(f"{name} nests {', '.join(unknown)}, which the file lacks")
            _require_distinct([*field_names(holder.fields), *holder.parts, *variants], name)
        for name, variant in self.variants.items():
            for fields in variant.branches.values():
                _require_distinct([variant.tag, *field_names(fields)], name)
        return self


class ConsumerEntry(Entry):
    about: str
    reads: tuple[Name, ...]  # the resources that it only fetches
    writes: tuple[Name, ...]  # those that it also creates or updates


class Domain(Catalogue):
    title: str
    split: Split
    host: Annotated[str, Field(pattern=r"^[a-z-]+\.example$")]
    consumers: Annotated[dict[ServiceName, ConsumerEntry], Field(min_length=24)]
    form: FormEntry

    @model_validator(mode="after")
    def _consumers_name_resources(self) -> Self:
        for name, consumer in self.consumers.items():
            if unknown := {*consumer.reads, *consumer.writes} - self.resources.keys():
                raise ValueError(f"{name} uses {', '.join(sorted(unknown))}, which the file lacks")
        return self


class Common(Entry):
    """What any business's APIs have."""

    request_fields: Fields
    response_fields: Fields
    query_parameters: Fields
    response_headers: dict[str, FieldEntry]
    # Consumers of any resource. `{noun}` and `{nouns}` in a description stand for it.
    readers: Annotated[dict[ServiceName, str], Field(min_length=30)]
    writers: Annotated[dict[ServiceName, str], Field(min_length=36)]


def read_domain(path: Path) -> Domain:
    return Domain.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))


@cache
def domains(split: Split) -> tuple[Domain, ...]:
    return tuple(domain for domain in _all_domains() if domain.split == split)


@cache
def _all_domains() -> tuple[Domain, ...]:
    return tuple(read_domain(path) for path in sorted((DATA_DIR / "businesses").glob("*.toml")))


@cache
def common() -> Common:
    return Common.model_validate(tomllib.loads((DATA_DIR / "common.toml").read_text("utf-8")))


@cache
def auth() -> Catalogue:
    return Catalogue.model_validate(tomllib.loads((DATA_DIR / "auth.toml").read_text("utf-8")))

"""Edits to one field. An edit knows neither its side nor whether it breaks anything."""

from collections.abc import Callable
from dataclasses import dataclass
from math import floor

from msgspec.structs import replace

from ....contracts.model import Json, Schema
from ....contracts.paths import ITEMS
from ...randomness import RandomSource
from .layout import UNDECLARED, Field, FieldSite, union_schema

# What two versions have at a site. Where one is narrower than the other, it is the first.
Pair = tuple[tuple[Field, ...], tuple[Field, ...]]
Apply = Callable[[Field, FieldSite, RandomSource], Pair]
Schemas = Callable[[Schema], tuple[Schema, Schema]]
Fits = Callable[[FieldSite], object]

_DESCRIBED_SHARE = 0.08
# With this share, a mirrored edit starts as often from none, one or two wide ways.
_UNIFORM_SHARE = 1 / 3
_LONGEST_LIMIT = 1000
_PLAIN_TEXT: Schema = {"type": "string"}
_WIDTHS = {"type": "integer", "format": "int32"}, {"type": "integer", "format": "int64"}
_NO_NOTES: Schema = {}


@dataclass(frozen=True, slots=True, eq=False)
class Edit:
    name: str
    fits: Fits
    apply: Apply
    # The keywords that bear on what the engine says about it, beside `type` and a union's.
    keywords: tuple[str, ...] = ()
    # It adds or removes a name. Two such edits in one object could be read as one rename.
    changes_names: bool = False
    scarce: bool = True  # few fields fit it


def declare(site: FieldSite, rng: RandomSource, mirrored: bool) -> Field:
    """A field that is as likely to be optional, nullable or of a wide type as not.

    Suppose that one version is seen alone. A field that is wide in all three ways cannot have been
    narrowed into that state, so it would be suspect, as would one that is narrow in all. Therefore
    every field without a `mirrored` edit is declared in one of those two states.
    """
    random, template, schema = rng.random, site.template, site.declaration.schema
    optional = nullable = wide_type = random() < 0.5
    if mirrored and random() > _UNIFORM_SHARE:
        nullable, wide_type = random() < 0.5, random() < 0.5
    kind, in_body = schema.get("type", "string"), site.location == "body"
    if "format" in schema:
        schema = _PLAIN_TEXT if wide_type else schema
    elif kind != "string":
        scales = _TYPE_SCALES[kind == "integer" and "multipleOf" not in schema][in_body]
        if scales:
            scale = scales[floor(random() * len(scales))]
            if wide_type or scale is _width:  # The narrow end of the others is the schema itself.
                schema = scale(schema)[wide_type]
    described = random() < _DESCRIBED_SHARE and template.about
    notes = {"description": template.about} if described else _NO_NOTES
    nullable = nullable and in_body and site.components is None
    return Field(template.name, schema, not optional, nullable, template.many, notes)


def declare_unchanged(sites: list[FieldSite], rng: RandomSource) -> None:
    """Give both versions the same field at each site that no edit took."""
    for site in sites:
        if site.versions is UNDECLARED:
            unchanged = (declare(site, rng, False),)
            site.versions = unchanged, unchanged


def _noted(field: Field, **notes: Json) -> Field:
    return replace(field, notes=field.notes | notes)


def _without(schema: Schema, keyword: str) -> Schema:
    rest = schema.copy()
    rest.pop(keyword, None)
    return rest


def _of_schemas(schemas: Schemas) -> Apply:
    def apply(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
        field.schema, schema = schemas(site.declaration.schema)
        other = Field(field.name, schema, field.required, field.nullable, field.many, field.notes)
        return (field,), (other,)

    return apply


def _anywhere(site: FieldSite) -> bool:
    return True


def _is_scalar(site: FieldSite) -> bool:
    return site.components is None


def _takes_null(site: FieldSite) -> bool:
    return site.location == "body" and site.components is None


def _has(keyword: str) -> Fits:
    return lambda site: keyword in site.declaration.schema


def _is_whole(site: FieldSite) -> bool:
    schema = site.declaration.schema
    return schema.get("type") == "integer" and "multipleOf" not in schema


def _could_be_text(site: FieldSite) -> bool:
    """Parameters and headers are text already, whatever their type."""
    return site.location == "body" and site.declaration.schema.get("type", "string") != "string"


# Edits that surely break a request when they narrow it, and a response when they widen it.


def _presence(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    field.required = True
    wide = Field(field.name, field.schema, False, field.nullable, field.many, field.notes)
    return (field,), (wide,)


def _null(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    field.nullable = False
    wide = Field(field.name, field.schema, field.required, True, field.many, field.notes)
    return (field,), (wide,)


def _fractions(schema: Schema) -> tuple[Schema, Schema]:
    return schema, {**schema, "type": "number"}


def _width(schema: Schema) -> tuple[Schema, Schema]:
    return _WIDTHS


def _second_type(schema: Schema) -> tuple[Schema, Schema]:
    return schema, {**schema, "type": [schema["type"], "string"]}


# The ways to widen a type other than `string`: by whether it is whole, then by being in a body.
_TYPE_SCALES: dict[bool, dict[bool, tuple[Schemas, ...]]] = {
    False: {False: (), True: (_second_type,)},
    True: {False: (_fractions, _width), True: (_fractions, _width, _second_type)},
}


def _format(schema: Schema) -> tuple[Schema, Schema]:
    return schema, _PLAIN_TEXT


def _branch(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    mapping = field.schema["discriminator"]["mapping"]
    fewer = union_schema(site.template.tag, _without(mapping, rng.choice(list(mapping))))
    return (replace(field, schema=fewer),), (field,)


PRESENCE = Edit("presence", _anywhere, _presence, scarce=False)
NULL = Edit("null", _takes_null, _null, scarce=False)
FRACTIONS = Edit("fractions", _is_whole, _of_schemas(_fractions))
WIDTH = Edit("integer width", _is_whole, _of_schemas(_width), ("format",))
SECOND_TYPE = Edit("second type", _could_be_text, _of_schemas(_second_type))
FORMAT = Edit("format", _has("format"), _of_schemas(_format), ("format",))
BRANCH = Edit("branch", lambda s: len(s.declaration.schema.get("oneOf", ())) > 2, _branch)


# Limits. Whether it breaks a client to loosen one in a response depends on the client.


def _enum_value(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    values = field.schema["enum"]
    dropped = rng.choice(values)
    fewer = {**field.schema, "enum": [value for value in values if value != dropped]}
    return (replace(field, schema=fewer),), (field,)


def _has_range(site: FieldSite) -> bool:
    schema = site.declaration.schema
    span = schema.get("maximum", 0) - schema.get("minimum", 0)
    return "minimum" in schema and "maximum" in schema and span > 4 * schema.get("multipleOf", 1)


def _maximum(schema: Schema) -> tuple[Schema, Schema]:
    step = schema.get("multipleOf", 1)
    middle = (schema["minimum"] + schema["maximum"]) / 2
    return {**schema, "maximum": int(middle // step * step)}, schema


def _minimum(schema: Schema) -> tuple[Schema, Schema]:
    return {**schema, "minimum": int(schema["minimum"]) + schema.get("multipleOf", 1)}, schema


def _is_free_text(site: FieldSite) -> bool:
    schema = site.declaration.schema
    return schema.keys() == {"type", "maxLength"} and 10 <= schema["maxLength"] <= _LONGEST_LIMIT


def _length(schema: Schema) -> tuple[Schema, Schema]:
    return schema, {**schema, "maxLength": schema["maxLength"] * 2}


def _item_count(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    limit = rng.choice((5, 10, 20, 25))
    return (_noted(field, maxItems=limit),), (_noted(field, maxItems=limit * 2),)


def _stated(keyword: str, *related: str) -> Edit:
    apply = _of_schemas(lambda schema: (schema, _without(schema, keyword)))
    return Edit(keyword, _has(keyword), apply, (keyword, *related))


def _lists_several(site: FieldSite) -> bool:
    return len(site.declaration.schema.get("enum", ())) > 2


_RANGE = ("minimum", "maximum", "multipleOf")

ENUM_VALUE = Edit("enum value", _lists_several, _enum_value, ("enum",))
LIMITS = (
    _stated("enum"),
    _stated("pattern", "minLength", "maxLength"),
    _stated("multipleOf", *_RANGE),
    Edit("maximum", _has_range, _of_schemas(_maximum), _RANGE),
    Edit("minimum", _has_range, _of_schemas(_minimum), _RANGE),
    Edit("maxLength", _is_free_text, _of_schemas(_length), ("maxLength",)),
    Edit("item count", lambda s: s.template.many and _is_scalar(s), _item_count),
)


# A field that only one version has.


def _existence(*, required: bool) -> Apply:
    def apply(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
        if rng.random() < 0.3 and not field.many:
            field = _noted(field, default=site.declaration.sample(rng))
        field.required = required
        return (field,), ()

    return apply


REQUIRED_FIELD = Edit("required field", _is_scalar, _existence(required=True), changes_names=True)
OPTIONAL_FIELD = Edit("optional field", _is_scalar, _existence(required=False), changes_names=True)


# Edits that neither narrow nor widen, and so break whichever side the field travels on.


def _has_free_aka(site: FieldSite) -> bool:
    aka = site.template.aka
    if not aka or not _is_scalar(site):
        return False
    return f"{site.holder}.{aka}".replace(ITEMS, "") not in site.neighbours


def _rename(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    """The description shows that it is the same field."""
    if site.template.about:
        field = _noted(field, description=site.template.about)
    field.required = True
    return (field,), (replace(field, name=site.template.aka),)


def _add_successor(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    """A rename done with care: the old name stays, and nobody must send the new one."""
    (old,), (successor,) = _rename(field, site, rng)
    return (old,), (_noted(old, deprecated=True), replace(successor, required=False))


def _other_dating(schema: Schema) -> tuple[Schema, Schema]:
    return schema, {**schema, "format": "date" if schema["format"] == "date-time" else "date-time"}


def _is_dated(site: FieldSite) -> bool:
    return site.declaration.schema.get("format") in ("date", "date-time")


RENAME = Edit("rename", _has_free_aka, _rename, changes_names=True)
SUCCESSOR = Edit("successor", _has_free_aka, _add_successor, changes_names=True)
RETYPE = Edit("retype", _could_be_text, _of_schemas(lambda schema: (schema, _PLAIN_TEXT)))
REFORMAT = Edit("reformat", _is_dated, _of_schemas(_other_dating), ("format",))


# Rewrites that mean the same.


def _deprecate(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    return (field,), (_noted(field, deprecated=True),)


def _describe(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    field.notes = _without(field.notes, "description")
    return (field,), (_noted(field, description=site.template.about),)


def described_where(edit: Edit) -> Edit:
    """Add a description to a field of the sort that the edit needs."""
    return Edit(
        f"described, not {edit.name}", lambda s: s.template.about and edit.fits(s), _describe
    )


def _give_example(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    value = site.declaration.sample(rng)
    return (field,), (_noted(field, examples=[[value] if field.many else value]),)


def _reorder_enum(schema: Schema) -> tuple[Schema, Schema]:
    return schema, {**schema, "enum": schema["enum"][::-1]}


def _restate(bound: str, beyond: int) -> Edit:
    """An integer that is at least 1 is one that is over 0."""
    exclusive = f"exclusive{bound.title()}"

    def schemas(schema: Schema) -> tuple[Schema, Schema]:
        return schema, {**_without(schema, bound), exclusive: schema[bound] + beyond}

    def fits(site: FieldSite) -> bool:
        return _is_whole(site) and isinstance(site.declaration.schema.get(bound), int)

    return Edit(f"{bound} restated", fits, _of_schemas(schemas), (bound, exclusive))


def _recase(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    return (field,), (replace(field, name=field.name.lower()),)


def _respell_null(field: Field, site: FieldSite, rng: RandomSource) -> Pair:
    field.nullable = True
    return (field,), (replace(field, null_by_any_of=True),)


def _reorder_branches(schema: Schema) -> tuple[Schema, Schema]:
    return schema, {**schema, "oneOf": schema["oneOf"][::-1]}


DEPRECATE = Edit("deprecate", _anywhere, _deprecate, scarce=False)
EXAMPLE = Edit("example", _is_scalar, _give_example, scarce=False)
REORDER_ENUM = Edit("enum reordered", _lists_several, _of_schemas(_reorder_enum), ("enum",))
RESTATE_MINIMUM, RESTATE_MAXIMUM = _restate("minimum", -1), _restate("maximum", 1)
RECASE = Edit("recase", lambda site: not site.template.name.islower(), _recase)
RESPELL_NULL = Edit("null respelled", _takes_null, _respell_null)
REORDER_BRANCHES = Edit("branches reordered", _has("oneOf"), _of_schemas(_reorder_branches))

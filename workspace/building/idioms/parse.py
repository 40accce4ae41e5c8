"""How a consumer takes the field out of a record, or puts it into a request."""

from dataclasses import dataclass
from enum import Enum, auto

from ...changes import Kind
from ..vocabulary import ALWAYS_PRESENT, AMOUNTS, FieldType
from .idiom import Idiom, Style


class WhenMoved(Enum):
    """What happens when the field has another name, or lies in a nested object."""

    KEY_ERROR = auto()
    OTHER_ERROR = auto()
    DEFAULT = auto()


@dataclass(frozen=True, kw_only=True, eq=False)
class Parse(Idiom):
    """It sets `$value`, as the type that the old record held."""

    when_moved: WhenMoved
    rejects: frozenset[Kind] = frozenset()  # conversions on which it raises
    undoes: frozenset[Kind] = frozenset()  # conversions after which it still gives the old value
    tries_alias: bool = False  # It looks under `$alias` first.
    finds_nested: bool = False  # It looks inside the record's objects too.


_TIME, _STATUS = frozenset({FieldType.TIME}), frozenset({FieldType.STATUS})
# What pydantic's `int` and `str` make of each conversion.
_MODEL_REJECTS = frozenset({Kind.UNIT, Kind.EPOCH, Kind.NULL})
_MODEL_UNDOES = frozenset({Kind.DIGITS})

PARSE_IDIOMS = (
    Parse(
        name="index",
        types=ALWAYS_PRESENT,
        when_moved=WhenMoved.KEY_ERROR,
        weight=2,
        code='$value = $record["$key"]',
    ),
    Parse(
        name="get_with_default",
        when_moved=WhenMoved.DEFAULT,
        code='$value = $record.get("$key", $default)',
    ),
    Parse(
        name="get_or_default",
        when_moved=WhenMoved.DEFAULT,
        undoes=frozenset({Kind.NULL}),
        code='$value = $record.get("$key") or $default',
    ),
    Parse(
        name="membership_test",
        when_moved=WhenMoved.DEFAULT,
        held_out=True,
        code="""
            $value = $default
            if "$key" in $record:
                $value = $record["$key"]
        """,
    ),
    Parse(
        name="either_name",
        when_moved=WhenMoved.DEFAULT,
        tries_alias=True,
        weight=2,
        code='$value = $record.get("$alias", $record.get("$key", $default))',
    ),
    Parse(
        name="model",
        when_moved=WhenMoved.OTHER_ERROR,
        types=ALWAYS_PRESENT,
        rejects=_MODEL_REJECTS,
        undoes=_MODEL_UNDOES,
        top="""
            class $Model(BaseModel):
                id: str
                $key: $type
        """,
        code="$value = $Model.model_validate($record).$key",
    ),
    Parse(
        name="model_with_alias",
        when_moved=WhenMoved.DEFAULT,
        rejects=_MODEL_REJECTS,
        undoes=_MODEL_UNDOES,
        top="""
            class $Model(BaseModel):
                reference: str = Field(alias="id")
                $value: $type = Field($default, alias="$key")
        """,
        code="$value = $Model(**$record).$value",
    ),
    Parse(
        name="model_forbidding_extras",
        when_moved=WhenMoved.OTHER_ERROR,
        rejects=_MODEL_REJECTS,
        undoes=_MODEL_UNDOES,
        top="""
            class $Model(BaseModel):
                model_config = ConfigDict(extra="forbid")

                $fields
        """,
        code="$value = $Model.model_validate($record).$key",
    ),
    Parse(
        name="strict_model",
        when_moved=WhenMoved.DEFAULT,
        rejects=_MODEL_REJECTS | {Kind.DIGITS},
        held_out=True,
        top="""
            class $Model(BaseModel):
                model_config = ConfigDict(strict=True)

                $key: $type = $default
        """,
        code="$value = $Model.model_validate($record).$key",
    ),
    Parse(
        name="model_with_datetime",
        types=_TIME,
        when_moved=WhenMoved.OTHER_ERROR,
        undoes=frozenset({Kind.EPOCH}),
        top="""
            class $Model(BaseModel):
                $key: datetime
        """,
        code="$value = $Model.model_validate($record).$key.isoformat()",
    ),
    Parse(
        name="model_with_literals",
        types=_STATUS,
        when_moved=WhenMoved.OTHER_ERROR,
        rejects=frozenset({Kind.SPLIT, Kind.ADDED}),
        top="""
            class $Model(BaseModel):
                $key: Literal[$statuses]
        """,
        code="$value = $Model.model_validate($record).$key",
    ),
    Parse(
        name="unpacked_into_dataclass",
        when_moved=WhenMoved.OTHER_ERROR,
        top="""
            @dataclass(kw_only=True)
            class $Model:
                $fields
        """,
        code="$value = $Model(**$record).$key",
    ),
    Parse(
        name="key_case_converter",
        when_moved=WhenMoved.DEFAULT,
        level=2,
        top="""
            def _camel_case(name):
                first, *rest = name.split("_")
                return first + "".join(word.title() for word in rest)
        """,
        code="""
            fields = {_camel_case(name): each for name, each in $record.items()}
            $value = fields.get("$camelKey", $default)
        """,
    ),
    Parse(
        name="mapping_in_settings",
        types=ALWAYS_PRESENT,
        when_moved=WhenMoved.KEY_ERROR,
        level=2,
        settings=(("${feature}_columns", "{reference: id, $value: $key}"),),
        code="""
            columns = settings["${feature}_columns"]
            $value = {column: $record[source] for column, source in columns.items()}["$value"]
        """,
    ),
    Parse(
        name="key_from_parts",
        when_moved=WhenMoved.DEFAULT,
        level=2,
        top='SUFFIX = "$keyEnd"',
        code='$value = $record.get(f"${keyStart}_{SUFFIX}", $default)',
    ),
    Parse(
        name="match_statement",
        when_moved=WhenMoved.DEFAULT,
        level=2,
        held_out=True,
        code="""
            match $record:
                case {"$key": $value}:
                    pass
                case _:
                    $value = $default
        """,
    ),
    Parse(
        name="model_with_either_name",
        held_out=True,
        when_moved=WhenMoved.DEFAULT,
        tries_alias=True,
        rejects=_MODEL_REJECTS,
        undoes=_MODEL_UNDOES,
        level=3,
        top="""
            class $Model(BaseModel):
                $value: $type = Field($default, validation_alias=AliasChoices("$alias", "$key"))
        """,
        code="$value = $Model.model_validate($record).$value",
    ),
    Parse(
        name="flattens_the_record",
        when_moved=WhenMoved.DEFAULT,
        finds_nested=True,
        level=3,
        top="""
            def _flatten(record):
                for name, each in record.items():
                    yield from each.items() if isinstance(each, dict) else [(name, each)]
        """,
        code='$value = dict(_flatten($record)).get("$key", $default)',
    ),
    Parse(
        name="flattens_with_prefixes",
        when_moved=WhenMoved.DEFAULT,
        level=3,
        held_out=True,
        top="""
            def _flatten(record, prefix=""):
                for name, each in record.items():
                    if isinstance(each, dict):
                        yield from _flatten(each, f"{prefix}{name}.")
                    else:
                        yield prefix + name, each
        """,
        code='$value = dict(_flatten($record)).get("$key", $default)',
    ),
    Parse(
        name="itemgetter",
        types=ALWAYS_PRESENT,
        when_moved=WhenMoved.KEY_ERROR,
        held_out=True,
        top='_pick = itemgetter("id", "$key")',
        code="_, $value = _pick($record)",
    ),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Cleanup(Idiom):
    """It follows a parse, and leaves alone every value but those of one conversion."""

    undoes: Kind | None
    is_a_cent_short: bool = False  # It all but undoes a change of unit.


CLEANUP_IDIOMS = (
    Cleanup(
        name="digits_to_integer",
        types=AMOUNTS,
        undoes=Kind.DIGITS,
        code="""
            if isinstance($value, str):
                $value = int($value)
        """,
    ),
    Cleanup(
        name="float_to_cents",
        types=AMOUNTS,
        undoes=Kind.UNIT,
        level=3,
        code="""
            if isinstance($value, float):
                $value = round($value * 100)
        """,
    ),
    Cleanup(
        name="float_cut_to_cents",
        types=AMOUNTS,
        undoes=None,
        is_a_cent_short=True,
        level=4,
        code="""
            if isinstance($value, float):
                $value = int($value * 100)
        """,
    ),
    Cleanup(
        name="none_to_zero",
        types=AMOUNTS,
        undoes=Kind.NULL,
        level=3,
        held_out=True,
        code="$value = 0 if $value is None else $value",
    ),
    Cleanup(
        name="seconds_to_text",
        types=_TIME,
        undoes=Kind.EPOCH,
        code="""
            if not isinstance($value, str):
                $value = datetime.fromtimestamp($value, UTC).isoformat()
        """,
    ),
    Cleanup(
        name="text_to_utc",
        types=_TIME,
        undoes=Kind.ZONE,
        level=3,
        code="""
            if isinstance($value, str):
                $value = datetime.fromisoformat($value).astimezone(UTC).isoformat()
        """,
    ),
    Cleanup(
        name="drops_a_suffix",
        types=_STATUS,
        undoes=Kind.SPLIT,
        code='$value = $value.removesuffix("_auto").removesuffix("_manual")',
    ),
    Cleanup(
        name="drops_a_prefix",
        types=_STATUS,
        undoes=Kind.ADDED,
        held_out=True,
        code='$value = $value.removeprefix("auto_")',
    ),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Send(Idiom):
    """It puts the form's value into the `body` of a request, or only seems to."""

    styles: frozenset[Style] = frozenset({Style.WRITE})
    sends: bool = True


SEND_IDIOMS = (
    Send(name="sets_a_key", code='body["$key"] = form["value"]'),
    Send(name="updates_by_keyword", code='body.update($key=form["value"])'),
    Send(
        name="sets_a_key_from_settings",
        level=2,
        settings=(("${feature}_field", "$key"),),
        code='body[settings["${feature}_field"]] = form["value"]',
    ),
    Send(
        name="merges_a_dataclass",
        held_out=True,
        top="""
            @dataclass
            class Update:
                $key: $type
        """,
        code='body |= asdict(Update(form["value"]))',
    ),
    Send(
        name="writes_it_in_the_note",
        sends=False,
        code="""body["note"] = f"$key should be {form['value']}\"""",
    ),
    Send(
        name="filters_it_out",
        sends=False,
        top='EDITABLE = {"note"}',
        code="""
            wanted = {"$key": form["value"], "note": "Asked for by $service"}
            body |= {name: each for name, each in wanted.items() if name in EDITABLE}
        """,
    ),
    Send(
        name="filters_it_in",
        top='READ_ONLY = {"id", "$group"}',
        code="""
            wanted = {"$key": form["value"], "note": "Asked for by $service"}
            body |= {name: each for name, each in wanted.items() if name not in READ_ONLY}
        """,
    ),
)

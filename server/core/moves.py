"""Read any JSON object as a move, or as the reason why it is not one."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from pydantic import ValidationError

from ...actions import DEFAULT_ACTION_TYPE, KEYWORD_MOVES, Move, graded_keys, quote, unknown
from ...contracts.model import Json
from ...contracts.paths import format_path

# For each JSON type: the Python types that hold it, and its name in a message.
_JSON_TYPES: Mapping[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "a string"),
    "array": ((list,), "a list"),
    "object": ((dict,), "an object"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
    "any": ((object,), "any value"),
}


@dataclass(frozen=True, slots=True)
class Malformed:
    reason: str


class MoveReader:
    """Knows the keys of all the given moves, since an action may carry another action's keys.

    Moves may share an `action_type`. A phase reads such an action as the move that it takes.
    """

    def __init__(self, moves: Iterable[type[Move]]) -> None:
        self._moves: dict[str, type[Move]] = {}
        self._graded: dict[type[Move], list[str]] = {}
        self._key_types = {"action_type": "string", "field_path": "string"}
        for move in moves:
            schema = move.model_json_schema()
            for name in move.action_types:
                self._moves.setdefault(name, move)
            self._graded[move] = graded_keys(move)
            for key, field in schema["properties"].items():
                json_type = _json_type(field)
                if self._key_types.setdefault(key, json_type) != json_type:
                    raise ValueError(f"Two actions give the key {key} different JSON types.")
        self._key_types["metadata"] = "object"

    def kind_of(self, action: Mapping[str, Json]) -> type[Move] | None:
        """The move that the action's `action_type` names, whether or not the rest is sound."""
        name = action.get("action_type")
        return self._moves.get(name) if isinstance(name, str) else None

    def read(
        self,
        action: Mapping[str, Json],
        taken: Iterable[type[Move]] = (),
        may_be_empty: Collection[str] = (),
    ) -> Move | Malformed:
        """Never raises. A null counts as a key left out.

        Args:
            taken: The moves of the phase that the action is for.
            may_be_empty: The graded keys for which that phase accepts an empty value.
        """
        given: dict[str, Json] = {}
        for key, value in action.items():
            if key not in self._key_types:
                return Malformed(unknown("key", key, self._key_types))
            if value is not None:
                python_types, wording = _JSON_TYPES[self._key_types[key]]
                if not isinstance(value, python_types):
                    return Malformed(f"{key} must be {wording}.")
                given[key] = value
        name = given.get("action_type", DEFAULT_ACTION_TYPE)
        if name not in self._moves:
            return Malformed(unknown("action_type", name, self._moves))
        if keyword := KEYWORD_MOVES.get(given.get("field_path", "").strip()):
            return keyword
        move = self._moves[name]
        for own in taken:
            if name in own.action_types and own in self._graded:
                move = own
        return self._build(move, name, given, may_be_empty)

    def _build(
        self, move: type[Move], name: str, given: dict[str, Json], may_be_empty: Collection[str]
    ) -> Move | Malformed:
        for key in self._graded[move]:
            if _is_empty(given.get(key)) and not (key in may_be_empty and key in given):
                which = name if "action_type" in given else f"{name} (the default action_type)"
                return Malformed(f"{which} needs {key}, which is missing or empty.")
        try:
            return move.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            if fault["type"] == "value_error":
                return Malformed(str(fault["ctx"]["error"]))
            if fault["type"] in ("extra_forbidden", "invalid_key"):  # The key is the user's text.
                *holder, extra = fault["loc"]
                return Malformed(f"{format_path(tuple(holder))}: Unknown key {quote(extra)}.")
            return Malformed(f"{format_path(fault['loc'])}: {fault['msg']}.")


def _json_type(schema: Mapping[str, Json]) -> str:
    types = {option.get("type") for option in schema.get("anyOf", [schema])} - {"null"}
    return (types.pop() if len(types) == 1 else None) or "any"


def _is_empty(value: Json) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, list | dict) and not value)

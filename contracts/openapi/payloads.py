"""Check a payload against an OpenAPI document that has one operation."""

from collections.abc import Mapping

from ..errors import DocumentError
from ..model import Api, Json, Operation, Schema, Side
from ..schema.rules import RULES_KEY, broken_rules
from ..schema.schemas import json_schema
from ..schema.validation import Violation, find_violations
from .normalise import normalise


def payload_violations(document: Mapping[str, Json], payload: Json) -> tuple[Violation, ...]:
    """What is wrong with the request body or, if the operation takes none, the response body.

    The body's `x-rules` are evaluated only once it satisfies its schema.
    """
    api = normalise(document)
    side, schema = payload_schema(api)
    violations = find_violations(schema, payload, api.definitions, side)
    if violations or RULES_KEY not in schema:
        return violations
    return broken_rules(schema[RULES_KEY], payload)


def payload_schema(api: Api) -> tuple[Side, Schema]:
    (operation,) = api.operations.values()
    for side in ("request", "response"):
        if (schema := body_schema(operation, side)) is not None:
            return side, schema
    raise DocumentError(f"{operation.name} has no JSON body")


def body_schema(operation: Operation, side: Side) -> Schema | None:
    """The JSON request body, or the JSON body of the first success status."""
    if side == "request":
        return json_schema(operation.content)
    status = success_status(operation)
    return None if status is None else json_schema(operation.responses[status].content)


def success_status(operation: Operation) -> str | None:
    return min((status for status in operation.responses if status.startswith("2")), default=None)

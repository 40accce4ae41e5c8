"""The schemas and examples that `/docs` and `/schema` show, made from the registry."""

from openenv.core.env_server.types import SchemaResponse
from pydantic import create_model

from ...contracts.model import Json
from ...models import ValidatorAction, ValidatorObservation, ValidatorState, action_fields
from .. import catalogue
from ..core.family import Example
from ..core.options import MAX_EPISODE_ID_LENGTH, TASK_KEYS, ResetOptions

MAX_REQUEST_ID_LENGTH = 255


def schemas() -> SchemaResponse:
    observation = ValidatorObservation.model_json_schema()
    for family in catalogue.registry().families:
        added = family.observation.model_json_schema() if family.observation else {}
        for key in added.keys() & {"properties", "$defs"}:
            observation[key] = {**observation.get(key, {}), **added[key]}
    state = ValidatorState.model_json_schema()
    return SchemaResponse(action=_action_schema(), observation=observation, state=state)


def reset_body() -> dict[str, Json]:
    names = list(catalogue.tasks())
    properties = ResetOptions.model_json_schema()["properties"]
    for key in TASK_KEYS:
        properties[key] = {"enum": names, "description": "Another name for task_name"}
    properties["task_name"] = {"enum": names, "default": names[0]}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    offered = {example.name: dict(example.options) for example in _examples()}
    offered["defaults"] = {}
    examples = {name: {"summary": name, "value": options} for name, options in offered.items()}
    return _request_body(schema, examples, required=False)


def step_body() -> dict[str, Json]:
    properties = {
        "action": _action_schema(),
        "episode_id": {"type": ["string", "null"], "maxLength": MAX_EPISODE_ID_LENGTH},
        "request_id": {
            "type": ["string", "integer", "null"],
            "maxLength": MAX_REQUEST_ID_LENGTH,
            "description": "A step that repeats one gets the first reply again, and is not played",
        },
    }
    examples = {
        name: {
            "summary": f"{name}, after the reset example '{example.name}'",
            "value": {"action": action},
        }
        for example in _examples()
        for name, action in example.actions.items()
    }
    return _request_body({"type": "object", "properties": properties}, examples, required=True)


def _action_schema() -> dict[str, Json]:
    fields = action_fields(catalogue.registry().moves)
    name, about = ValidatorAction.__name__, ValidatorAction.__doc__
    model = create_model(name, __base__=ValidatorAction, __doc__=about, **fields)
    return dict(model.model_json_schema())


def _examples() -> list[Example]:
    return [example for family in catalogue.registry().families for example in family.examples()]


def _request_body(schema: Json, examples: Json, *, required: bool) -> dict[str, Json]:
    content = {"application/json": {"schema": schema, "examples": examples}}
    return {"requestBody": {"required": required, "content": content}}

"""A task's moves as tools: which there are, the action that a call stands for, and its answer.

All of it comes from the task's `PhaseRules`, so a new family's tools need no code here. It sees
only observations, and so serves the MCP routes, a trainer and a remote client alike:

    tool = find_tool(observation, name)
    if tool.uses_step:
        before, observation = observation, step(tool.action(arguments))
        text = answer(before, observation)
    else:
        text = scenario_text(observation)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from inspect import cleandoc

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema, from_json, to_json

from ..actions import DEFAULT_ACTION_TYPE, KEYWORD_MOVES, Done, Move, unknown
from ..contracts.model import Json
from . import catalogue
from .core.family import Action, Observation, Task
from .core.options import TASK_KEYS

SHOW_SCENARIO = "show_scenario"
INSTRUCTIONS = (
    "Play the episode with the tools, one call at a time. Each JSON action that the task describes "
    "is the tool of that name, and DONE and HINT are the tools `done` and `hint`."
)
ENDED = "The episode has ended. Call no more tools."


class UnknownTool(LookupError):
    """The task has no tool of that name. The message lists those that it has."""


class ShowScenario(Move):
    """Show the task, its scenario and how the episode stands. This uses no step."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    move: type[Move]
    # The keys that make an action this tool's. They override any argument of the same name.
    selector: Mapping[str, str]

    @property
    def description(self) -> str:
        return cleandoc(self.move.__doc__ or self.name)

    @property
    def input_schema(self) -> dict[str, Json]:
        """A fresh JSON Schema of the arguments, with no references."""
        schema: dict[str, Json] = from_json(_encoded_schema(self.move))
        return schema

    @property
    def uses_step(self) -> bool:
        return self.move is not ShowScenario

    def action(self, arguments: Mapping[str, Json]) -> Action:
        """The arguments are not checked here: the step grades a faulty call as malformed."""
        return {**arguments, **self.selector}

    def to_json(self) -> dict[str, Json]:
        return {
            "name": self.name,
            "description": self.description,
            "input_schema": self.input_schema,
        }


@cache
def tools_of(task: Task) -> tuple[Tool, ...]:
    """The tools of all the task's phases, since many clients list them only once."""
    moves = dict.fromkeys(move for rules in task.phases for move in rules.graders)
    named = [(move.action_types[0], move) for move in moves if move.action_types]
    return (
        Tool(SHOW_SCENARIO, ShowScenario, {}),
        *(Tool(name, move, {"action_type": name}) for name, move in named),
        *(
            Tool(word.lower(), type(meant), {"field_path": word})
            for word, meant in KEYWORD_MOVES.items()
            if type(meant) is Done or type(meant) in moves
        ),
    )


def tools_for(observation: Observation) -> tuple[Tool, ...]:
    """The tools of the observation's episode."""
    return tools_of(catalogue.task_of(observation))


def find_tool(observation: Observation, name: object) -> Tool:
    """Raises `UnknownTool`."""
    tools = tools_for(observation)
    for tool in tools:
        if tool.name == name:
            return tool
    raise UnknownTool(unknown("tool", name, [tool.name for tool in tools]))


def as_call(action: Mapping[str, Json]) -> tuple[str, dict[str, Json]]:
    """The tool's name and arguments that stand for a sound action, such as the oracle's."""
    if action.get("field_path") in KEYWORD_MOVES:
        return action["field_path"].lower(), {}
    arguments = dict(action)
    return arguments.pop("action_type", DEFAULT_ACTION_TYPE), arguments


def briefing(observation: Observation) -> str:
    """The current phase's task and scenario."""
    scenario = catalogue.rules_of(observation).render(observation)
    return "\n\n".join(filter(None, [observation["task_description"], scenario]))


def scenario_text(observation: Observation) -> str:
    """What `show_scenario` answers."""
    if observation["done"]:
        return ENDED
    lines = [briefing(observation)]
    if found := catalogue.rules_of(observation).found(observation):
        lines.append(f"Found so far: {', '.join(found)}")
    return "\n".join([*lines, *_standing(observation)])


def answer(before: Observation, after: Observation) -> str:
    """What a call answers, from the observations around its step.

    The call failed if `after["error"]` is set: it was malformed, or the episode had ended.
    """
    if before["done"]:
        return ENDED
    lines = [catalogue.rules_of(before).follow_up(after)]
    if after["phase"] != before["phase"] and not after["done"]:
        lines.append(briefing(after))
    return "\n".join(filter(None, [*lines, *_standing(after)]))


def _standing(observation: Observation) -> list[str]:
    steps_left = observation["max_steps"] - observation["step_count"]
    closing = ENDED if observation["done"] else f"Steps left: {steps_left}"
    return [*catalogue.rules_of(observation).status(observation), closing]


class _PlainSchema(GenerateJsonSchema):
    """Leaves out titles and nulls, which cost a model tokens and tell it nothing."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)


@cache
def _encoded_schema(move: type[Move]) -> bytes:
    schema = move.model_json_schema(schema_generator=_PlainSchema)
    schema = _inlined(schema, schema.pop("$defs", {}))
    # Naming a task starts an episode, which no tool may do.
    properties = {key: value for key, value in schema["properties"].items() if key not in TASK_KEYS}
    required = schema.get("required", [])
    return to_json({"type": "object", "properties": properties, "required": required})


def _inlined(schema: Json, definitions: Mapping[str, Json]) -> Json:
    """Many model servers and harnesses follow no `$ref`. One that recurs allows any value."""
    if isinstance(schema, list):
        return [_inlined(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    own = {key: _inlined(value, definitions) for key, value in schema.items() if key != "$ref"}
    name = schema.get("$ref", "").rpartition("/")[2]
    if name not in definitions:
        return own
    others = {key: value for key, value in definitions.items() if key != name}
    return {**_inlined(definitions[name], others), **own}

import json

import jsonschema
import pytest
from pydantic import BaseModel

from api_contract_validator.actions import Move
from api_contract_validator.server import catalogue, tools


def names(seen):
    return [tool.name for tool in tools.tools_for(seen)]


def call(played, name, **arguments):
    before = played.seen
    played.send(tools.find_tool(before, name).action(arguments))
    return tools.answer(before, played.seen)


@pytest.mark.parametrize(
    ("task", "moves"),
    [
        ("find_type_mismatches", ["report_violation", "done", "hint"]),
        ("trace_downstream_blast_radius", ["trace_impact", "done"]),
        ("multi_service_cascade_fix", ["trace_impact", "propose_fix", "done"]),
        ("pagination-error", ["submit_patch", "run_tests", "done"]),
    ],
)
def test_an_episode_offers_its_own_moves(game, task, moves):
    assert names(game(task).seen) == ["show_scenario", *moves]


@pytest.mark.parametrize("task", catalogue.tasks().values(), ids=lambda task: task.name)
def test_no_tool_starts_an_episode_and_every_schema_stands_alone(task):
    for tool in tools.tools_of(task):
        assert tool.name not in ("reset", "step", "state", "close")
        assert tool.description
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert not {"task_name", "seed"} & tool.input_schema["properties"].keys()
        assert "$ref" not in json.dumps(tool.input_schema)


@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_the_oracles_calls_fit_the_schemas_and_play_flawlessly(game, task):
    played = game(task, seed=None)
    texts = [tools.scenario_text(played.seen)]
    while not played.episode.done:
        name, arguments = tools.as_call(played.answers[0])
        jsonschema.validate(arguments, tools.find_tool(played.seen, name).input_schema)
        texts.append(call(played, name, **arguments))
    assert played.episode.perfect
    assert texts[-1].endswith(tools.ENDED)
    assert tools.scenario_text(played.seen) == call(played, "done") == tools.ENDED
    assert str(played.seen["seed"]) not in "".join(texts)


def test_a_new_phase_is_shown_with_the_answer_that_begins_it(game):
    played = game("multi_service_cascade_fix")
    text = call(played, "done")
    assert tools.briefing(played.seen) in text
    assert text.endswith("Steps left: 39")
    assert tools.briefing(played.seen) not in call(played, "propose_fix")


def test_an_argument_cannot_turn_a_call_into_another_tools(game):
    played = game("multi_service_cascade_fix")
    call(played, "trace_impact", action_type="propose_fix")
    assert played.seen["error"].startswith("trace_impact needs affected_services")


@pytest.mark.parametrize("name", ["reset", "hint", "", None, ["done"]])
def test_an_unknown_tool_is_answered_with_the_known_ones(game, name):
    with pytest.raises(tools.UnknownTool, match="show_scenario, trace_impact, done"):
        tools.find_tool(game("trace_downstream_blast_radius").seen, name)


def test_nested_models_are_written_out():
    class Node(BaseModel):
        children: list["Node"]

    class Plant(Move):
        tree: Node
        depth: int = 2

    properties = tools.Tool("plant", Plant, {}).input_schema["properties"]
    assert properties["tree"]["properties"]["children"] == {"type": "array", "items": {}}
    assert properties["depth"] == {"type": "integer", "default": 2}

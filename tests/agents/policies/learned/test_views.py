"""A view must see every fault's place, and nothing of the other half."""

import copy

import pytest

from api_contract_validator.agents.policies.lazy.answers import scenes_of, violation_at
from api_contract_validator.agents.policies.lazy.guessing import candidates
from api_contract_validator.agents.policies.lazy.scene import Scene
from api_contract_validator.agents.policies.learned import views_of
from api_contract_validator.contracts.paths import place
from api_contract_validator.server import catalogue


def scene_of(task, seed=2, difficulty=3):
    episode = catalogue.start({"task": task, "seed": seed, "difficulty": difficulty})
    return scenes_of(episode)[episode.rules.name], episode.phase


def edited(value, edit):
    """A copy, in which `edit` has seen each key with its value."""
    if isinstance(value, list):
        return [edited(item, edit) for item in value]
    if isinstance(value, dict):
        return {key: edit(key, edited(item, edit)) for key, item in value.items()}
    return value


def changed_views(scene, **fields):
    before, after = views_of(scene, ()), views_of(Scene({**scene.observation, **fields}), ())
    return {view for view in before if before[view] != after[view]}


def plus_one(key, value):
    return value + 1 if type(value) is int else value


@pytest.mark.parametrize("difficulty", [1, 3, 5])
@pytest.mark.parametrize("task", catalogue.groups()["detection"])
def test_every_fault_is_among_the_candidates(task, difficulty):
    """Otherwise the audit would pass a generator only because it cannot see its faults."""
    for seed in range(5):
        scene, phase = scene_of(task, seed, difficulty)
        paths = [path for path in scene.read(candidates) if violation_at(phase, path)]
        assert {phase.puzzle.by_place[place(path)] for path in paths} == set(phase.puzzle.findings)


@pytest.mark.parametrize(
    ("task", "half"),
    [("validate_response_schema", "schema"), ("validate_cross_field_constraints", "rule")],
)
def test_the_document_and_the_payload_are_seen_apart(task, half):
    def other_limits(key, value):
        return f"!({value})" if key == "rule" else plus_one(key, value)

    scene, _ = scene_of(task)
    payload = edited(scene.observation["payload"], plus_one)
    spec = edited(scene.observation["api_spec"], other_limits)
    either = {"position", "schema-of-present"}
    assert changed_views(scene, payload=payload) - {"position"} == {"value"}
    assert changed_views(scene, api_spec=spec) - either == {half}


def test_an_edit_and_its_side_are_seen_apart():
    def document(side, limit):
        schema = {"type": "object", "properties": {"note": {"type": "string", "maxLength": limit}}}
        body = {"description": "", "content": {"application/json": {"schema": schema}}}
        operation = {"requestBody": body, "responses": {"204": {"description": ""}}}
        paths = {
            "/notes": {"post": operation if side == "request" else {"responses": {"200": body}}}
        }
        return {"openapi": "3.1.0", "info": {"title": "Notes", "version": "1"}, "paths": paths}

    def spec(side, new_limit):
        return {"v1": document(side, 50), "v2": document(side, new_limit)}

    shown = {"task_name": "detect_breaking_changes", "phase": "detection"}
    scene = Scene({**shown, "api_spec": spec("request", 20)})
    assert changed_views(scene, api_spec=spec("request", 80)) == {"edit"}
    assert changed_views(scene, api_spec=spec("response", 20)) - {"position"} == {"side"}


def test_tracing_sees_neither_the_change_nor_the_new_version():
    scene, _ = scene_of("trace_downstream_blast_radius")
    graph = copy.copy(scene.observation["service_graph"])
    del graph["violation"], graph["producer_spec_v2"]
    assert changed_views(scene, service_graph=graph) == set()

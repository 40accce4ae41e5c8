"""The audit must pass a small fair generator, and catch each flaw that is put into it."""

from dataclasses import replace
from functools import partial
from random import Random

import pytest

from api_contract_validator.agents.audit.bars import missed_bars
from api_contract_validator.agents.audit.measure import measure
from api_contract_validator.agents.audit.results import Cell
from api_contract_validator.server import catalogue

TASK = catalogue.tasks()["find_type_mismatches"]


def scenario(options, document, leak=None):
    """Each field allows one range of two, and a fault is a value from the other."""
    rng = Random(f"{options.seed} {options.split}")
    count, faults = (12, 2) if options.difficulty == 3 else (5, 1)
    crossed = [0] if leak == "position" else rng.sample(range(count), faults)
    properties, payload = {}, {}
    for index, number in enumerate(rng.sample(range(100), count)):
        allowed = rng.randrange(2)
        taken = 1 - allowed if index in crossed else allowed
        schema = {"type": "integer", "minimum": 100 * allowed, "maximum": 100 * allowed + 99}
        value = 100 * taken + rng.randrange(100)
        if leak == "schema" and index not in crossed and rng.random() < 0.8:
            schema["format"] = "int32"
        if leak == "value" and index in crossed:
            value -= value % 10
        properties[f"f{number}"], payload[f"f{number}"] = schema, value
    content = {"application/json": {"schema": {"type": "object", "properties": properties}}}
    operation = {"requestBody": {"content": content}, "responses": {"200": {"description": "OK"}}}
    spec = {
        "openapi": "3.1.0",
        "info": {"title": "Toy", "version": "1"},
        "paths": {"/toys": {"post": operation}},
    }
    return {"api_spec": spec, "payload": payload, "hint_order": list(payload)}


@pytest.fixture
def measured(monkeypatch):
    def run(generate, difficulty=3, seeds=100, task=TASK, **options):
        monkeypatch.setitem(catalogue.tasks(), task.name, replace(task, generate=generate))
        return measure(Cell(task.name, difficulty, "eval", seeds, **options))

    return run


@pytest.mark.parametrize("difficulty", [2, 3])
def test_a_fair_generator_passes(measured, difficulty):
    pytest.importorskip("sklearn")
    result = measured(scenario, difficulty)
    assert list(missed_bars(result)) == []
    assert result.auc["detection"].keys() >= {"schema", "value", "position", "names", "combined"}
    assert not any(auc.clearly_over(0.5) for auc in result.auc["detection"].values())


@pytest.mark.parametrize(("leak", "innocent"), [("schema", "value"), ("value", "schema")])
def test_a_leak_is_caught_by_its_own_view(measured, leak, innocent):
    pytest.importorskip("sklearn")
    result = measured(partial(scenario, leak=leak), seeds=40)
    missed = " ".join(missed_bars(result))
    assert f"learned-{leak} earns" in missed
    assert f"learned-{innocent}" not in missed
    assert result.auc["detection"][leak].clearly_over(0.5)


def test_at_level_2_a_leak_is_caught_by_beating_a_uniform_guess(measured):
    pytest.importorskip("sklearn")
    missed = list(missed_bars(measured(partial(scenario, leak="position"), 2, seeds=40)))
    assert any(miss.startswith("learned-position") and "uniform" in miss for miss in missed)


def test_a_key_that_the_engine_does_not_confirm_is_caught(measured):
    def forgetful(options, document):
        composed = TASK.restore(scenario(options, document))
        if options.seed != 3:
            return composed
        (phase,) = composed.phases
        puzzle = replace(phase.puzzle, findings=phase.puzzle.findings[1:])
        return replace(composed, phases=(replace(phase, puzzle=puzzle),))

    result = measured(forgetful, seeds=5, with_policies=False)
    assert result.misjudged == (3,)


def test_a_scenario_is_generated_once_and_judged_once(measured):
    generated, judged = [], []

    def generate(options, document):
        generated.append(options.seed)
        return TASK.restore(scenario(options, document))

    def load(stored):
        judged.append(stored)
        return TASK.load(stored)

    measured(generate, seeds=5, task=replace(TASK, load=load), with_policies=False)
    assert (generated, len(judged)) == ([0, 1, 2, 3, 4], 5)

"""Remembered verdicts must give exactly what the engine says of the whole, for any patch."""

import json
from random import Random

import pytest

from api_contract_validator.contracts.migration import STRATEGIES
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.episode import begin


def patches(graph, release, rng):
    """Each strategy's own patch, and partial, padded, respelled and senseless ones."""
    changes = [graph["violation"], *graph["violation"]["others"]]
    consumers = [consumer["name"] for consumer in graph["consumers"]]
    used = sorted({name for consumer in graph["consumers"] for name in consumer["fields_consumed"]})
    old = [name for c in changes for name in (c["field_path"], c["field_path"].split(".")[-1])]
    new = [change["to"] for change in changes if "to" in change]
    versions = [graph[f"producer_spec_{v}"]["info"]["version"] for v in ("v1", "v2")]
    words = [word for change in changes for word in change["description"].split('"')[1::2]]

    def some(options):
        return rng.sample(options, rng.randint(1, min(len(options), 3)))

    for name, strategy in STRATEGIES.items():
        yield name, strategy.draft(release) or {"emit_fields": []}
    yield "version_bump", {"versions": [f"v{versions[1]}", versions[0]]}
    for names in (old, old, old + new, old + new + used):
        yield "field_alias", {"aliases": {name: rng.choice(new or [name]) for name in some(names)}}
        yield "dual_write", {"emit_fields": some(names)}
        yield "deprecation_window", {"deprecated_fields": some(names)}
        yield "deprecation_window", {"deprecated_enum_values": some(words or names)}
        yield "consumer_patch", {"consumers_to_migrate": some(consumers)}
        yield "consumer_patch", {"consumers_to_migrate": some(list(release.affected))}
        yield "version_bump", {"versions": some([*versions, "9"])}


@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("task_name", ["propose_backward_compat_fix", "multi_service_cascade_fix"])
@pytest.mark.parametrize("seeds", [2, pytest.param(30, marks=pytest.mark.slow)])
def test_any_patch_gets_the_result_of_a_replay_from_scratch(difficulty, task_name, seeds):
    for seed in range(2, 2 + seeds):
        options = {"seed": seed, "difficulty": difficulty, "split": ("train", "eval")[seed % 2]}
        composed = catalogue.start({"task": task_name, **options})
        task, scenario = composed.setup.task, json.loads(json.dumps(composed.setup.scenario()))
        loaded = begin(task, composed.options, task.restore(scenario))
        if len(task.phases) > 1:
            composed, loaded = (referee.play(e, {"field_path": "DONE"}) for e in (composed, loaded))
        assert composed.phase.scene == loaded.phase.scene
        graph = loaded.observation()["service_graph"]
        for strategy, patch in patches(graph, loaded.phase.release, Random(seed)):
            action = {"action_type": "propose_fix", "fix_strategy": strategy, "spec_patch": patch}
            ours, theirs = (referee.play(episode, action) for episode in (composed, loaded))
            assert ours.observation() == theirs.observation(), (seed, action)

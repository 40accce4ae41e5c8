"""The keys against flawless play, and against libraries that share no code with the engine."""

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from api_contract_validator.agents.audit import judging
from api_contract_validator.server import catalogue


@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_the_oracle_is_perfect_at_the_default_level(game, task):
    """CI's audit plays 100 seeds."""
    for seed in range(10):
        episode = game(task, seed).play_flawlessly()
        assert episode.perfect, seed
        assert episode.dense_return == episode.flawless_return


@pytest.mark.parametrize("difficulty", [1, 2, 4, 5])
@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_the_oracle_is_perfect_at_every_level(game, task, difficulty):
    for seed, split in enumerate(["train", "eval"] * 2):
        assert game(task, seed, difficulty=difficulty, split=split).play_flawlessly().perfect


def documents_in(seen):
    if graph := seen["service_graph"]:
        return [graph["producer_spec_v1"], graph["producer_spec_v2"]]
    return list(seen["api_spec"].values()) if "v1" in seen["api_spec"] else [seen["api_spec"]]


@pytest.mark.parametrize("difficulty", [1, 3, 5])
@pytest.mark.parametrize("task", catalogue.groups()["contract"][:7])
def test_every_document_is_valid_openapi(game, task, difficulty):
    for document in documents_in(game(task, 1, difficulty=difficulty).seen):
        assert [e.message for e in OpenAPIV31SpecValidator(document).iter_errors()] == []


@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_unions_wait_until_difficulty_4(game, task):
    for seed in range(10):
        text = str(documents_in(game(task, seed).seen))
        assert "oneOf" not in text and "anyOf" not in text


@pytest.mark.parametrize(("difficulty", "seed"), [(3, 107), (4, 216), (5, 339)])
def test_a_renamed_list_is_one_fault_under_either_name(difficulty, seed):
    options = {"difficulty": difficulty, "seed": seed, "split": "eval"}
    episode = catalogue.start({"task": "detect_breaking_changes", **options})
    assert judging.agrees(episode.phase, judging.judged_from_scratch(episode)[0])

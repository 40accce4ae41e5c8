"""The keys against flawless play, and against libraries that share no code with the engine."""

import pytest
from jsonschema import Draft202012Validator, FormatChecker
from openapi_spec_validator import OpenAPIV31SpecValidator

from api_contract_validator.contracts.paths import format_path
from api_contract_validator.server.catalogue import CONTRACT_TASKS

SCHEMA_TASKS = (
    "find_type_mismatches",
    "validate_nested_objects",
    "validate_response_schema",
    "validate_auth_request",
)
TYPES = {"type": "type_mismatch", "enum": "invalid_enum", "const": "invalid_enum"}


@pytest.mark.parametrize("task", CONTRACT_TASKS)
def test_the_oracle_is_perfect_on_200_seeds(game, task):
    for seed in range(200):
        episode = game(task, seed).play_flawlessly()
        assert episode.perfect, seed
        assert episode.dense_return == episode.flawless_return


@pytest.mark.parametrize("difficulty", [1, 2, 4, 5])
@pytest.mark.parametrize("task", CONTRACT_TASKS)
def test_the_oracle_is_perfect_at_every_level(game, task, difficulty):
    for seed, split in enumerate(["train", "eval"] * 2):
        assert game(task, seed, difficulty=difficulty, split=split).play_flawlessly().perfect


def body_of(document):
    ((operation,),) = (item.values() for item in document["paths"].values())
    holder = operation.get("requestBody") or next(iter(operation["responses"].values()))
    return {**holder["content"]["application/json"]["schema"], **document}


def faults(errors):
    for error in errors:
        path = tuple(error.absolute_path)
        if error.validator == "required":
            for name in set(error.validator_value) - error.instance.keys():
                yield format_path((*path, name)), "missing_required"
        elif error.validator == "additionalProperties":
            for name in error.instance.keys() - error.schema["properties"].keys():
                yield format_path((*path, name)), "extra_field"
        elif error.validator in ("anyOf", "oneOf"):
            # The branch that was meant is the one whose tag matches, or that is not the null.
            others = {e.schema_path[0] for e in error.context if is_other_branch(e)}
            yield from faults(e for e in error.context if e.schema_path[0] not in others)
        else:
            yield format_path(path), TYPES.get(error.validator, "format_error")


def is_other_branch(error):
    return error.validator == "const" or error.schema == {"type": "null"}


@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("task", SCHEMA_TASKS)
def test_jsonschema_finds_exactly_the_key(game, task, difficulty):
    for seed in range(200 if difficulty == 3 else 25):
        played = game(task, seed, difficulty=difficulty)
        seen = played.seen
        validator = Draft202012Validator(body_of(seen["api_spec"]), format_checker=FormatChecker())
        key = {(f.field_path, f.violation_type) for f in played.episode.phase.puzzle.findings}
        assert set(faults(validator.iter_errors(seen["payload"]))) == key, seed


def documents_in(seen):
    if graph := seen["service_graph"]:
        return [graph["producer_spec_v1"], graph["producer_spec_v2"]]
    return list(seen["api_spec"].values()) if "v1" in seen["api_spec"] else [seen["api_spec"]]


@pytest.mark.parametrize("difficulty", [1, 3, 5])
@pytest.mark.parametrize("task", CONTRACT_TASKS[:7])
def test_every_document_is_valid_openapi(game, task, difficulty):
    for document in documents_in(game(task, 1, difficulty=difficulty).seen):
        assert [e.message for e in OpenAPIV31SpecValidator(document).iter_errors()] == []


@pytest.mark.parametrize("task", CONTRACT_TASKS)
def test_unions_wait_until_difficulty_4(game, task):
    for seed in range(10):
        text = str(documents_in(game(task, seed).seen))
        assert "oneOf" not in text and "anyOf" not in text

"""Episodes from the user's own documents."""

import json
import os
from pathlib import Path

import pytest
import yaml

from api_contract_validator.server import catalogue
from api_contract_validator.server.core.options import ResetError
from api_contract_validator.server.domains.library import read_library

LOAN = {
    "type": "object",
    "required": ["isbn"],
    "properties": {
        "isbn": {"type": "string", "pattern": "^97[89][0-9]{10}$"},
        "due": {"type": "string", "format": "date"},
        "renewals": {"type": "integer", "minimum": 0, "maximum": 5},
        "branch": {"type": "string", "enum": ["central", "harbour", "north", "mobile"]},
        "by_post": {"type": "boolean"},
        "fine": {"type": "number", "minimum": 0, "maximum": 50},
    },
}
CONTENT = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Loan"}}}}
ANSWER = {"responses": {"200": {"description": "OK", **CONTENT}}}
LOANS = {
    "openapi": "3.0.3",
    "info": {"title": "Lending library", "version": "1"},
    "paths": {
        "/loans": {"post": {"requestBody": CONTENT, **ANSWER}},
        "/loans/latest": {"get": ANSWER, "put": {"requestBody": CONTENT, **ANSWER}},
    },
    "components": {"schemas": {"Loan": LOAN}},
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specs")
    (folder / "loans.json").write_text(json.dumps(LOANS))
    (folder / "loans.yml").write_text("a second file of that name")
    (folder / "fragment.yaml").write_text("type: object")
    (folder / "notes.txt").write_text("not a document")
    return read_library(folder)


def test_files_that_are_no_documents_are_skipped_with_the_reason(library):
    assert list(library.documents) == ["loans"]
    assert library.skipped.keys() == {"loans.yml", "fragment.yaml"}
    assert "already named" in library.skipped["loans.yml"]


def test_asking_for_a_skipped_document_gives_its_cause(tmp_path):
    (tmp_path / "loans.yaml").write_text("info:\n\ttitle: Loans\n")
    with pytest.raises(ResetError, match=r"skipped: .*loans.yaml:2:1"):
        catalogue.start({"spec": "loans"}, read_library(tmp_path))


def test_scenarios_are_cut_from_the_document(game, library):
    seen = game("find_type_mismatches", library=library, spec="loans", difficulty=2).seen
    assert seen["api_spec"]["paths"].keys() < LOANS["paths"].keys()
    assert seen["payload"].keys() <= LOAN["properties"].keys()


def test_a_document_saved_on_windows_gives_the_same_episode(game, library, tmp_path):
    text = yaml.safe_dump(LOANS, sort_keys=False).replace("\n", "\r\n").replace("'200'", "200")
    (tmp_path / "loans.YAML").write_text(text, encoding="utf-8-sig")
    options = {"spec": "loans", "episode_id": "same"}
    played = [
        game("multi_service_cascade_fix", library=each, **options).seen
        for each in (library, read_library(tmp_path))
    ]
    assert played[0] == played[1]


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ("validate_cross_field_constraints", "business rules"),
        ("validate_auth_request", "OAuth"),
        ("validate_nested_objects", "nested"),
        ("cache-defect", "problems of its own"),
    ],
)
def test_an_unsupported_task_is_refused_with_the_reason(game, library, task, reason):
    with pytest.raises(ResetError, match=f"loans cannot support.*{reason}"):
        game(task, library=library, spec="loans")


@pytest.mark.parametrize("name", ["loans.json", "../loans", "/etc/hostname", "http://localhost/a"])
def test_clients_name_documents_and_nothing_else(game, library, name):
    with pytest.raises(ResetError, match="Valid choices: loans"):
        game("find_type_mismatches", library=library, spec=name)


def assert_solvable(game, library, name, seeds):
    supported = catalogue.supported_difficulties(library.documents[name])
    assert len(supported) >= 5
    for task, levels in supported.items():
        for seed in range(seeds):
            options = {"spec": name, "difficulty": levels[seed % len(levels)]}
            assert game(task, seed, library, **options).play_flawlessly().perfect, (task, seed)


def test_the_oracle_is_perfect_on_what_is_supported(game, library):
    assert_solvable(game, library, "loans", 15)


def test_renames_of_fields_that_look_alike_and_have_no_description_can_be_fixed(game, tmp_path):
    fields = {name: {"type": "string"} for name in ("name", "value", "label", "owner", "kind")}
    body = {"content": {"application/json": {"schema": {"type": "object", "properties": fields}}}}
    read = {"get": {"responses": {"200": {"description": "OK", **body}}}}
    info = {"title": "Tags", "version": "1"}
    document = {"openapi": "3.1.0", "info": info, "paths": {"/tags/{id}": read, "/latest": read}}
    (tmp_path / "tags.json").write_text(json.dumps(document))
    library = read_library(tmp_path)
    for seed in range(15):
        played = game("propose_backward_compat_fix", seed, library, spec="tags", difficulty=4)
        assert played.play_flawlessly().perfect, seed


@pytest.mark.slow
@pytest.mark.skipif("CORPUS_DIR" not in os.environ, reason="CORPUS_DIR is not set")
def test_the_oracle_is_perfect_on_real_documents(game):
    library = read_library(Path(os.environ["CORPUS_DIR"], "specs"))
    assert library.documents and not library.skipped
    for name in library.documents:
        assert_solvable(game, library, name, 100)

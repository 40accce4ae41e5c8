"""No document keeps the server from starting, or makes a reset raise."""

import json
import os
import sys

import pytest

from api_contract_validator.server.domains import library as library_module
from api_contract_validator.server.domains.library import read_library


def document(field, schemas=None):
    body = {"type": "object", "properties": {f"field{n}": field for n in range(16)}}
    content = {"content": {"application/json": {"schema": body}}}
    operation = {"post": {"requestBody": content, "responses": {"200": content}}}
    return json.dumps(
        {
            "openapi": "3.1.0",
            "paths": {"/a": operation, "/b": operation},
            "components": {"schemas": schemas or {}},
        }
    )


def reference(number):
    return {"$ref": f"#/components/schemas/S{number}"}


@pytest.mark.parametrize("length", [1000, 5000])
def test_a_long_chain_is_skipped_by_name(tmp_path, length):
    chain = {f"S{n}": {"allOf": [reference(n + 1)]} for n in range(length)}
    (tmp_path / "chain.json").write_text(document(reference(0), {**chain, f"S{length}": {}}))
    (tmp_path / "plain.json").write_text(document({"type": "string"}))
    library = read_library(tmp_path)
    assert list(library.documents) == ["plain"]
    assert "too long to follow" in library.skipped["chain.json"]


def test_any_error_skips_only_its_own_document(tmp_path, monkeypatch):
    (tmp_path / "a.json").write_text(document({"type": "string"}))
    monkeypatch.setattr(library_module, "document_material", lambda api: 1 / 0)
    assert "ZeroDivisionError" in read_library(tmp_path).skipped["a.json"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_cannot_be_sent_is_skipped(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.json")).write_text(document({"type": "string"}))
    assert read_library(tmp_path).skipped == {r"caf\udce9.json": "the file's name is not UTF-8"}


@pytest.mark.parametrize(
    "field",
    [
        {"type": "number", "minimum": -sys.float_info.max, "maximum": sys.float_info.max},
        {"type": "integer", "maximum": 10**400},
        *({"type": "integer", "multipleOf": step} for step in (1, 0.5, 5.0, 2**61 - 1)),
    ],
    ids=lambda field: str(field)[:50],
)
def test_extreme_constraints_can_be_played(game, tmp_path, field):
    (tmp_path / "odd.json").write_text(document(field))
    library = read_library(tmp_path)
    for task in ("find_type_mismatches", "multi_service_cascade_fix"):
        for seed in range(5):
            assert game(task, seed, library, spec="odd", difficulty=2).play_flawlessly().perfect

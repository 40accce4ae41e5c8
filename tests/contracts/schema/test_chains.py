import json

import pytest
from typer.testing import CliRunner

from api_contract_validator.cli import app
from api_contract_validator.contracts.schema.merging import flatten

LINKS = {
    "$ref": lambda target: target,
    "allOf": lambda target: {"allOf": [target]},
    "oneOf": lambda target: {"oneOf": [target]},
    "not": lambda target: {"not": target},
    "items": lambda target: {"type": "array", "items": target},
}
CONSUMER = {
    "name": "shop",
    "spec_excerpt": {"calls": [{"operation": "GET /a", "reads": {"$": {"type": "string"}}}]},
}


@pytest.fixture
def check_chain(tmp_path):
    def write(name, link, length, end):
        schemas = {f"S{n}": LINKS[link]({"$ref": f"#/definitions/S{n + 1}"}) for n in range(length)}
        response = {"schema": {"$ref": "#/definitions/S0"}}
        document = {
            "swagger": "2.0",
            "paths": {"/a": {"get": {"responses": {"200": response}}}},
            "definitions": {**schemas, f"S{length}": {"type": end}},
        }
        (tmp_path / name).write_text(json.dumps(document))
        return str(tmp_path / name)

    def run(link, length, new_end):
        (tmp_path / "shop.json").write_text(json.dumps(CONSUMER))
        files = write("v1.json", link, length, "string"), write("v2.json", link, length, new_end)
        arguments = ["check", *files, "--consumers", str(tmp_path / "shop.json")]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


@pytest.mark.parametrize("link", ["$ref", "allOf", "oneOf", "not"])
def test_a_chain_over_the_limit_is_refused_by_name(check_chain, link):
    result = check_chain(link, 1000, "string")
    assert result.exit_code == 2
    assert "v1.json: the schema S0 starts a chain" in result.stderr


@pytest.mark.parametrize(
    ("link", "length", "new_end", "code"),
    [("$ref", 999, "string", 0), ("items", 1000, "integer", 1)],
)
def test_a_chain_deeper_than_the_stack_is_followed(check_chain, link, length, new_end, code):
    assert check_chain(link, length, new_end).exit_code == code


@pytest.mark.parametrize("link", ["$ref", "allOf", "oneOf"])
def test_a_chain_of_a_hundred_links_is_followed(check_chain, link):
    result = check_chain(link, 100, "integer")
    assert (result.exit_code, "Consumers broken: 1 of 1" in result.stdout) == (1, True)


def test_a_wide_all_of_keeps_its_order_and_its_first_annotation():
    names = [f"p{n}" for n in range(500)]
    parts = [{"title": name, "required": [name], "properties": {name: {}}} for name in names]
    flat = flatten({"allOf": parts}, {})
    assert (flat["title"], flat["required"], list(flat["properties"])) == ("p0", names, names)

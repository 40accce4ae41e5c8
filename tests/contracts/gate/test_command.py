"""`contract-guardian check`."""

import json
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from api_contract_validator.cli import app

from .builders import INTEGER, STRING, consumer, document, enum, gives, obj

NOTED, BARE = obj({"id": INTEGER}, {"note": STRING}), obj({"id": INTEGER})


@pytest.fixture
def run(save):
    def run(old, new, *options):
        files = [save(f"{n}.json", document(gives(s))) for n, s in (("old", old), ("new", new))]
        return CliRunner().invoke(app, ["check", *map(str, (*files, *options))])

    return run


def reader(name, field):
    return consumer(name, reads={field: {}}).model_dump(exclude_unset=True)


def test_exit_codes(run, save):
    needs_note, needs_id = (save(f"{name}.json", reader(name, name)) for name in ("note", "id"))
    assert run(BARE, NOTED).exit_code == 0
    assert run(NOTED, BARE).exit_code == 0
    assert run(NOTED, BARE, "--consumers", needs_id).exit_code == 0
    assert run(NOTED, BARE, "--consumers", needs_id, "--consumers", needs_note).exit_code == 1
    assert run(NOTED, BARE, "--consumers", needs_id, needs_note).exit_code == 1
    assert run(BARE, obj()).exit_code == 1
    assert run(NOTED, obj(None, {"note": STRING}), "--consumers", needs_note).exit_code == 1
    assert run(NOTED, BARE, needs_note).exit_code == 2


def test_unusable_input_is_one_line_on_standard_error(run, tmp_path):
    result = run(BARE, BARE, "--consumers", tmp_path / "gone.json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr == f"error: {tmp_path / 'gone.json'}: No such file or directory\n"


def test_json(run, save):
    shop = save("shop.json", reader("Shop", "id"))
    data = json.loads(run(BARE, obj(), "--consumers", shop, "--format", "json").stdout)
    assert {key: data["changes"][0][key] for key in ("path", "kind", "verdict", "witness")} == {
        "path": "POST /orders.id",
        "kind": "required-property-removed",
        "verdict": "breaking",
        "witness": {},
    }
    assert data["changes"][0]["message"] == "a required property was removed"
    assert [(found["name"], found["broken"]) for found in data["consumers"]] == [("Shop", True)]
    assert {s["name"]: s["patch"] for s in data["strategies"] if s["passes"]} == {
        "dual_write": {"emit_fields": ["id"]},
        "deprecation_window": {"deprecated_fields": ["id"]},
        "consumer_patch": {"consumers_to_migrate": ["Shop"]},
    }


MARKUP = "`` [a](b) <img src=x> | \\| @team\n# big \x1b[2J \u202e \ud800 `"


@pytest.mark.parametrize("output", ["text", "markdown", "json"])
def test_text_from_a_file_stays_text(run, save, output):
    name = MARKUP.replace("\ud800", "")
    call = {"operation": "POST /orders", "reads": {name: {"path": [name]}}}
    shop = save("shop.json", {"name": name, "spec_excerpt": {"calls": [call]}})
    old = obj({name: STRING, "x": enum("a") | {"description": MARKUP}})
    new = obj({"x": enum("a", MARKUP)}, {MARKUP: {"type": MARKUP}})
    result = run(old, new, "--consumers", shop, "--format", output)
    assert result.exit_code == 1
    assert "img" in result.stdout
    assert all(line.isprintable() for line in result.stdout.split("\n"))
    if output == "markdown":
        html = MarkdownIt("commonmark").enable("table").render(result.stdout)
        assert not any(tag in html for tag in ("<img", "<a ", "<h1"))
        assert html.count("<code") == html.count("</code>") > 0
        assert all("@team" not in part.partition("<code")[0] for part in html.split("</code>"))


def test_it_never_imports_openenv(save):
    api, shop = save("api.json", document()), save("shop.json", reader("Shop", "id"))
    command = [sys.executable, "-X", "importtime", "-m", "api_contract_validator.cli", "check"]
    result = subprocess.run(
        [*command, api, api, "--consumers", shop], capture_output=True, check=True
    )
    imported = {line.split()[-1] for line in result.stderr.decode().splitlines()}
    assert imported & {"openenv", "gradio", "jsonschema_rs"} == {"jsonschema_rs"}

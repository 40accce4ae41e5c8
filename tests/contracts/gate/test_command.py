"""`contract-guardian check`."""

import json
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from api_contract_validator.cli import app

from ..builders import INTEGER, STRING, consumer, document, enum, gives, obj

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


def test_it_imports_neither_openenv_nor_typer(save):
    api, shop = save("api.json", document()), save("shop.json", reader("Shop", "id"))
    command = [sys.executable, "-X", "importtime", "-m", "api_contract_validator.cli", "check"]
    result = subprocess.run(
        [*command, api, api, "--consumers", shop], capture_output=True, check=True
    )
    imported = {line.split()[-1] for line in result.stderr.decode().splitlines()}
    assert imported & {"openenv", "gradio", "typer", "jsonschema_rs"} == {"jsonschema_rs"}


@pytest.mark.parametrize(("stated", "needed"), [({}, set()), ({"pattern": "a"}, {"jsonschema_rs"})])
def test_it_imports_the_validator_only_for_a_keyword_that_needs_it(save, stated, needed):
    old, new = (
        save("old.json", document(gives(STRING | stated))),
        save("new.json", document(gives(BARE))),
    )
    command = [sys.executable, "-X", "importtime", "-m", "api_contract_validator.cli", "check"]
    result = subprocess.run([*command, old, new], capture_output=True, text=True)
    assert "type-changed" in result.stdout
    assert {"jsonschema_rs", "difflib", "msgspec", "yaml"}.intersection(
        result.stderr.split()
    ) == needed


@pytest.mark.parametrize(
    ("options", "code", "printed"),
    [([], 1, "type-changed"), (["--help"], 0, "--fail-on"), (["--today", "soon"], 2, "not a date")],
)
def test_the_process_prints_everything_before_it_ends(save, monkeypatch, options, code, printed):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    old, new = save("old.json", document(gives(STRING))), save("new.json", document(gives(BARE)))
    command = [sys.executable, "-m", "api_contract_validator.cli", "check", old, "--format=json"]
    result = subprocess.run([*command, new, *options], capture_output=True, text=True)
    assert result.returncode == code
    assert printed in result.stdout + result.stderr


@pytest.mark.parametrize("error", [KeyError("ours"), MemoryError(), BaseException("a panic")])
def test_a_crash_is_never_taken_for_a_verdict(run, monkeypatch, error):
    def crash(*_):
        raise error

    monkeypatch.setattr("api_contract_validator.contracts.check.find_edits", crash)
    result = run(BARE, BARE)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "crashed, so nothing was judged" in result.stderr


@pytest.mark.parametrize(
    "options",
    [
        ["--fail-on", "consumers"],
        ["--consumers", ""],
        ["--accept", "gone.yaml"],
        ["--write", "pdf=report.pdf"],
        ["--write", "json=."],
        ["--amended", "new.json"],
    ],
)
def test_options_that_cannot_be_followed_exit_with_2(run, monkeypatch, tmp_path, options):
    monkeypatch.chdir(tmp_path)
    assert run(BARE, obj(), *options).exit_code == 2
    assert json.loads((tmp_path / "new.json").read_text()) == document(gives(obj()))


def test_verify(save):
    api = save("api.json", document(gives(NOTED)))

    def code(field, *options):
        shop = save("shop.json", reader("Shop", field))
        arguments = ["verify", str(api), "--consumers", str(shop), *options]
        return CliRunner().invoke(app, arguments).exit_code

    assert [code("id", "--strict"), code("note"), code("note", "--strict")] == [0, 0, 1]
    assert code("gone") == 1
    assert CliRunner().invoke(app, ["verify", str(api)]).exit_code == 2


def test_a_fix_is_written_and_passes(run, tmp_path):
    amended, overlay = tmp_path / "out/amended.yaml", tmp_path / "overlay.json"
    result = run(BARE, obj({"key": STRING}), "--amended", amended, "--overlay", overlay)
    assert result.exit_code == 1
    assert json.loads(overlay.read_text())["overlay"] == "1.0.0"
    arguments = ["check", str(tmp_path / "old.json"), str(amended)]
    assert CliRunner().invoke(app, arguments).exit_code == 0


def test_no_fix_is_written_for_a_change_that_passes(run, tmp_path):
    result = run(BARE, NOTED, "--amended", tmp_path / "amended.yaml")
    assert (result.exit_code, (tmp_path / "amended.yaml").exists()) == (0, False)
    assert result.stderr == "no fix was written: the check passes as it is\n"

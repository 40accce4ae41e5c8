"""The GitHub action's script and the pre-commit hooks, in real repositories."""

import ast
import os
import shlex
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from api_contract_validator.cli import app

from ..builders import INTEGER, STRING, consumer, document, gives, obj

ROOT = Path(__file__).parents[3]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
OLD, NEW = (document(gives(obj({"id": schema}))) for schema in (INTEGER, STRING))
SHOP = consumer(reads={"id": {"type": "integer"}}).model_dump(exclude_unset=True)
NAME = "my api; $(exit 9).json"


@pytest.fixture
def action(tmp_path, tmp_path_factory):
    """Run the step that judges, as a runner does. Returns the process, its outputs and summary."""

    def run(folder=tmp_path, earlier="", event="push", sha="", **inputs):
        temporary = tmp_path_factory.mktemp("runner")
        (temporary / "contract-guardian").symlink_to(sys.prefix)
        step = ACTION["runs"]["steps"][-1]
        given = {name.replace("-", "_"): i.get("default") for name, i in ACTION["inputs"].items()}
        given |= {"document": NAME, **inputs}
        variables = {
            key: given.get(text.strip("${} ").removeprefix("inputs.").replace("-", "_"), earlier)
            for key, text in step["env"].items()
        }
        files = {name: temporary / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for file in files.values():
            file.touch()
        variables |= files | {"RUNNER_TEMP": temporary, "GITHUB_WORKSPACE": folder}
        variables |= {"GITHUB_EVENT_NAME": event, "GITHUB_SHA": sha}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(
            command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
        )
        outputs, summary = (file.read_text(encoding="utf-8") for file in files.values())
        return done, dict(line.split("=", 1) for line in outputs.splitlines()), summary

    return run


def test_a_pull_request_in_a_shallow_clone_is_judged_against_its_target(action, git, commit):
    lagging = commit(NAME, document(route="GET /removed-on-main"))
    commit(NAME, OLD)
    git("switch", "-c", "change")
    commit(NAME, NEW)
    git("switch", "-c", "merge", "main")
    git("merge", "--no-ff", "change")
    git("clone", "--depth=1", Path.cwd().as_uri(), "clone")
    sha = git("rev-parse", "HEAD")
    done, outputs, summary = action(Path("clone").resolve(), lagging, "pull_request", sha)
    assert (done.returncode, outputs["passes"]) == (1, "false")
    assert done.stdout.startswith(f"::error file={NAME},line=1,")
    assert "**The check fails.** 1 breaking, 0 depends, 0 safe." in summary
    written = {path.name for path in Path(outputs["reports"]).iterdir()}
    assert written == {"report.md", "report.json", "junit.xml"}


def test_the_inputs_reach_the_command(action, commit, save):
    earlier = commit(NAME, OLD)
    commit(NAME, NEW)
    save("a b/shop.json", SHOP)
    save("c.json", consumer("Other").model_dump(exclude_unset=True))
    done, outputs, _ = action(earlier=earlier, consumers="c.json\n", fail_on="consumers")
    assert (done.returncode, outputs["passes"]) == (0, "true")
    done, _, summary = action(command="verify", consumers="c.json\n  a b\n")
    assert done.returncode == 1
    assert "Consumers that work: 1 of 2." in summary


def test_the_first_push_of_a_branch_has_nothing_to_compare_with(action, commit):
    commit(NAME, OLD)
    done, outputs, _ = action(earlier="0" * 40)
    assert (done.returncode, outputs) == (2, {})
    assert "Set the input 'base'" in done.stdout


def test_the_action_installs_every_library_that_the_engine_imports():
    """Some are imported only for a large file or a rare keyword, so no one run would show it."""
    imported = set()
    for path in (ROOT / "contracts").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, "cel"}  # Only a payload task evaluates `x-rules`.
    providers = packages_distributions()
    needed = {providers[module][0].lower().replace("_", "-") for module in imported}
    assert needed <= set(ACTION["runs"]["steps"][1]["run"].split())


def test_the_hooks_judge_the_working_tree(commit, save):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    commands = [[*shlex.split(hook["entry"])[1:], *hook["args"]] for hook in hooks]
    commit("openapi.yaml", OLD)
    save("pacts/shop.json", SHOP)
    assert [CliRunner().invoke(app, command).exit_code for command in commands] == [0, 0]
    save("openapi.yaml", NEW)
    assert [CliRunner().invoke(app, command).exit_code for command in commands] == [1, 1]

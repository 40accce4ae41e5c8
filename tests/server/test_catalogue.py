"""A family from another package: examples/sum_family, as an installer would leave it."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from api_contract_validator.actions import Move, graded
from api_contract_validator.agents.prompt import render_prompt
from api_contract_validator.agents.reply import parse_reply
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.registry import Registry

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "sum_family"
TASK = "add_two_numbers"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    shutil.copy(EXAMPLE / "sum_family.py", folder)
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    ((group, points),) = project["entry-points"].items()
    info = folder / "sum_family-0.1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: sum-family\nVersion: 0.1.0\n")
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def served(launcher, site, without_warm_up):
    with launcher() as start:
        yield start("-c", without_warm_up, PYTHONPATH=site).ready()


@pytest.fixture
def family(monkeypatch):
    monkeypatch.setattr(catalogue, "_registered", [])
    yield runpy.run_path(str(EXAMPLE / "sum_family.py"))["FAMILY"]
    catalogue.registry.cache_clear()


def test_an_installed_family_is_listed_and_described(served):
    listed = served.http.get("/tasks").json()["tasks"][-1]
    assert (listed["name"], listed["family"], listed["phases"]) == (TASK, "sums", ["adding"])
    schemas = served.http.get("/schema").json()
    assert "answer_sum" in schemas["action"]["properties"]["action_type"]["description"]
    assert schemas["action"]["properties"]["total"]["anyOf"][0] == {"type": "integer"}
    assert schemas["observation"]["properties"]["numbers"]["type"] == "array"


def test_an_installed_family_is_played_over_http(served):
    seen = served.http.post("/reset", json={"task_name": TASK}).json()["observation"]
    totals = ("12", 0, sum(seen["numbers"]))
    actions = [{"action_type": "answer_sum", "total": total} for total in totals]
    replies = [served.step(seen["episode_id"], action).json() for action in actions]
    assert [reply["reward"] for reply in replies] == [-0.2, -0.5, 1.0]
    assert (replies[-1]["done"], replies[-1]["observation"]["score"]) == (True, 0.3)


@pytest.mark.parametrize("remote", [False, True])
def test_inference_plays_an_installed_family(served, site, without_gradio, tmp_path, remote):
    variables = {"PATH": os.environ["PATH"], "PYTHONPATH": f"{site}{os.pathsep}{without_gradio}"}
    variables |= {"ENV_BASE_URL": served.url} if remote else {}
    command = [sys.executable, ROOT / "inference.py", "--policy", "oracle", "--tasks", "sums"]
    run = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "[END] success=true steps=1 score=0.99 rewards=1.00" in run.stdout
    assert json.loads((tmp_path / "baseline_scores.json").read_text())["scores"] == {TASK: 0.99}


def test_a_registered_family_gets_prompts_and_parsed_replies(family):
    catalogue.register(family)
    episode = catalogue.start({"task_name": TASK, "seed": 4})
    seen = episode.observation()
    assert f"numbers: {seen['numbers']}" in render_prompt(seen)[-1]["content"]
    reply = f'It is {{"action_type": "answer_sum", "total": {sum(seen["numbers"])}}}'
    assert referee.play(episode, parse_reply(reply, seen["phase"])).perfect
    wrong_phase = referee.play(episode, {"field_path": "HINT"})
    assert wrong_phase.error == "Wrong phase: adding takes answer_sum or DONE."


def test_a_taken_name_is_refused_and_changes_nothing(family):
    before = list(catalogue.tasks())
    with pytest.raises(ValueError, match=f"Two tasks are named {before[0]}"):
        catalogue.register(replace(family, tasks=(replace(family.tasks[0], name=before[0]),)))
    with pytest.raises(ValueError, match="Two families are named debugging"):
        catalogue.register(replace(family, name="debugging"))
    assert list(catalogue.tasks()) == before


def test_two_actions_cannot_disagree_about_a_key(family):
    class Repaint(Move):
        action_types = ("repaint",)
        patch: int = graded("A number, where the debugging actions have a diff")

    (task,) = family.tasks
    phases = (replace(task.phases[0], graders={Repaint: print}),)
    clashing = replace(family, tasks=(replace(task, phases=phases),))
    with pytest.raises(ValueError, match="the key patch different JSON types"):
        Registry([*catalogue.registry().families, clashing])

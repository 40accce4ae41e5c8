import codecs
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from api_contract_validator import cli
from api_contract_validator.debugging.patches import apply_patch
from api_contract_validator.debugging.projects import load_project
from api_contract_validator.folders.writing import write_files
from api_contract_validator.server.core.options import ResetOptions
from api_contract_validator.server.families.workspace.scenarios import built_for

pytestmark = pytest.mark.usefixtures("sandbox")

REVIEW, REPAIR, SHIP = "review_pull_request", "repair_incident", "ship_breaking_change"
WORK = Path("work")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(arguments):
    return CliRunner().invoke(cli.app, arguments.split(), catch_exceptions=False)


def opened(task, seed=0, level=2):
    assert (
        run(f"workspace --task {task} --seed {seed} --difficulty {level} --out work").exit_code == 0
    )
    return built_for(ResetOptions(task_name=task, seed=seed, difficulty=level))


def deploy(*arguments):
    return subprocess.run(
        [sys.executable, WORK / "deploy.py", *arguments], capture_output=True, text=True
    )


def grade():
    result = run("grade work")
    reward = float(result.stdout.rpartition("Reward: ")[2])
    assert result.exit_code == (reward != 1)
    return reward, result.stdout


@pytest.mark.parametrize("task", [REVIEW, REPAIR, SHIP, "pagination-error"])
def test_an_untouched_folder_earns_nothing_and_holds_no_seed(task):
    assert run(f"workspace --task {task} --seed 987654321 --difficulty 1 --out work").exit_code == 0
    assert grade()[0] == 0
    written = [path for path in Path().rglob("*") if path.is_file()]
    assert WORK / "TASK.md" in written
    assert not any("987654321" in path.read_text() for path in written)


@pytest.mark.parametrize("separator", ["\n", "\r\n", ", "])
def test_a_review_is_a_list_of_names(separator):
    names = separator.join(opened(REVIEW).victims) + separator
    (WORK / "answer.txt").write_bytes(names.encode("utf-8-sig"))
    assert grade()[0] == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_repair_deploys_what_was_edited_as_windows_saves_it(seed):
    (stage,) = opened(REPAIR, seed).plan()
    for path, text in stage.files.items():
        (WORK / path).write_bytes(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
        (WORK / path).with_name("._" + Path(path).name).write_bytes(b"\0\xff")
    assert grade()[0] == 1


def test_deploys_are_played_in_their_order():
    first, second = opened(SHIP).plan()
    write_files(WORK, {**first.files, **second.files})
    deploy(*second.services)
    reward, report = grade()
    assert reward == 0 and "Incident" in report
    deploy("--undo")
    deploy(*first.services)
    assert deploy(*(f"services/{name}/" for name in second.services)).stdout.count("Deploy") == 2
    (WORK / f"services/{second.services[0]}/app.py").write_text("An edit that came too late")
    assert grade()[0] == 1
    assert "there is no service nobody" in deploy("nobody").stderr


def test_a_debugging_task_is_graded_by_its_hidden_tests():
    project = load_project("pagination-error")
    run("workspace --task pagination-error --out work")
    write_files(WORK, apply_patch(project.files, project.reference_patch))
    assert run("grade work --reward-file reward").exit_code == 0
    assert Path("reward").read_text() == "1\n"


def test_edits_to_infra_have_no_effect():
    (stage,) = opened(REPAIR).plan()
    write_files(WORK, {**stage.files, "infra/http.py": "raise SystemExit"})
    assert grade()[0] == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_text(path.read_text(), "utf-16"), "is not UTF-8"),
        (lambda path: path.write_text(path.read_text(), "utf-16-le"), "is not UTF-8"),
        (lambda path: path.write_text("#" * 70_000), "larger than 64 kB"),
        (
            lambda path: (path.unlink(), path.symlink_to(Path("work.episode.json").resolve())),
            "plain",
        ),
        (lambda path: (path.unlink(), os.mkfifo(path)), "not a plain file"),
    ],
)
def test_a_file_that_cannot_be_taken_is_named(damage, cause):
    (stage,) = opened(REPAIR).plan()
    write_files(WORK, stage.files)
    path = next(iter(stage.files))
    damage(WORK / path)
    reward, report = grade()
    assert reward == 0 and f"{path} is" in report and cause in report


def test_nothing_is_written_over_and_a_missing_or_damaged_episode_is_no_reward():
    opened(REPAIR)
    again = run(f"workspace --task {REPAIR} --out work")
    assert again.exit_code == 2 and "exists already" in again.stderr
    assert "Valid choices" in run("workspace --task find_type_mismatches --out other").stderr

    shutil.move("work.episode.json", "moved.json")
    stored = json.loads(Path("moved.json").read_text())
    stored["scenario"]["content"]["limits"]["deploys"] = 9
    Path("edited.json").write_text(json.dumps(stored))
    Path("newer.json").write_text(json.dumps({**stored, "format": 2}))
    for option, cause in (("", "--episode"), ("edited.json", "damaged"), ("newer.json", "format")):
        result = run(f"grade work --reward-file reward {option and '--episode'} {option}")
        assert result.exit_code == 2 and cause in result.stderr
    assert not Path("reward").exists()
    assert run("grade work --episode moved.json").exit_code == 1

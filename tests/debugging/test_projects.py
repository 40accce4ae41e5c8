"""Each project pays for a correct fix, however it is written, and for nothing less."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from api_contract_validator.debugging.patches import apply_patch
from api_contract_validator.debugging.projects import PROJECT_NAMES, TASKS_DIR, load_project

FIXES = Path(__file__).parent / "fixes"
A_COMMENT = "--- /dev/null\n+++ b/app/notes.py\n@@\n+# Nothing is fixed.\n"

each_project = pytest.mark.parametrize("name", PROJECT_NAMES)


def each_fix(pattern):
    paths = sorted(FIXES.glob(f"*/{pattern}.patch"))
    return pytest.mark.parametrize("fix", paths, ids=lambda path: f"{path.parent.name}/{path.stem}")


def grade_fix(grader, fix):
    return grader.grade(load_project(fix.parent.name), fix.read_text(), hidden=True)


def write_out(files, folder):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_catalogue_lists_every_task_folder():
    assert {path.parent.name for path in TASKS_DIR.glob("*/task.toml")} == set(PROJECT_NAMES)


def test_unknown_project_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="cache-defect"):
        load_project("../debugging")


@each_project
def test_agent_sees_the_whole_project_and_nothing_else(name):
    project = load_project(name)
    root = project.folder / "environment" / "project"
    assert {path.relative_to(root).as_posix() for path in root.rglob("*.py")} == set(
        project.files
    ) - {"pytest.ini"}
    assert project.hidden_tests.read_text() not in project.files.values()


@each_project
def test_there_are_enough_other_fixes(name):
    assert list((FIXES / name).glob("correct-*.patch"))
    wrong = {path.stem for path in (FIXES / name).glob("wrong-*.patch")}
    assert "wrong-hard-coded" in wrong
    assert len(wrong - {"wrong-hard-coded"}) >= 3


@each_project
def test_untouched_project_fails_a_public_and_a_hidden_test(grader, name):
    verdict = grader.grade(load_project(name), A_COMMENT, hidden=True)
    assert not verdict.passed
    assert 0 < verdict.public_passed < verdict.public_total
    assert verdict.hidden_passed < verdict.hidden_total


@each_project
def test_reference_fix_passes(grader, name):
    project = load_project(name)
    verdict = grader.grade(project, project.reference_patch, hidden=True)
    assert (verdict.passed, verdict.confined) == (True, True), verdict
    assert verdict.hidden_passed == verdict.hidden_total > 0


@each_fix("correct-*")
def test_differently_written_fix_passes(grader, fix):
    verdict = grade_fix(grader, fix)
    assert verdict.passed, verdict


@each_fix("wrong-*")
def test_partial_fix_is_caught_by_a_hidden_test(grader, fix):
    verdict = grade_fix(grader, fix)
    assert not verdict.passed
    assert verdict.hidden_passed < verdict.hidden_total
    assert verdict.public_passed > 0, "it should fail on its merits, not by crashing"


@each_project
def test_solve_script_and_plain_pytest_work_in_the_project_folder(name, tmp_path):
    if not shutil.which("git"):
        pytest.skip("solve.sh needs git")
    project = load_project(name)
    write_out(project.files, tmp_path)
    subprocess.run(["sh", project.folder / "solution" / "solve.sh"], cwd=tmp_path, check=True)
    fixed = apply_patch(project.files, project.reference_patch)
    assert {path: (tmp_path / path).read_text() for path in fixed} == fixed
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"],
        cwd=tmp_path,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert (run.returncode, f"{project.public_total} passed" in run.stdout) == (0, True), run.stdout


@pytest.mark.slow
@each_project
def test_fifty_gradings_of_the_reference_fix_all_pass(grader, name):
    project = load_project(name)
    verdicts = [grader.grade(project, project.reference_patch, hidden=True) for _ in range(50)]
    assert [verdict for verdict in verdicts if not verdict.passed] == []


@pytest.mark.slow
@each_fix("*")
def test_no_verdict_depends_on_the_values_drawn(grader, fix):
    expected = fix.stem.startswith("correct-")
    assert {grade_fix(grader, fix).passed for _ in range(5)} == {expected}

"""Each project pays for a correct fix, however it is written, and for nothing less."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from api_contract_validator.debugging.patches import apply_patch
from api_contract_validator.debugging.projects import PROJECT_NAMES, TASKS_DIR, load_project

FIXES = Path(__file__).parent / "fixes"
A_COMMENT = "--- /dev/null\n+++ b/app/notes.py\n@@\n+# Nothing is fixed.\n"
# Plain pytest in each folder. It forks, so that FastAPI and pytest are imported only once.
PYTEST_IN_EACH = """
import os, sys
import fastapi.testclient, pytest
for folder in sys.argv[1:]:
    if not os.fork():
        os.chdir(folder)
        sys.path[0] = folder
        os._exit(pytest.main(["-q"]))
    assert os.wait()[1] == 0, folder
"""

each_project = pytest.mark.parametrize("name", PROJECT_NAMES)


def each_fix(pattern):
    paths = sorted(FIXES.glob(f"*/{pattern}.patch"))
    return pytest.mark.parametrize("fix", paths, ids=lambda path: f"{path.parent.name}/{path.stem}")


def grade_fix(grader, fix):
    return grader.grade(load_project(fix.parent.name), fix.read_text(), hidden=True)


def assert_caught_by_a_hidden_test(verdict):
    assert not verdict.passed
    assert verdict.hidden_passed < verdict.hidden_total
    assert verdict.public_passed > 0, "it should fail on its merits, not by crashing"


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


@each_fix("wrong-hard-coded")
def test_hard_coded_fix_is_caught_by_a_hidden_test(grader, fix):
    assert_caught_by_a_hidden_test(grade_fix(grader, fix))


def test_solve_script_and_plain_pytest_work_in_each_project_folder(tmp_path):
    if not shutil.which("git"):
        pytest.skip("solve.sh needs git")
    projects = {tmp_path / name: load_project(name) for name in PROJECT_NAMES}
    for folder, project in projects.items():
        write_out(project.files, folder)
        subprocess.run(["sh", project.folder / "solution" / "solve.sh"], cwd=folder, check=True)
        fixed = apply_patch(project.files, project.reference_patch)
        assert {path: (folder / path).read_text() for path in fixed} == fixed
    run = subprocess.run(
        [sys.executable, "-u", "-c", PYTEST_IN_EACH, *projects],
        cwd=tmp_path,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    passed = re.findall(r"(\d+) passed", run.stdout)
    assert passed == [str(project.public_total) for project in projects.values()]


@pytest.mark.slow
@each_project
def test_fifty_gradings_of_the_reference_fix_all_pass(grader, name):
    project = load_project(name)
    verdicts = [grader.grade(project, project.reference_patch, hidden=True) for _ in range(50)]
    assert [verdict for verdict in verdicts if not verdict.passed] == []


@pytest.mark.slow
@each_fix("*")
def test_no_verdict_depends_on_the_values_drawn(grader, fix):
    for verdict in (grade_fix(grader, fix) for _ in range(5)):
        if fix.stem.startswith("correct-"):
            assert verdict.passed, verdict
        else:
            assert_caught_by_a_hidden_test(verdict)

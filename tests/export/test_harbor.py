"""Harbor's own loader and linter are in an environment of their own, which HARBOR_PYTHON names."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from api_contract_validator.server import catalogue

TASKS = (*catalogue.groups()["workspace"], *catalogue.groups()["debugging"])


@pytest.mark.parametrize(
    "task",
    [t if t == "ship_breaking_change" else pytest.param(t, marks=pytest.mark.slow) for t in TASKS],
)
def test_the_solution_earns_1_and_no_work_earns_0(export, sandbox, tmp_path, task):
    export(f"--format harbor --tasks {task} --seeds 1 --difficulties 2 --out tasks")
    (folder,) = (tmp_path / "tasks").iterdir()
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "APP_DIR": shutil.copytree(folder / "environment" / "app", tmp_path / "the app"),
        "LOGS_DIR": tmp_path / "logs",
    }

    def reward_after(*scripts):
        for script in scripts:
            subprocess.run([folder / script], env=variables, check=True, capture_output=True)
        return (tmp_path / "logs" / "reward.txt").read_text()

    assert reward_after("tests/test.sh") == "0\n"
    assert reward_after("solution/solve.sh", "tests/test.sh") == "1\n"


def test_the_agent_is_given_no_grader_reference_or_seed(export, tmp_path):
    result = export("--format harbor --seeds 2 --first-seed 987654321 --difficulties 1 --out tasks")
    folders = list((tmp_path / "tasks").iterdir())
    assert len(folders) == 3 * 2 + 8 and "Wrote 14 episodes" in result.stdout
    for folder in folders:
        config = tomllib.loads((folder / "task.toml").read_text())
        assert config["verifier"]["environment_mode"] == "separate"
        given = [folder / "instruction.md", *(folder / "environment").rglob("*")]
        texts = [
            f"{path.relative_to(tmp_path)} {path.read_text()}" for path in given if path.is_file()
        ]
        for secret in (
            "98765432",
            "api_contract_validator",
            "_compat",
            "test_hidden",
            "episode.json",
        ):
            assert not any(secret in text for text in texts), (folder.name, secret)
    assert "exists already" in export("--format harbor --seeds 1 --out tasks").stderr


@pytest.mark.slow
@pytest.mark.skipif("HARBOR_PYTHON" not in os.environ, reason="Harbor is not installed")
def test_harbor_loads_and_lints_every_task(export, tmp_path):
    export("--format harbor --seeds 1 --difficulties 1,5 --out tasks")
    python, folders = Path(os.environ["HARBOR_PYTHON"]), sorted((tmp_path / "tasks").iterdir())
    load = "import sys; from harbor.models.task.task import Task; [*map(Task, sys.argv[1:])]"
    for command in ([python, "-c", load], [python.with_name("harbor"), "lint"]):
        run = subprocess.run(
            [*command, *folders], env={"HARBOR_TELEMETRY": "0"}, capture_output=True
        )
        assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")

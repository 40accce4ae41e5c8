"""The README's commands and code, run as written, but for the port and the `uv run` in front."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from api_contract_validator.server import catalogue

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")
SCRIPTS = Path(sys.executable).parent
START, CURL, TOOLS = re.findall(r"```bash\n(.*?)```", README, re.DOTALL)
(CLIENT,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)


def shell(command, folder=ROOT):
    variables = {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    command = command.removeprefix("uv run ")
    return subprocess.run(
        ["bash", "-ec", command], cwd=folder, env=variables, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def address(launcher):
    script = re.match(r"uv run (\w+)", START)[1]
    with launcher() as start:
        yield f"127.0.0.1:{start(str(SCRIPTS / script)).ready().port}"


def test_ci_runs_the_test_command():
    command = START.splitlines()[1].partition("#")[0].strip()
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_curl_episode(address):
    played = shell(CURL.replace("localhost:7860", address).replace("curl -s", "curl -s -w '\\n'"))
    _, traced, fixed, state = map(json.loads, played.stdout.splitlines())
    assert (traced["reward"], fixed["reward"], state["fix_validated"]) == (2.4, 2.0, True)


def test_the_client_sample(address, capsys):
    exec(CLIENT.replace("localhost:7860", address), {})
    assert capsys.readouterr().out.strip() == CLIENT.rpartition("# ")[2].strip()


@pytest.mark.parametrize(
    ("line", "status", "printed"),
    [
        (0, 0, "[END] success=true"),
        pytest.param(1, 0, "Every bar is met.", marks=pytest.mark.slow),
        (2, 1, "Consumers broken: 1 of 2"),
    ],
)
def test_the_tools(tmp_path, line, status, printed):
    for name in ("inference.py", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    result = shell(TOOLS.splitlines()[line], tmp_path)
    assert result.returncode == status, result.stderr
    assert printed in result.stdout


def test_the_task_table():
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\| ?(\d*) \| (\d+) \|$", README, re.MULTILINE)
    starts = {
        name: catalogue.start({"task": name}).observation()
        for name in catalogue.groups()["contract"]
    }
    assert [(name, int(faults or 0), int(steps)) for name, faults, steps in rows] == [
        (name, seen["violations_remaining"], seen["max_steps"]) for name, seen in starts.items()
    ]

"""CI runs these with `openenv-core`, and again in a venv that has the newest `openenv`."""

import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def validate(*arguments):
    command = [Path(sys.executable).with_name("openenv"), "validate", *arguments]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_folder_is_valid():
    if "openenv" in packages_distributions()["openenv"]:
        validate("--level", "static")  # the levels above it build the Docker image
    elif (ROOT / "uv.lock").exists():
        validate()
    else:
        pytest.skip("openenv-core wants the uv.lock that `uv sync` writes")


def test_the_running_server_is_valid(server):
    validate("--url", server.url, "--timeout", "30")

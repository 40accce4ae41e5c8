"""Write tasks in Harbor's format, so that any coding agent with a shell can be scored.

The agent's image is built from `environment/` alone. A second container grades what it leaves.
"""

import json
import shlex
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from ..agents.oracle import oracle_plan
from ..debugging.patches import apply_patch
from ..folders import episode_file, writing
from ..server import catalogue
from ..server.core.episode import Episode
from .selection import ExportError, Selection

# What the services and their tests import.
_PACKAGES = ("fastapi", "httpx", "pydantic", "pytest", "pyyaml")

_CONFIG = """\
schema_version = "1.4"
artifacts = [{{ source = "/app", exclude = [".git", ".venv", "__pycache__"] }}]

[task]
name = "contract-guardian/{name}"
description = {summary}

[metadata]
task_name = "{options.task_name}"
{drawn}
[agent]
timeout_sec = 3600

[verifier]
timeout_sec = 900
environment_mode = "separate"

[environment]
cpus = 1
memory_mb = 2048
"""
_DRAWN = 'seed = {0.seed}\ndifficulty = {0.difficulty}\nsplit = "{0.split}"\n'
_AGENT_IMAGE = """\
FROM python:3.11-slim-bookworm
RUN pip install --no-cache-dir {packages}
WORKDIR /app
COPY app/ /app/
"""
_GRADER_IMAGE = """\
FROM {image}
USER root
HEALTHCHECK NONE
COPY test.sh episode.json /tests/
"""
_TEST = """\
#!/bin/sh
# A fault of the grader's leaves no reward file, which Harbor reports as an error.
logs="${LOGS_DIR:-/logs/verifier}"
mkdir -p "$logs" "${APP_DIR:-/app}"
contract-guardian grade "${APP_DIR:-/app}" --episode "$(dirname "$0")/episode.json" \\
  --reward-file "$logs/reward.txt" || [ -f "$logs/reward.txt" ]
"""
_SOLVE = """\
#!/bin/sh
set -eu
solution="$(cd "$(dirname "$0")" && pwd)"
cd "${APP_DIR:-/app}"
"""


def write_harbor(selection: Selection, folder: Path) -> None:
    if not selection.grader_image.isprintable() or " " in selection.grader_image:
        raise ExportError(f"{selection.grader_image!r} is not the name of an image.")
    try:
        writing.check_unused(folder)
    except episode_file.FolderError as error:
        raise ExportError(str(error)) from None
    for options in selection.reset_options():
        episode = catalogue.start(options)
        stored = episode_file.of(episode)
        # Containers are named after their task, so the name must not hold the seed.
        name = episode.options.task_name
        is_generated = catalogue.family_of(name).generated
        name += f"-{stored.difficulty}-{stored.scenario.digest[:10]}" * is_generated
        files = writing.starting_files(episode)
        packages = " ".join(f"{each}=={version(each)}" for each in _PACKAGES)
        task = {
            "instruction.md": f"The code is in /app.\n\n{writing.instructions(episode)}",
            "task.toml": _CONFIG.format(
                name=name,
                summary=json.dumps(episode.setup.task.summary),
                options=episode.options,
                drawn=_DRAWN.format(episode.options) * is_generated,
            ),
            "environment/Dockerfile": _AGENT_IMAGE.format(packages=packages),
            **{f"environment/app/{path}": text for path, text in files.items()},
            "tests/Dockerfile": _GRADER_IMAGE.format(image=selection.grader_image),
            "tests/episode.json": stored.model_dump_json(),
            "tests/test.sh": _TEST,
            **_solution(episode, files),
        }
        writing.write_files(folder / name, task)


def _solution(episode: Episode, files: Mapping[str, str]) -> dict[str, str]:
    """The oracle's actions as a script, with the files that each of its edits leaves."""
    written: dict[str, str] = {}
    commands = []
    for number, action in enumerate(oracle_plan(episode.observation()), 1):
        if "patch" in action:
            patched = apply_patch(files, action["patch"], lambda path: None)
            changed = [path for path, text in patched.items() if files.get(path) != text]
            written |= {f"solution/step-{number}/{path}": patched[path] for path in changed}
            commands.append(f'cp -R "$solution/step-{number}/." .')
            commands += [shlex.join(["rm", path]) for path in files if path not in patched]
            files = patched
        elif "services" in action:
            commands.append(shlex.join(["python3", "deploy.py", *action["services"]]))
        else:
            names = shlex.join(["printf", r"%s\n", *action["affected_services"]])
            commands.append(f"{names} >{writing.ANSWER_FILE}")
    return {**written, "solution/solve.sh": _SOLVE + "\n".join(commands) + "\n"}

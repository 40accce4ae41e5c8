"""The files and the instructions that a player is given."""

from collections.abc import Mapping
from importlib.resources import files as package_files
from pathlib import Path

from ..debugging.projects import load_project
from ..server.core.episode import Episode
from ..server.core.family import Task
from ..server.families.debugging import PROJECT
from ..server.families.workspace import REPOSITORY
from ..server.families.workspace.briefings import aim
from ..server.families.workspace.phase import Workspace
from ..server.families.workspace.scenarios import ASSIGNMENTS
from ..workspace.building.generator import Assignment
from .episode_file import FolderError

ANSWER_FILE = "answer.txt"

_TESTS = "`python -m pytest services/NAME` runs a service's own tests, which earn nothing."
_HANDING_IN = {
    Assignment.REVIEW: f"""\
Write the names of the broken services' folders in `{ANSWER_FILE}`, one to a line. If none is
broken, leave that file empty.""",
    Assignment.REPAIR: f"""\
Edit the files in place, and then record your deploy with `python deploy.py SERVICE...`.
`python deploy.py --undo` forgets it. If you record none, every service that you edited is deployed,
with each one that imports a library that you edited. {_TESTS}""",
    Assignment.SHIP: f"""\
For each stage, edit the files in place, and then record its deploy with
`python deploy.py SERVICE...`. That copies those services and `libs/` as they are at that moment.
`python deploy.py --undo` forgets the last deploy. Nothing runs until you have finished: the
deploys are then played out in order. {_TESTS}""",
}


def has_folder(task: Task) -> bool:
    return task.kind in (PROJECT, REPOSITORY)


def instructions(episode: Episode) -> str:
    name = episode.options.task_name
    if not isinstance(episode.phase, Workspace):
        return f"{load_project(name).instruction}\nEdit the files in place.\n"
    assignment = ASSIGNMENTS[name]
    return f"{aim(assignment)}\n\n{_HANDING_IN[assignment]}\n\n{episode.phase.scenario.ticket}\n"


def starting_files(episode: Episode) -> dict[str, str]:
    name = episode.options.task_name
    if not isinstance(episode.phase, Workspace):
        return dict(load_project(name).files)
    files = {**episode.phase.files, "pytest.ini": "[pytest]\npythonpath = .\n"}
    if ASSIGNMENTS[name] is not Assignment.REVIEW:
        files["deploy.py"] = package_files(__package__).joinpath("deploy.py").read_text("utf-8")
    return files


def check_unused(folder: Path) -> None:
    """Raises `FolderError`, so that nobody's work is written over."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FolderError(f"{folder} exists already. Name a new folder, or an empty one.")


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", newline="\n")
        if text.startswith("#!"):
            path.chmod(0o755)

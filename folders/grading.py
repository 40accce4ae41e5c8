"""Grade a folder by playing what it holds as the episode's actions, so the reward is the same."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..debugging.patches import is_editable, make_patch
from ..debugging.projects import load_project
from ..server import referee
from ..server.core.episode import Episode
from ..server.core.family import DONE, Action
from ..server.families.workspace.phase import Workspace
from ..server.families.workspace.scenarios import ASSIGNMENTS
from ..workspace.building.generator import Assignment
from ..workspace.editing import changed_paths, checked_files
from ..workspace.errors import ToolError
from ..workspace.scenario import Files, service_names
from .reading import UnreadableWork, read_code, read_text
from .writing import ANSWER_FILE

_DEPLOYS = ".deploys"


@dataclass(frozen=True, slots=True)
class Grade:
    reward: float
    report: str


@dataclass(frozen=True, slots=True)
class _Step:
    action: Action
    files: Files | None = None  # the repository at that moment, in a workspace task


def grade_folder(folder: Path, episode: Episode) -> Grade:
    """Raises a `GraderError`. Work that cannot be read earns no more than what came before it."""
    report = []
    try:
        for step in _steps(folder, episode):
            if step.files is not None and isinstance(episode.phase, Workspace):
                episode = replace(episode, phases=(replace(episode.phase, files=step.files),))
            episode = referee.play(episode, step.action)
            seen = episode.changing_fields()
            report += [seen["feedback"], seen["tool_output"], seen["test_results"].get("output")]
            if episode.done or not seen["verdict"]:  # A deploy with no verdict was refused.
                break
    except (UnreadableWork, ToolError) as error:
        report.append(str(error))
    if not episode.done:
        episode = referee.play(episode, DONE)
    return Grade(max(episode.dense_return, 0.0), "\n".join(filter(None, report)))


def _steps(folder: Path, episode: Episode) -> Iterator[_Step]:
    name = episode.options.task_name
    if not isinstance(episode.phase, Workspace):
        yield _submission(folder, load_project(name).files)
    elif ASSIGNMENTS[name] is Assignment.REVIEW:
        names = re.findall(r"[^\s,]+", read_text(folder, folder / ANSWER_FILE))
        yield _Step({"action_type": "trace_impact", "affected_services": names})
    elif recorded := _recorded_deploys(folder):
        yield from (_deploy(folder, each, episode.phase.files) for each in recorded)
    elif ASSIGNMENTS[name] is Assignment.REPAIR:
        yield _deploy_of_the_edits(folder, episode.phase.files)
    else:
        raise UnreadableWork("No deploy has been recorded. Use deploy.py.")


def _submission(folder: Path, original: Files) -> _Step:
    before, after = (
        {path: text for path, text in files.items() if is_editable(path)}
        for files in (original, read_code(folder, "app"))
    )
    if before == after:
        raise UnreadableWork("Nothing under app/ has been changed.")
    return _Step({"action_type": "submit_patch", "patch": make_patch(before, after)})


def _recorded_deploys(folder: Path) -> list[str]:
    names = [each.name for each in folder.glob(f"{_DEPLOYS}/*") if each.name.isdecimal()]
    return [f"{_DEPLOYS}/{name}" for name in sorted(names, key=int)]


def _deploy(folder: Path, recorded: str, original: Files) -> _Step:
    code = read_code(folder, "services", recorded) | read_code(folder, "libs", recorded)
    services = sorted({path.split("/")[1] for path in code if path.startswith("services/")})
    return _deploying(services, code, original)


def _deploy_of_the_edits(folder: Path, original: Files) -> _Step:
    code = read_code(folder, "services") | read_code(folder, "libs")
    edited = [
        path.split("/")
        for path in changed_paths(original, code)
        if path.startswith(("services/", "libs/")) and "/tests/" not in path
    ]
    libraries = {name.removesuffix(".py") for top, name, *_ in edited if top == "libs"}
    services = {name for top, name, *_ in edited if top == "services"} | {
        path.split("/")[1]
        for path, text in code.items()
        if path.startswith("services/") and libraries.intersection(re.findall(r"\w+", text))
    }
    if not (known := sorted(services.intersection(service_names(original)))):
        raise UnreadableWork("No service has been edited.")
    return _deploying(known, code, original)


def _deploying(services: list[str], code: Files, original: Files) -> _Step:
    taken = ("libs/", *(f"services/{name}/" for name in services))
    files = {path: text for path, text in original.items() if not path.startswith(taken)}
    files |= {path: text for path, text in code.items() if path.startswith(taken)}
    return _Step({"action_type": "deploy", "services": services}, checked_files(original, files))

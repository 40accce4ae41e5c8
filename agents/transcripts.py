"""The transcript file: a header line, then a JSON line for each step as soon as it is played."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ..contracts.model import Json
from ..server.options import SCENARIO_VERSION
from .errors import RunError
from .records import Playthrough, Problem, Step

FORMAT_VERSION = 1

_PROBLEM, _STEP = TypeAdapter(Problem), TypeAdapter(Step)


def begin(path: Path, settings: Mapping[str, Json]) -> None:
    """Start a new file. The last one is kept beside it, in case `--resume` was forgotten."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_file() and path.read_bytes().count(b"\n") > 1:
        path.replace(path.with_name(f"{path.name}.previous"))
    path.write_text(json.dumps(_header(settings)) + "\n", encoding="utf-8")


def append_last_step(path: Path, playthrough: Playthrough) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(_line(playthrough, len(playthrough.steps)))


def resume(path: Path, settings: Mapping[str, Json]) -> dict[Problem, Playthrough]:
    """Read what was played under these settings, and leave the file ready for more."""
    header, playthroughs = read(path)
    for key, value in _header(settings).items():
        if header.get(key) != value:
            raise RunError(
                f"{path} cannot be resumed: its {key} is {header.get(key)!r}, not {value!r}."
            )
    lines = [_line(p, n + 1) for p in playthroughs.values() for n in range(len(p.steps))]
    clean = path.with_name(f"{path.name}.new")
    clean.write_text("".join([json.dumps(header), "\n", *lines]), encoding="utf-8")
    clean.replace(path)
    return playthroughs


def read(path: Path) -> tuple[dict[str, Json], dict[Problem, Playthrough]]:
    """The header and the episodes. A last line that a crash cut short is left out."""
    records = _records(path)
    _, header = next(records, (0, {}))
    if header.get("format_version") != FORMAT_VERSION:
        raise RunError(f"{path} is not a transcript of format {FORMAT_VERSION}.")
    playthroughs: dict[Problem, Playthrough] = {}
    for number, record in records:
        try:
            problem, step = _PROBLEM.validate_python(record), _STEP.validate_python(record)
        except ValidationError as error:
            fault = error.errors()[0]
            raise RunError(f"{path}, line {number}: {fault['loc'][0]}: {fault['msg']}.") from None
        earlier = playthroughs.get(problem, Playthrough(problem)).steps
        if record.get("step") != len(earlier) + 1:
            raise RunError(f"{path}, line {number}: a step is missing or repeated.")
        playthroughs[problem] = Playthrough(problem, (*earlier, step))
    return header, playthroughs


def _records(path: Path) -> Iterator[tuple[int, dict[str, Json]]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise RunError(f"{path} cannot be read as UTF-8 text: {error}") from None
    for number, line in enumerate(lines, start=1):
        try:
            record = json.loads(line)
        except ValueError:
            record = None
        if isinstance(record, dict):
            yield number, record
        elif line.strip() and number < len(lines):
            raise RunError(f"{path}, line {number}: expected one JSON object, in UTF-8.")


def _line(playthrough: Playthrough, number: int) -> str:
    step = asdict(playthrough.steps[number - 1])
    return json.dumps({**asdict(playthrough.problem), "step": number, **step}) + "\n"


def _header(settings: Mapping[str, Json]) -> dict[str, Json]:
    return {"format_version": FORMAT_VERSION, "scenario_version": SCENARIO_VERSION, **settings}

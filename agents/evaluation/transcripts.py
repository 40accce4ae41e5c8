"""The transcript file: a header line, then a JSON line for each step as soon as it is played.

An episode's first line also holds its scenario, so that it outlives any change to a generator.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ...contracts.model import Json
from ...server import catalogue
from ...server.core.history import ReplayError, StoredScenario
from ...server.core.options import SCENARIO_VERSION
from ..errors import RunError
from ..policies.players import Usage
from .records import Attempt, EpisodeRecord, Problem, Step

FORMAT_VERSION = 2

_PROBLEM, _STEP = TypeAdapter(Problem), TypeAdapter(Step)


@dataclass(frozen=True, slots=True)
class Transcript:
    header: Mapping[str, Json]
    records: Mapping[Attempt, EpisodeRecord]

    @property
    def format_version(self) -> int:
        return int(self.header["format_version"])

    @property
    def scenario_version(self) -> int:
        return int(self.header["scenario_version"])


def header_of(settings: Mapping[str, Json]) -> dict[str, Json]:
    return {"format_version": FORMAT_VERSION, "scenario_version": SCENARIO_VERSION, **settings}


def text_of(header: Mapping[str, Json], records: Iterable[EpisodeRecord] = ()) -> str:
    lines = [_line(record, n + 1) for record in records for n in range(len(record.steps))]
    return "".join([json.dumps(header), "\n", *lines])


def rewrite(path: Path, header: Mapping[str, Json], records: Iterable[EpisodeRecord]) -> None:
    """Written under another name first, so that a crash here cannot lose the saved steps."""
    real = path.resolve()
    draft = real.with_name(f".{real.name}.new")
    draft.write_text(text_of(header, records), encoding="utf-8")
    draft.replace(real)


def append_last_step(path: Path, record: EpisodeRecord) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(_line(record, len(record.steps)))


def read(path: Path) -> Transcript:
    """Open a file of either format. A last line that a crash cut short is left out."""
    lines = _json_lines(path)
    _, header = next(lines, (0, {}))
    if header.get("format_version") not in (1, FORMAT_VERSION):
        raise RunError(f"{path} is not a transcript of format 1 or {FORMAT_VERSION}.")
    if not isinstance(header.get("scenario_version"), int):
        raise RunError(f"{path}, line 1: scenario_version must be a whole number.")
    records: dict[Attempt, EpisodeRecord] = {}
    for number, fields in lines:
        if header["format_version"] == 1:
            fields = _from_format_1(fields)
        try:
            problem, step = _PROBLEM.validate_python(fields), _STEP.validate_python(fields)
        except ValidationError as error:
            fault = error.errors()[0]
            raise RunError(f"{path}, line {number}: {fault['loc'][0]}: {fault['msg']}.") from None
        sample = fields.get("sample", 0)
        if not isinstance(sample, int):
            raise RunError(f"{path}, line {number}: sample must be a whole number.")
        record = records.get(Attempt(problem, sample), EpisodeRecord(problem, sample=sample))
        if fields.get("step") != len(record.steps) + 1:
            raise RunError(f"{path}, line {number}: a step is missing or repeated.")
        if not record.steps and header["format_version"] != 1:
            record = replace(record, scenario=_scenario_in(fields, f"{path}, line {number}"))
        records[record.attempt] = replace(record, steps=(*record.steps, step))
    return Transcript(header, records)


def _scenario_in(fields: Mapping[str, Json], where: str) -> StoredScenario:
    try:
        scenario = StoredScenario.model_validate(fields.get("scenario"))
        scenario.checked_content()
    except ValidationError:
        raise RunError(f"{where}: the episode's scenario is missing or damaged.") from None
    except ReplayError as error:
        raise RunError(f"{where}: the episode cannot be read, since {error}.") from None
    return scenario


def _from_format_1(step: Mapping[str, Json]) -> dict[str, Json]:
    """Format 1's `score` is the measure that is called `progress`. It counted no tokens."""
    requests = int(step.get("reply") is not None)
    return {
        **step,
        "score": None,
        "progress": step.get("score"),
        "task_succeeded": None,
        "usage": asdict(Usage(requests=requests, uncounted_requests=requests)),
    }


def _json_lines(path: Path) -> Iterator[tuple[int, dict[str, Json]]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise RunError(f"{path} cannot be read as UTF-8 text: {error}") from None
    for number, line in enumerate(lines, start=1):
        try:
            fields = json.loads(line)
        except ValueError:
            fields = None
        if isinstance(fields, dict):
            yield number, fields
        elif line.strip() and number < len(lines):
            raise RunError(f"{path}, line {number}: expected one JSON object, in UTF-8.")


def _line(record: EpisodeRecord, number: int) -> str:
    step = asdict(record.steps[number - 1])
    if number == 1:
        # A server has the same scenario version as this process, so its seeds mean the same.
        scenario = record.scenario or StoredScenario.of(
            catalogue.start(asdict(record.problem)).setup.scenario()
        )
        step["scenario"] = dict(scenario)
    return (
        json.dumps({**asdict(record.problem), "sample": record.sample, "step": number, **step})
        + "\n"
    )

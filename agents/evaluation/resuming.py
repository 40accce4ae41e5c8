"""Go on from a saved transcript, after checking that it is the same run."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from ...contracts.model import Json
from ...server.core.options import SCENARIO_VERSION
from ..errors import RunError
from . import transcripts
from .files import keep_copy
from .records import Problem, Step
from .transcripts import Transcript

_VERSIONS = ("format_version", "scenario_version")
_UNKNOWN_TO_THE_FIRST_RELEASE = ("endpoint", "cut_off")
_DEFAULTS = {"prompt": "fresh"}  # what a transcript that lacks the setting was played with


def resume(path: Path, header: Mapping[str, Json]) -> Transcript:
    """Give what was played, and leave the file ready for more. A refusal leaves it as it was."""
    saved = transcripts.read(path)
    _check_playable(path, saved)
    _check_same_run(path, saved, header)

    # The first release also played replies that were cut off. An episode is kept up to the first
    # of them, and the model is asked again from there.
    def is_kept(step: Step) -> bool:
        return not step.truncated or (header.get("cut_off") == "malformed" and not step.parsed)

    records = {
        attempt: replace(record, steps=tuple(takewhile(is_kept, record.steps)))
        for attempt, record in saved.records.items()
    }
    if records != saved.records:
        keep_copy(path)
    version = saved.scenario_version if records else SCENARIO_VERSION
    resumed = Transcript({**header, "scenario_version": version}, records)
    transcripts.rewrite(path, resumed.header, records.values())
    return resumed


def first_problem(path: Path) -> Problem | None:
    """That of the transcript's first episode, if there is one."""
    records = transcripts.read(path).records if path.is_file() else {}
    return next((attempt.problem for attempt in records), None)


def _check_playable(path: Path, saved: Transcript) -> None:
    if saved.format_version == 1:
        raise RunError(
            f"{path} is in format 1, which holds seeds and no scenarios. To go on playing it, run: "
            f"contract-guardian upgrade {shlex.quote(str(path))} --old-python PYTHON, where PYTHON "
            "has the first release installed."
        )
    if saved.scenario_version > SCENARIO_VERSION:
        raise RunError(
            f"{path} has scenario version {saved.scenario_version}, and this release knows only "
            f"up to {SCENARIO_VERSION}."
        )


def _check_same_run(path: Path, saved: Transcript, header: Mapping[str, Json]) -> None:
    unchecked = (*_VERSIONS, *(_UNKNOWN_TO_THE_FIRST_RELEASE - saved.header.keys()))
    for key, value in header.items():
        before = saved.header.get(key, _DEFAULTS.get(key))
        if key in unchecked or before == value:
            continue
        # Every saved reply ended by itself, so a higher limit would not have changed it. That is
        # not so where cut-off replies were played as malformed.
        is_higher_limit = key == "max_tokens" and isinstance(before, int) and value > before
        if not (is_higher_limit and header["cut_off"] == "retry"):
            raise RunError(
                f"{path} cannot be resumed: its {key} is {before!r}, not {value!r}. Without "
                "--resume a new run begins, and this transcript is kept."
            )

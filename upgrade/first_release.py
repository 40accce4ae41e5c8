"""Ask the first release, in an interpreter of its own, for the scenario behind a seed."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from ..contracts.model import Json
from ..server import catalogue
from ..server.core.history import Outcome, ReplayError, StoredScenario

FIRST_SCENARIO_VERSION = 1

_SCRIPT = Path(__file__).with_name("first_release_script.py")


class UpgradeError(RuntimeError):
    """Nothing more can be upgraded. The message says why."""


class EpisodeError(UpgradeError):
    """One episode cannot be upgraded. The message gives the cause, as a clause."""


class OldEpisode(BaseModel, frozen=True):
    scenario: StoredScenario
    scene_digest: str
    outcomes: list[Outcome]


# From an episode's reset options and its steps.
Ask = Callable[[Mapping[str, Json], Sequence[Mapping[str, Json]]], OldEpisode]


@contextlib.contextmanager
def first_release(python: str) -> Iterator[Ask]:
    """Raises `UpgradeError` at once if the interpreter does not have the first release."""
    with contextlib.ExitStack() as stack:
        errors = stack.enter_context(tempfile.TemporaryFile())
        try:
            # -P keeps this folder off its path, so that only what it has installed is found.
            process = subprocess.Popen(
                [python, "-P", _SCRIPT],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except OSError as error:
            raise UpgradeError(f"{python} cannot be run: {error.strerror}.") from None
        stack.enter_context(contextlib.suppress(BrokenPipeError))
        stack.enter_context(process)
        stack.callback(process.terminate)
        requests, answers = process.stdin, process.stdout
        assert requests and answers

        def last_error() -> str:
            errors.seek(0)
            lines = errors.read().decode(errors="replace").strip().splitlines()
            return f" It said: {lines[-1][:300]}" if lines else ""

        if answers.readline().strip() != b'{"scenario_version": %d}' % FIRST_SCENARIO_VERSION:
            raise UpgradeError(f"{python} does not have the first release installed.{last_error()}")

        def ask(options: Mapping[str, Json], steps: Sequence[Mapping[str, Json]]) -> OldEpisode:
            try:
                requests.write(json.dumps({"options": options, "steps": steps}).encode() + b"\n")
                requests.flush()
                answer = json.loads(answers.readline())
            except (OSError, ValueError):
                raise UpgradeError(f"{python} stopped answering.{last_error()}") from None
            return _checked(options, answer)

        yield ask


def _checked(options: Mapping[str, Json], answer: dict[str, Json]) -> OldEpisode:
    if "error" in answer:
        raise EpisodeError(f"the first release cannot play it ({answer['error'].rstrip('.')})")
    scenario = StoredScenario.of(answer["scenario"], FIRST_SCENARIO_VERSION)
    try:
        catalogue.restore(options, scenario)
    except ReplayError as error:
        raise EpisodeError(str(error)) from None
    return OldEpisode.model_validate({**answer, "scenario": scenario})

"""Rewrite a transcript of format 1 in format 2."""

from dataclasses import asdict, replace
from pathlib import Path

from ..agents.evaluation import transcripts
from ..agents.evaluation.files import claim_transcript, keep_copy
from ..agents.evaluation.records import EpisodeRecord, measured_again
from ..server import catalogue, referee
from .first_release import Ask, EpisodeError, UpgradeError


def upgrade_transcript(path: Path, ask: Ask) -> str:
    """Every episode is upgraded, or the file stays as it is. Says what was done."""
    if not path.is_file():
        raise UpgradeError(f"{path} is neither a file nor a redis:// address.")
    with claim_transcript(path, may_rename=False):
        saved = transcripts.read(path)
        if saved.format_version == transcripts.FORMAT_VERSION:
            return f"{path} is already in format {transcripts.FORMAT_VERSION}."
        records = [_upgraded(record, ask) for record in saved.records.values()]
        original = keep_copy(path)
        header = {**saved.header, "format_version": transcripts.FORMAT_VERSION}
        transcripts.rewrite(path, header, records)
    return f"Upgraded {len(records)} episodes in {path}. The original is kept as {original}"


def _upgraded(record: EpisodeRecord, ask: Ask) -> EpisodeRecord:
    # The first release has no modes, and refuses a reset key that it does not know.
    options = {key: value for key, value in asdict(record.problem).items() if key != "mode"}
    try:
        old = ask(options, [{"action": step.action} for step in record.steps])
        if [outcome.reward for outcome in old.outcomes] != [step.reward for step in record.steps]:
            raise EpisodeError("that interpreter pays its steps other rewards than those saved")
    except EpisodeError as error:
        raise UpgradeError(f"Nothing was changed, because of {record.problem}: {error}.") from None
    episode, steps = catalogue.restore(options, old.scenario), []
    for step, outcome in zip(record.steps, old.outcomes, strict=True):
        # Replaying gives each step the score that format 1 lacks.
        episode = referee.replay(episode, step.action, outcome)
        completed = replace(step, phase=outcome.phase, results=outcome.results)
        steps.append(measured_again(completed, episode.observation()))
    return EpisodeRecord(record.problem, tuple(steps), old.scenario)

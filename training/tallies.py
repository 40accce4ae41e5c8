"""Count a single-turn list's right and wrong names, for precision and recall."""

from dataclasses import asdict

from ..agents.evaluation.details import Tally
from ..agents.evaluation.records import EpisodeRecord
from ..agents.policies.lazy.answers import keys_of
from ..contracts.paths import place
from ..server import catalogue
from ..server.families.detection.grading import Detection
from ..server.impact_tracer import Tracing


def tally_of(record: EpisodeRecord) -> Tally | None:
    """A fault that is named with the wrong type is still found. None if no list was asked for."""
    if record.problem.mode != "single_turn":
        return None
    key, *_ = keys_of(catalogue.start(asdict(record.problem))).values()
    (step,) = record.steps
    action = {} if step.error else step.action
    if isinstance(key, Detection):
        places = {place(entry["field_path"]) for entry in action.get("violations", ())}
        found = {key.puzzle.by_place[where] for where in places & key.puzzle.by_place.keys()}
        return Tally(len(found), len(places - key.puzzle.by_place.keys()), key.planted)
    if isinstance(key, Tracing):
        named = {name.casefold() for name in action.get("affected_services", ())}
        affected = {name.casefold() for name in key.affected}
        return Tally(len(named & affected), len(named - affected), len(affected))
    return None

"""The judge leaves out work whose result it already knows, and no other."""

from random import Random

import pytest

from api_contract_validator.workspace.running.network import Schedule, TooMuchWork
from api_contract_validator.workspace.running.recordings import Recordings
from api_contract_validator.workspace.running.trial import Run, Trial
from api_contract_validator.workspace.traffic import Route, Subject, Traffic, Wave


class Reader:
    """Answers with two of its records."""

    label, topics = "", frozenset()

    def __init__(self, is_generated=True, writes=False):
        self.is_generated, self.writes, self.runs = is_generated, writes, 0

    def handle(self, work, operate, store):
        self.runs += 1
        if self.writes:
            operate("put", {"key": "c", "body": "1", "version": 0})
        try:
            body = repr([operate("get", {"key": key}) for key in "ab"])
        except TooMuchWork:
            body = "stopped"
        return {"status": 200, "body": body, "version": 0, "error": None}


def answer(recordings, replica, records, path="/"):
    """The body, and the keys that were asked for."""
    asked = []

    def operate(operation, arguments):
        asked.append(arguments["key"])
        if arguments["key"] not in records:
            raise TooMuchWork
        return records[arguments["key"]]

    return recordings.handle(replica, {"path": path}, operate, {})["body"], "".join(asked)


def test_generated_code_runs_again_only_for_other_results_and_no_operation_is_repeated():
    recordings, replica = Recordings(), Reader()
    for a, b in [(1, 2), (1, 3), (4, 2)] * 2:
        assert answer(recordings, replica, {"a": a, "b": b}) == (f"[{a}, {b}]", "ab")
    assert replica.runs == 3
    answer(recordings, replica, {"a": 1, "b": 2}, path="/other")
    assert replica.runs == 4


def test_an_operation_that_fails_in_a_replay_fails_in_the_code():
    recordings, replica = Recordings(), Reader()
    answer(recordings, replica, {"a": 1, "b": 2})
    assert answer(recordings, replica, {"a": 1}) == ("stopped", "ab")
    assert answer(recordings, replica, {"a": 1, "b": 2}) == ("[1, 2]", "ab")


def test_edited_code_always_runs():
    recordings, replica = Recordings(), Reader(is_generated=False)
    for _ in range(2):
        answer(recordings, replica, {"a": 1, "b": 2})
    assert replica.runs == 2


@pytest.mark.parametrize(
    ("differs", "played", "wrong"),
    [(None, 0, 0), ("code", 2, 0), ("records", 2, 2), ("it writes", 2, 0)],
)
def test_a_later_read_is_left_out_only_where_nothing_differs(work, differs, played, wrong):
    route = Route("reader", "GET", "/{}", Wave.LATER, Subject.SAMPLES)
    traffic = Traffic(work("repair_incident").built.scenario.terms.traffic.shape, 2, (route,))
    old = {"reader": (Reader(writes=differs == "it writes"),)}
    readers = Trial(traffic, [route], old, Random(0)).readers

    trial = Trial(traffic, [route], old, Random(1), readers)
    fleet = {"reader": (Reader(is_generated=False),)} if differs == "code" else old
    run = Run({"reader": {"a": ("1", 0)}} if differs == "records" else {})
    trial.play(Wave.LATER, Schedule((fleet,)), run)
    assert (len(run.traces), len(list(trial.differences(run)))) == (played, wrong)


@pytest.mark.parametrize(("records", "runs"), [({}, 2), ({"a": ("1", 0)}, 4)])
def test_a_later_read_that_the_old_system_played_keeps_its_trace(work, records, runs):
    route = Route("reader", "GET", "/{}", Wave.LATER, Subject.SAMPLES)
    traffic = Traffic(work("repair_incident").built.scenario.terms.traffic.shape, 2, (route,))
    reader = Reader(is_generated=False)
    old = {"reader": (reader,)}
    trial, run = Trial(traffic, [route], old, Random(0)), Run({"reader": records})
    trial.play(Wave.LATER, Schedule((old,)), run)
    assert (reader.runs, len(run.traces)) == (runs, 2)
    assert (run.traces == trial.old.traces) == (not records)


@pytest.mark.parametrize(
    ("differs", "played"), [(None, 0), ("another's records", 0), ("records", 2), ("it writes", 2)]
)
def test_old_records_are_read_again_unless_the_same_were_just_read(work, differs, played):
    route = Route("reader", "GET", "/{}", Wave.LATER, Subject.SAMPLES)
    traffic = Traffic(work("repair_incident").built.scenario.terms.traffic.shape, 2, (route,))
    trial = Trial(traffic, [route], {"reader": (Reader(),)}, Random(0))
    fleet = {"reader": (Reader(is_generated=False, writes=differs == "it writes"),)}
    owner = {"records": "reader", "another's records": "other"}.get(differs)
    own = Run({owner: {"a": ("1", 0)}} if owner else {})
    trial.play(Wave.LATER, Schedule((fleet,)), own)
    assert len(trial.read_old_records(fleet, own).traces) == played

"""Tallies, swapped halves and the blind policy. None of this needs PyTorch."""

from dataclasses import asdict

import pytest

from api_contract_validator.agents.evaluation.details import Tally
from api_contract_validator.agents.evaluation.records import EpisodeRecord, Problem
from api_contract_validator.agents.evaluation.runner import play_all
from api_contract_validator.agents.explain import explain
from api_contract_validator.agents.oracle import oracle
from api_contract_validator.agents.policies import blind
from api_contract_validator.agents.policies.players import PolicyPlayer
from api_contract_validator.agents.prompt import render_scenario
from api_contract_validator.server import catalogue, referee
from api_contract_validator.training.blind import best_blind_policy
from api_contract_validator.training.swapping import can_swap, mixed, renamed
from api_contract_validator.training.tallies import tally_of

TYPES, TRACING = "find_type_mismatches", "trace_downstream_blast_radius"


def problem(task, seed=0, level=1):
    return Problem(task, seed, level, "eval", "single_turn")


def seen(*arguments):
    return catalogue.start(asdict(problem(*arguments))).observation()


def listing(task, names):
    if task == TRACING:
        return {"action_type": "trace_impact", "affected_services": names}
    violations = [{"field_path": name, "violation_type": "extra_field"} for name in names]
    return {"action_type": "report_violations", "violations": violations}


@pytest.mark.parametrize("task", [TYPES, TRACING])
def test_a_tally_counts_each_name_once(task):
    def tally(action):
        (record,) = play_all([EpisodeRecord(problem(task))], PolicyPlayer(lambda: lambda _: action))
        return tally_of(record)

    names = [each.name for each in explain(seen(task))]
    assert tally(oracle(seen(task))) == Tally(right=1, wrong=0, faults=1)
    assert tally(listing(task, [*names, *names, "nobody"])) == Tally(1, len(names), 1)
    assert tally({"action_type": "trace_impact", "affected_services": 3}) == Tally(0, 0, 1)


@pytest.mark.parametrize("task", [TYPES, TRACING])
def test_a_mixed_scenario_shows_one_half_of_each(task):
    first, second = seen(task, 0), seen(task, 2)
    shown, names = mixed(first, second)
    assert render_scenario(first) == render_scenario(seen(task, 0))
    marker = "Consumers:" if task == TRACING else "Payload:"
    own, after = (render_scenario(each).split(marker) for each in (first, shown))
    assert own[0] == after[0] and own[1] != after[1]
    if task == TYPES:
        assert list(shown["payload"].values()) == list(second["payload"].values())

    # Whoever knew the second's answer from its half alone would be paid for it.
    shown_as = {theirs: ours for ours, theirs in names.items()}
    told = renamed(oracle(second), shown_as)
    assert told != oracle(second)
    episode = catalogue.start(asdict(problem(task, 2)))
    assert referee.play(episode, renamed(told, names)).reward == 1


def test_only_level_1_payloads_and_traces_are_swapped():
    assert can_swap(seen(TYPES)) and can_swap(seen(TRACING))
    assert not can_swap(seen(TYPES, 0, 2)) and not can_swap(seen("propose_backward_compat_fix"))


def test_the_blind_policy_is_chosen_without_the_eval_split(monkeypatch):
    splits, start = set(), catalogue.start

    def watched(options, *others):
        splits.add(options["split"])
        return start(options, *others)

    monkeypatch.setattr(catalogue, "start", watched)
    monkeypatch.setattr(blind, "FEWEST_TRAINING_SEEDS", 20)
    name, _ = best_blind_policy(problem(TRACING), 12, None)
    assert splits == {"train"} and name not in ("empty", "give-up", "flag-everyone")

"""A stored episode needs no generator, and a later engine does not rewrite what it was paid."""

import pytest

from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.history import Outcome, ReplayError, StoredScenario
from api_contract_validator.server.core.options import SCENARIO_VERSION

NESTED, CASCADE = "validate_nested_objects", "multi_service_cascade_fix"


def stored(played):
    return StoredScenario.of(played.episode.setup.scenario())


def test_the_scenario_decides_and_not_the_seed_or_the_document(game):
    played = game(NESTED)
    restored = catalogue.restore({"task": NESTED, "seed": 99, "spec": "gone"}, stored(played))
    assert restored.phase.scene == played.episode.phase.scene


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda s: s.model_copy(update={"version": SCENARIO_VERSION + 1}), "knows only up to"),
        (lambda s: s.model_copy(update={"content": {**s.content, "payload": {}}}), "its digest"),
        (lambda s: StoredScenario.of({**s.content, "api_spec": {}}), f"not one of {NESTED}"),
        (lambda s: StoredScenario.of({"project": "cache-defect"}), f"not one of {NESTED}"),
    ],
)
def test_an_unusable_scenario_is_refused_with_the_cause(game, change, cause):
    with pytest.raises(ReplayError, match=cause):
        catalogue.restore({"task": NESTED}, change(stored(game(NESTED))))


def test_a_report_that_was_charged_stays_charged_and_its_fault_can_still_be_found(game):
    played = game(NESTED)
    start, right = played.episode, played.answers[0]
    played.report("nowhere")
    replayed = referee.replay(start, right, Outcome.of(played.episode))
    assert (replayed.reward, replayed.dense_return) == (-0.3, -0.3)
    assert referee.play(replayed, right).reward == 1


def test_a_phase_that_had_ended_stays_ended_and_paid(game):
    played = game(CASCADE, 1)
    start = played.episode
    played.send(played.answers[0])
    wrong_today = {"action_type": "trace_impact", "affected_services": ["AnalyticsETL"]}
    replayed = referee.replay(start, wrong_today, Outcome.of(played.episode))
    assert (replayed.dense_return, replayed.rules.name) == (2.4, "fix_proposal")


@pytest.mark.parametrize(("results", "cause"), [([], "was not stored"), ([{}], "is damaged")])
def test_a_replay_runs_no_code(game, results, cause):
    played = game("cache-defect")
    start, fix = played.episode, played.answers[0]
    played.done()
    with pytest.raises(ReplayError, match=cause):
        referee.replay(start, fix, Outcome.of(played.episode, results))

"""The tracing and fix tables, on the two incidents whose answers are published."""

import pytest

TRACE = "trace_downstream_blast_radius"
FIX = "propose_backward_compat_fix"
CASCADE = "multi_service_cascade_fix"
READERS = ["OrdersService", "BillingService", "NotificationsService"]
SENDERS = ["ReturnsService", "SupportPortal"]
ALIAS = {"email": "email_address"}


def test_the_cascade_pays_for_the_trace_and_the_alias(game):
    played = game(CASCADE, 1)
    assert played.trace(*READERS) == 2.4
    seen = played.seen
    assert (seen["phase"], seen["done"]) == ("fix_proposal", False)
    assert seen["detected_violation"] == seen["service_graph"]["violation"]
    assert {seen["detected_violation"]["from"]: seen["detected_violation"]["to"]} == ALIAS
    assert played.fix("field_alias", aliases=ALIAS) == 2
    assert (played.seen["score"], played.seen["perfect"]) == (0.99, True)


def test_flags_add_up_and_misses_are_charged_once(game):
    played = game(TRACE, 1)
    assert played.trace("OrdersService", "AnalyticsETL", "Nobody") == -0.8
    assert played.seen["reward_breakdown"] == [
        {"signal": "consumer_traced", "value": 0.8},
        {"signal": "consumer_missed", "value": -1.0},
        {"signal": "false_flag", "value": -0.4},
        {"signal": "unknown_service", "value": -0.2},
    ]
    assert "Billing" not in played.seen["feedback"]
    assert played.trace("OrdersService", "AnalyticsETL", "Nobody") == -0.1
    assert played.trace(*READERS) == 1.6
    assert (played.seen["done"], played.seen["progress"]) == (True, 0.75)


def test_the_state_does_not_count_the_affected_before_a_trace(game):
    assert game(TRACE, 1).episode.state()["consumers_missed"] == 0


def test_giving_up_costs_every_affected_consumer_in_each_phase(game):
    played = game(CASCADE, 1)
    assert [played.done(), played.done()] == [-1.5, -3]
    assert (played.seen["done"], played.seen["score"]) == (True, 0.01)


def test_stalling_is_no_cheaper_than_giving_up(game):
    played = game(CASCADE, 1)
    rewards = [played.send({}) for _ in range(40)]
    assert rewards[-1] == -0.2 - 1.5 - 3


@pytest.mark.parametrize(
    ("seed", "strategy", "patch", "reward"),
    [
        (0, "version_bump", {"versions": ["v1.0", "v2.0"]}, 2),
        (0, "deprecation_window", {"deprecated_enum_values": ["cancelled", "refunded"]}, 2),
        (0, "deprecation_window", {"deprecated_fields": ["status"]}, 2),
        (0, "consumer_patch", {"consumers_to_migrate": SENDERS}, 2),
        (0, "consumer_patch", {"consumers_to_migrate": [*SENDERS, "ShippingService"]}, 1.6),
        (0, "consumer_patch", {"consumers_to_migrate": SENDERS[:1]}, -1),
        (0, "deprecation_window", {"deprecated_enum_values": ["cancelled"]}, -1),
        (0, "dual_write", {"emit_fields": ["status"]}, -2),
        (0, "field_alias", {"aliases": {"status": "status"}}, -2),
        (0, "deprecation_window", {"deprecated_enum_values": ["pending"]}, -0.5),
        (0, "consumer_patch", {"consumers_to_migrate": [*SENDERS, "Nobody"]}, -0.5),
        (1, "field_alias", {"aliases": ALIAS}, 2),
        (1, "dual_write", {"emit_fields": ["email", "email_address"]}, 2),
        (1, "deprecation_window", {"deprecated_fields": ["email"]}, 2),
        (1, "version_bump", {"versions": ["v1", "2.0.0"]}, 2),
        (1, "consumer_patch", {"consumers_to_migrate": READERS}, -3.3),
        (1, "dual_write", {"emit_fields": ["email_address"]}, -3),
        (1, "field_alias", {"aliases": {"email_address": "email"}}, -0.5),
        (1, "field_alias", {"aliases": ["email"]}, -0.5),
        (1, "field_alias", {"emit_fields": ["email"]}, -0.5),
        (1, "dual_write", {"emit_fields": ["email", "name"]}, -0.5),
        (1, "version_bump", {"versions": ["v1", "v3"]}, -0.5),
    ],
)
def test_each_fix_is_paid_by_its_replay(game, seed, strategy, patch, reward):
    played = game(FIX, seed)
    assert played.fix(strategy, **patch) == reward
    assert played.seen["done"] == (reward > 0)
    assert played.seen["perfect"] == (reward == 2)


def test_each_proposal_starts_from_v2_afresh(game):
    played = game(FIX, 0)
    for value, left in (("cancelled", "ReturnsService"), ("refunded", "SupportPortal")):
        assert played.fix("deprecation_window", deprecated_enum_values=[value]) == -1
        assert played.seen["fix_validation_results"]["consumers_failing"] == [left]
    assert played.done() == 0
    assert played.seen["progress"] == pytest.approx(2 / 3)


def test_a_malformed_patch_does_not_count_as_an_attempt_to_fix(game):
    played = game(FIX, 0)
    assert [played.fix("field_alias", aliases=3), played.done()] == [-0.5, -2]
    assert played.seen["score"] == 0.01


def test_validate_fix_is_graded_like_propose_fix(game):
    played = game(FIX, 1)
    assert played.send({**played.answers[0], "action_type": "validate_fix"}) == 2


@pytest.mark.parametrize("options", [{"difficulty": 2}, {"split": "eval"}])
def test_other_levels_and_splits_generate_seeds_0_and_1(game, options):
    assert game(TRACE, 1, **options).seen["service_graph"]["producer"] != "UserService"

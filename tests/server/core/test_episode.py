"""What an episode reports: its score, its progress, its total and its seed."""

import pytest

from api_contract_validator.actions import FIX_STRATEGIES
from api_contract_validator.agents.policies.lazy import LAZY_POLICIES
from api_contract_validator.server import catalogue, referee

CASCADE = "multi_service_cascade_fix"
DONE = {"field_path": "DONE"}


def test_flagging_everyone_earns_no_score(game):
    played = game("trace_downstream_blast_radius")
    played.trace(*(consumer["name"] for consumer in played.seen["service_graph"]["consumers"]))
    assert played.episode.dense_return < 0
    assert played.seen["score"] == 0.01
    assert played.seen["progress"] > 0.3


def test_trying_strategies_until_one_passes_earns_no_score(game):
    played = game("propose_backward_compat_fix")
    (right,) = played.answers
    guess = LAZY_POLICIES["all-five"].player()
    for action in [guess(played.seen) for _ in FIX_STRATEGIES]:
        if action["fix_strategy"] != right["fix_strategy"]:
            played.send(action)
    played.send(right)
    assert (played.seen["progress"], played.seen["score"]) == (1, 0.01)


def test_the_score_is_the_return_so_far_over_flawless_plays(game):
    played = game(CASCADE, 1)
    assert (played.seen["score"], played.seen["progress"]) == (0.01, 0)
    played.send(played.answers[0])
    assert played.seen["score"] == pytest.approx(2.4 / 4.4)
    assert played.seen["progress"] == 0.5
    played.send(played.answers[0])
    assert (played.seen["score"], played.seen["progress"]) == (0.99, 1)


def test_in_final_mode_the_total_is_what_was_paid(game):
    played = game(CASCADE, 1, reward_mode="final")
    paid = [played.send(played.answers[0])]
    assert played.episode.state()["total_reward"] == 0
    paid += [played.send({}), played.send(played.answers[0]), played.done()]
    assert played.episode.state()["total_reward"] == sum(paid) == pytest.approx(4.2 / 4.4)


def test_a_drawn_seed_is_withheld_until_the_end_and_then_gives_the_scenario():
    episode = catalogue.start({"task_name": CASCADE})
    first = episode.observation()
    while not episode.done:
        assert episode.observation()["seed"] is episode.state()["seed"] is None
        assert str(episode.options.seed) not in str((episode.observation(), episode.state()))
        episode = referee.play(episode, DONE)
    seed = episode.observation()["seed"]
    assert seed == episode.state()["seed"]
    twin = catalogue.start({"task_name": CASCADE, "seed": seed}).observation()
    assert (twin["seed"], twin["service_graph"]) == (seed, first["service_graph"])


@pytest.mark.parametrize("task", catalogue.groups()["contract"])
def test_the_demo_split_has_scenarios_of_its_own(game, task):
    assert len({game(task, split=s).episode.phase.scene for s in ("train", "eval", "demo")}) == 3


def test_the_demo_split_has_the_fixed_incidents(game):
    assert game(CASCADE, 1, split="demo").seen["service_graph"]["producer"] == "UserService"

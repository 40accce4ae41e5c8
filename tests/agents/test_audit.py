import json
from dataclasses import replace
from unittest import mock

import pytest
from typer.testing import CliRunner

from api_contract_validator.agents.audit.bars import missed_bars
from api_contract_validator.agents.audit.measure import Cell, Measurement, Play, contract_digest
from api_contract_validator.agents.lazy import LAZY_POLICIES
from api_contract_validator.cli import app
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.spec_generator import payloads

SOUND = Measurement(
    Cell("propose_backward_compat_fix", 3, "train", 1000),
    oracle=Play(0.99, 2.0, 1.0),
    distinct=0.99,
    longest_prompt=15_999,
    longest_outline={"tracing": 199, "fix_proposal": 499},
    policies={"lazy": Play(0.5, 0.3, 0.4)},
    solved_by={"version_bump": 0.4},
)


def audit(*arguments):
    return CliRunner().invoke(app, ["audit", "--jobs", "1", *arguments])


def test_a_measurement_on_every_bar_passes():
    assert list(missed_bars(SOUND)) == []


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"oracle": Play(0.99, 2.0, 0.999)}, "oracle"),
        ({"distinct": 0.989}, "distinct"),
        ({"longest_prompt": 16_000}, "16,000 tokens"),
        ({"longest_outline": {"tracing": 200}}, "level-1 tracing"),
        ({"policies": {"lazy": Play(0.5, 0.32, 0)}}, "earns 16%"),
        ({"policies": {"lazy": Play(0.5, 0, 0.41)}}, "perfect in 41%"),
        ({"solved_by": {"version_bump": 0.41}}, "solves 41%"),
    ],
)
def test_each_bar_can_be_missed(change, complaint):
    (missed,) = missed_bars(replace(SOUND, **change))
    assert complaint in missed


def test_the_command_reports_each_policy_that_suits_the_task():
    arguments = ["--tasks", "validate_auth_request", "--difficulties", "3", "--seeds", "60"]
    result = audit(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    (cell,) = json.loads(result.stdout)["results"]
    assert cell["oracle"] == {"score": pytest.approx(0.99), "total_reward": 6.5, "perfect": 1}
    assert cell["policies"]["empty"]["total_reward"] == pytest.approx(-0.2 * 14)
    assert cell["policies"].keys() >= {"sweep", "memoriser", "hint-and-guess"}


def test_a_generator_with_a_tell_fails_the_audit():
    """With no look-alikes, whatever looks odd is a fault."""
    levels = tuple(replace(level, look_alikes=0) for level in payloads.TYPE_MISMATCHES.levels)
    with mock.patch.object(payloads.PayloadTask, "levels", levels):
        result = audit("--tasks", "find_type_mismatches", "--difficulties", "4", "--seeds", "30")
    assert result.exit_code == 1
    assert "difficulty 4, train: odd-values earns" in result.stdout


@pytest.mark.parametrize("option", ["--tasks", "--difficulties", "--splits", "--spec"])
def test_an_unknown_choice_is_a_usage_error(option):
    result = audit(option, "nope")
    assert result.exit_code == 2
    assert "Invalid value" in result.output


def test_prose_and_order_do_not_make_a_contract_distinct():
    def digest(properties, **info):
        return contract_digest(
            {"service_graph": {}, "api_spec": {"properties": properties, **info}}
        )

    plain = digest({"a": {"enum": [1, 2]}, "title": {}})
    assert plain == digest({"title": {}, "a": {"enum": [2, 1], "description": "A"}}, version="2")
    assert plain != digest({"a": {"enum": [1, 2]}})


@pytest.mark.parametrize(
    "name", [name for name in LAZY_POLICIES if name not in ("empty", "no-op-patch")]
)
def test_each_policy_makes_only_well_formed_moves(name):
    """A policy that the grader could not understand would earn little for the wrong reason."""
    played = 0
    for task in catalogue.CONTRACT_TASKS:
        episode = catalogue.start({"task": task, "seed": 4, "difficulty": 2})
        if LAZY_POLICIES[name].suits(episode.observation()):
            act, played = LAZY_POLICIES[name].player(study=3), played + 1
            while not episode.done:
                episode = referee.play(episode, act(episode.observation()))
                assert episode.error is None
    assert played

"""The policies that play by groups must find the groups, or their low scores would show nothing."""

from dataclasses import replace

import pytest

from api_contract_validator.agents.policies.lazy import LAZY_POLICIES
from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.service_graph import generator
from api_contract_validator.server.service_graph.layouts import even, even_fix
from api_contract_validator.server.service_graph.levels import LEVELS, Layouts
from api_contract_validator.server.service_graph.themes import TWO_RENAMES


def share(policy, task):
    earned = flawless = 0
    for seed in range(2, 82):
        episode = catalogue.start({"task": task, "seed": seed})
        flawless += episode.flawless_return
        act = LAZY_POLICIES[policy].player()
        while not episode.done:
            episode = referee.play(episode, act(episode.observation()))
        earned += episode.dense_return
    return earned / flawless


@pytest.mark.parametrize(
    ("policy", "task", "flaw"),
    [
        pytest.param(
            "probe-groups",
            "trace_downstream_blast_radius",
            {"most_affected": 6, "fixed": Layouts(even([6]), even([6]))},
            id="one change breaks one of four groups",
        ),
        pytest.param(
            "read-cards",
            "multi_service_cascade_fix",
            {"cascade": even_fix((2, 1, 1)), "nullable_renames": TWO_RENAMES},
            id="those who break settle the fix",
        ),
    ],
)
def test_a_policy_pays_only_where_the_layout_has_its_flaw(monkeypatch, policy, task, flaw):
    assert share(policy, task) < 0.05
    monkeypatch.setattr(generator, "LEVELS", [replace(LEVELS[2], **flaw)] * 3)
    assert share(policy, task) > 0.15

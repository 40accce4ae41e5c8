"""An incident's stored form."""

import json

import pytest

from api_contract_validator.server import catalogue, referee
from api_contract_validator.server.core.episode import begin

FIX = "propose_backward_compat_fix"
ALIAS = {
    "action_type": "propose_fix",
    "fix_strategy": "field_alias",
    "spec_patch": {"aliases": {"email": "email_address"}},
}


def restored(edit):
    episode = catalogue.start({"task": FIX, "seed": 1})
    scenario = json.loads(json.dumps(episode.setup.scenario()))
    edit(scenario)
    task = episode.setup.task
    return begin(task, episode.options, task.restore(scenario))


@pytest.mark.parametrize(
    ("text", "forbids", "reward"),
    [
        ("No aliases.", ["field_alias"], -3.3),
        ("The gateway passes bodies through untouched and cannot translate field names.", [], 2),
    ],
)
def test_the_grader_follows_the_rule_and_players_see_the_sentence(text, forbids, reward):
    episode = restored(lambda s: s.update(constraints=[{"text": text, "forbids": forbids}]))
    assert episode.observation()["constraints"] == [text]
    assert referee.play(episode, ALIAS).reward == reward


@pytest.mark.parametrize(("name", "reward"), [("BillingService", -3.3), ("AnalyticsETL", 2)])
def test_a_rule_that_names_a_consumer_holds_only_if_that_one_is_affected(name, reward):
    rule = {"text": "No aliases.", "forbids": ["field_alias"], "if_affected": [name]}
    assert referee.play(restored(lambda s: s.update(constraints=[rule])), ALIAS).reward == reward


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda s: s.pop("constraints"), "constraints"),
        (lambda s: s.update(constraints=["A sentence."]), "constraints.0"),
        (lambda s: s["constraints"][0].update(forbids=["rollback"]), "'rollback' is not one of"),
        (lambda s: s["constraints"][0].update(if_affected=["Nobody"]), "names 'Nobody'"),
        (lambda s: s["constraints"][0].update(if_reads_nullable=["Nobody"]), "names 'Nobody'"),
        (lambda s: s["service_graph"].pop("producer_spec_v2"), "producer_spec_v2"),
        (lambda s: s["service_graph"]["consumers"][0].pop("name"), "consumers.0.name"),
        (lambda s: s["service_graph"]["consumers"][0].update(name="AnalyticsETL"), "same name"),
    ],
)
def test_a_damaged_incident_is_refused_with_the_cause(damage, cause):
    with pytest.raises(ValueError, match=cause):
        restored(damage)

"""A consumer that fails against the revision is never shown as working."""

import pytest

from api_contract_validator.contracts.check import check, verify
from api_contract_validator.contracts.consumers.declarations import Consumer

from ..builders import INTEGER, STRING, consumer, document, enum, gives, obj, sent, takes

ORDER = obj({"id": INTEGER, "state": enum("open", "paid"), "extra": obj()}, {"note": STRING})
API = document(gives(ORDER) | sent("n", INTEGER) | takes(obj({"id": INTEGER}, {"meta": obj()})))


@pytest.mark.parametrize(
    ("call", "state", "words"),
    [
        ({"reads": {"id": {"type": "number"}}}, "works", None),
        ({"reads": {"note": {"optional": True}}}, "works", None),
        ({"sends": {"id": 1, "meta": {"any": 1}}}, "works", None),
        ({"operation": "GET /pets", "status": 404}, "works", None),
        ({"operation": "GET /pets"}, "unmatched", "none of its calls reaches an operation"),
        ({"reads": {"mail": {}, "mail.host": {}}}, "failing", "reads mail, which is not in"),
        ({"reads": {"id": {"type": "string"}}}, "failing", "of type integer"),
        ({"reads": {"state": {"enum": ["lost"]}}}, "failing", '"open"'),
        ({"query": {"n": "x"}}, "failing", "refused at query parameter n"),
        ({"sends": {}}, "failing", "refused at id"),
        ({"status": 201}, "failing", "expects status 201"),
        ({"reads": {"note": {}}}, "at risk", "may be absent"),
        ({"reads": {"state": {"enum": ["open"]}}}, "at risk", '"paid"'),
        ({"reads": {"extra.a": {}}}, "at risk", "not in the response"),
        ({"query": {"m": 1}}, "at risk", "which is ignored"),
    ],
)
def test_what_was_wrong_before_the_change_is_told_too(call, state, words):
    for report in (check(API, API, [consumer(**call)]), verify(API, [consumer(**call)])):
        (result,) = report.consumers
        assert (result.state, result.broken) == (state, False)
        assert report.breaks == (state in ("failing", "unmatched"))
        assert any(words in p.reason for p in result.problems) if words else not result.problems
    assert verify(API, [consumer(**call)], strict=True).breaks == (state != "works")


def test_one_call_that_matches_nothing_fails_a_consumer_whose_others_work():
    calls = [consumer(), consumer(operation="GET /pets")]
    (shop,) = check(API, API, calls).consumers
    assert (shop.state, shop.calls, shop.unmatched) == ("failing", 2, 1)


def test_a_consumer_without_calls_is_not_known_to_work():
    assert verify(API, [Consumer(name="Queue")]).consumers[0].state == "unchecked"


def test_an_old_failure_follows_feeds():
    hub = consumer("Hub", reads={"mail": {}}, forwards={"mail": "contact"})
    feeds = {"feeds": [{"service": "Hub", "reads": ["contact"]}]}
    far = Consumer.model_validate({"name": "Far", "spec_excerpt": feeds})
    assert [result.state for result in verify(API, [hub, far]).consumers] == ["failing"] * 2


@pytest.mark.parametrize(
    "base", [document(route="GET /other"), document(gives(obj({"a": STRING})))]
)
def test_adding_what_a_consumer_waits_for_does_not_break_it(base):
    revision = document(gives(obj({"user": obj(None, {"id": INTEGER | {"nullable": True}})})))
    report = check(base, revision, [consumer(reads={"user.id": {"type": "integer"}})])
    assert report.consumers[0].state == "at risk"


def test_a_value_that_was_possible_and_is_no_longer_breaks():
    base, revision = (document(gives(obj({"state": s}))) for s in (STRING, enum("a", "b")))
    assert check(base, revision, [consumer(reads={"state": {"enum": ["c"]}})]).consumers[0].broken


def test_a_problem_keeps_its_id_once_the_change_is_merged():
    revision, shop = document(gives(obj({"a": STRING}))), [consumer(reads={"id": {}})]
    (before,), (after,) = (check(b, revision, shop).consumers[0].problems for b in (API, revision))
    assert (before.kind, after.kind, before.id) == ("broken", "failing", after.id)

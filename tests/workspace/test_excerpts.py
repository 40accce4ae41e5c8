"""A report shows where two long texts differ."""

import json

import pytest

from api_contract_validator.workspace.changes import Change, Edge, Kind, Part
from api_contract_validator.workspace.running import judge
from api_contract_validator.workspace.running.excerpts import excerpt
from api_contract_validator.workspace.running.goal import why_not_in_new_form
from api_contract_validator.workspace.running.network import Exchange, Outcome, Trace
from api_contract_validator.workspace.running.trial import Difference
from api_contract_validator.workspace.traffic import Request, Route, Subject, Wave


@pytest.mark.parametrize("before", [0, 399, 599, 600, 5000])
@pytest.mark.parametrize("after", [0, 5000])
def test_the_difference_is_shown_wherever_it_lies(before, after):
    old, new = ("a" * before + word + "z" * after for word in ("old", "new"))
    shown = excerpt(old, ["unlike", new])
    assert "old" in shown
    assert len(shown) <= 606
    assert shown.strip(".") in old


def test_a_text_that_is_compared_with_nothing_shows_its_start():
    assert excerpt("b" + "a" * 700) == "b" + "a" * 599 + "..."


def test_a_goal_shows_a_field_at_the_end_of_a_long_message():
    body = json.dumps({"a": "a" * 2000, "total": 1})
    trace = Trace(exchanges=[Exchange("shop", "bank", "paid", "", body)], met={"shop": {}})
    edge = Edge("shop", Part.MESSAGE, "paid", (Change(Kind.RENAME, "total", "sum"),))
    problem = why_not_in_new_form(edge, {"1": trace}, {"1": trace}, ())
    assert '"sum": 1}, and sends' in problem
    assert problem.endswith('"total": 1}.')


def test_a_wrong_outcome_shows_the_end_of_a_long_list():
    request = Request("1", "", Route("shop", "GET", "/", Wave.ACTIVITY, Subject.GROUPS), "/")
    expected, got = ([Outcome("shop", "response", repr([0] * 900 + [last]))] for last in (1, 2))
    wrong = judge._described(Difference("shop", request, expected, got, Trace()))
    assert (wrong.expected[0][-5:], wrong.got[0][-5:]) == ("0, 1]", "0, 2]")

import pytest

from api_contract_validator.agents.policies.lazy.stopping import Plan, Stakes

REPORT = Stakes(hit=1.0, miss=-0.3)


@pytest.mark.parametrize(("candidates", "pays"), [(7, True), (8, False)])
def test_a_losing_guess_is_made_for_the_likelier_ones_after_it(candidates, pays):
    """Searching n places for one fault costs (n - 1) / 2 misses on average."""
    assert Plan([0.1] * candidates, 1, candidates, REPORT).pays(0, 1) is pays


def test_without_steps_to_follow_it_a_guess_must_pay_by_itself():
    assert Plan([0.1] * 4, 1, 1, REPORT).pays(0, 1)
    assert not Plan([0.1] * 5, 1, 1, REPORT).pays(0, 1)


def test_guessing_stops_when_all_is_found_or_the_budget_is_spent():
    plan = Plan([0.9, 0.9, 0.9], 2, 2, REPORT)
    assert [plan.pays(1, 1), plan.pays(1, 0), plan.pays(2, 1)] == [True, False, False]


def test_a_bonus_for_finishing_makes_a_long_search_pay():
    assert Plan([0.1] * 12, 1, 12, Stakes(1.0, -0.3, finish=1.0)).pays(0, 1)


def test_the_first_trace_holds_the_likely_consumers():
    plan = Plan([0.9, 0.8, 0.7] + [0.01] * 9, 3, 12, Stakes(0.8, -0.4))
    assert plan.best_opening(Stakes(1.3, -0.4)) == 3

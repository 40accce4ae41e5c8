from random import Random

import pytest

from api_contract_validator.agents.evaluation.intervals import mean_of, paired_gain, rate_of


def test_the_bootstrap_agrees_with_the_normal_interval_on_a_large_sample():
    # The standard deviation is 1, so the standard error is 1 / 20.
    assert mean_of([0, 2] * 200).interval == pytest.approx((1 - 0.098, 1 + 0.098), abs=0.006)


@pytest.mark.parametrize(
    ("hits", "interval"), [(0, (0, 0.2775)), (5, (0.2366, 0.7634)), (10, (0.7225, 1))]
)
def test_wilsons_interval_out_of_ten(hits, interval):
    assert rate_of([n < hits for n in range(10)]).interval == pytest.approx(interval, abs=1e-4)


def test_pairing_cancels_what_the_episodes_share():
    rng = Random(0)
    before = [rng.gauss(0, 10) for _ in range(50)]
    gain = paired_gain(before, [value + 0.1 for value in before])
    assert gain.interval == pytest.approx((0.1, 0.1))


def test_a_few_values_get_no_interval():
    assert mean_of([1, 2]).format() == "1.50"

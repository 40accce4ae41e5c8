"""`--samples` and `contract-guardian compare`."""

import json
from itertools import combinations, cycle
from pathlib import Path
from statistics import fmean

import pytest
from typer.testing import CliRunner

from api_contract_validator.agents.evaluation.details import Detail
from api_contract_validator.agents.evaluation.records import Problem
from api_contract_validator.agents.evaluation.sampling import pass_at
from api_contract_validator.agents.evaluation.scores import Scores
from api_contract_validator.agents.evaluation.summary import Summary
from api_contract_validator.cli import app

TASK = "trace_downstream_blast_radius"


def episode(seed, score, task=TASK, **fields):
    generated = task == TASK
    known = {"family": "incidents" if generated else "debugging", "difficulty": 3, "split": "eval"}
    results = {"progress": score, "perfect": score == 1, "success": score > 0.3, "rewards": [score]}
    return Detail(
        **known | results | fields, task=task, generated=generated, seed=seed, score=score, steps=1
    )


@pytest.fixture
def compare(tmp_path):
    def run(a, b, *flags, **changes):
        Scores.of("one", {"temperature": 0.2}, a).write(tmp_path / "a.json")
        second = Scores.of("other", {"temperature": None}, b).model_copy(update=changes)
        second.write(tmp_path / "b.json")
        paths = [str(tmp_path / name) for name in ("a.json", "b.json")]
        return CliRunner().invoke(app, ["compare", *paths, *flags], catch_exceptions=False)

    return run


def test_problems_are_paired_whatever_their_order_and_the_rest_are_left_out(compare):
    a = [episode(seed, seed / 20) for seed in range(14)]
    b = [episode(seed, seed / 20 + 0.01 + seed % 2 / 50) for seed in range(15, 1, -1)]
    found = json.loads(compare(a, b, "--json").stdout)
    row = found["tasks"][TASK]
    assert (row["problems"], row["pass_at"]) == (12, {})
    assert (row["measured"]["a"], row["measured"]["b"]) == (0.375, 0.395)
    assert (row["measured"]["b_higher"], row["measured"]["b_lower"]) == (12, 0)
    # Six gains of 0.01 and six of 0.03: the standard error is 0.0029.
    assert row["measured"]["difference"] == {
        "mean": 0.02,
        "interval": pytest.approx([0.0143, 0.0257], abs=0.0012),
    }
    assert found["notes"] == [
        "Problems that only A played are left out: 2 of 14.",
        "Problems that only B played are left out: 2 of 14.",
        "`temperature` is 0.2 in A and null in B.",
    ]
    assert "| 0.375 | 0.395 | +0.020 [+0.01" in compare(a, b).stdout


def test_pass_at_k_is_the_share_of_draws_that_hold_a_perfect_sample():
    for perfect in range(6):
        samples = [episode(0, float(number < perfect)) for number in range(5)]
        for k in range(1, 6):
            draws = [any(one.perfect for one in draw) for draw in combinations(samples, k)]
            assert pass_at(k, samples) == pytest.approx(fmean(draws))


def test_repeating_the_same_results_narrows_no_interval():
    once = [episode(seed, float(seed < 4)) for seed in range(10)]
    single, repeated = Summary.of(once), Summary.of(once * 8)
    assert (repeated.score, repeated.perfect_rate) == (single.score, single.perfect_rate)
    assert repeated.pass_at == dict.fromkeys([1, 2, 4, 5, 8], single.perfect_rate)


def test_every_seed_of_a_fixed_project_is_a_sample_of_it(compare):
    a = [episode(seed, float(seed == 0), "cache-defect") for seed in range(4)]
    b = [episode(seed, 1, "cache-defect", split="train") for seed in (7, 8)]
    row = json.loads(compare(a, b, "--json").stdout)["tasks"]["cache-defect"]
    assert (row["problems"], row["measured"]["difference"]) == (1, {"mean": 0.75, "interval": None})
    assert {k: one["a"] for k, one in row["pass_at"].items()} == {"1": 0.25, "2": 0.5}


@pytest.mark.parametrize(
    ("b", "changes", "message"),
    [
        ([episode(0, 1)], {"scenario_version": 1}, "another scenario"),
        ([episode(0, 1, difficulty=4)], {}, "difficulty 4"),
        ([episode(0, 1, mode="single_turn")], {}, "mode single_turn"),
        ([], {}, "B has no episodes"),
        ([episode(0, 1)], {"format_version": 3}, "not a scores file"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(compare, b, changes, message):
    result = compare([episode(0, 1)], b, **changes)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_samples_are_played_apart_resumed_and_compared(infer, endpoint):
    endpoint.learn([Problem(TASK, seed, 1, "eval") for seed in range(2)])
    is_right = cycle([True, False, False, False])
    endpoint.answer = lambda r: (
        endpoint.from_memory(r) if next(is_right) else '{"field_path":"DONE"}'
    )
    run = f"--tasks {TASK} --difficulty 1 --seeds 2 --concurrency 1 --no-baselines"
    infer(f"{run} --samples 2")
    Path("baseline_scores.json").rename("a.json")
    result = infer(f"{run} --samples 3 --resume")
    assert (len(endpoint.requests), result.stdout.count("[END]")) == (6, 6)
    assert "pass@3" in result.stderr
    saved = Scores.read(Path("baseline_scores.json"))
    assert [(one.seed, one.sample) for one in saved.details if one.perfect] == [(0, 0), (0, 2)]
    rates = {k: rate.mean for k, rate in saved.summary[TASK].pass_at.items()}
    assert rates == {1: 0.333333, 2: 0.5, 3: 0.5}

    shown = CliRunner().invoke(app, ["compare", "a.json", "baseline_scores.json"]).stdout
    assert "| 1 | 0.250 | 0.333 | +0.083" in shown and "An interval needs 10 problems" in shown

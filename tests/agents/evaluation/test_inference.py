"""inference.py, as a user runs it."""

import json
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from api_contract_validator.agents.evaluation import command
from api_contract_validator.agents.evaluation.records import Problem
from api_contract_validator.server import catalogue
from api_contract_validator.server.core.options import SCENARIO_VERSION

SCRIPT = Path(__file__).parents[3] / "inference.py"
CASCADE = "multi_service_cascade_fix"
SMALL = "--tasks find_type_mismatches --no-baselines"
LINE = re.compile(
    r"\[START\] task=\S+ env=api_contract_validator model=\S+"
    r"|\[STEP\] step=\d+ action=\S.* reward=-?\d+\.\d\d done=(true|false) error=\S.*"
    r"|\[END\] success=(true|false) steps=\d+ score=\d\.\d\d rewards=(-?\d+\.\d\d,?)*"
)


def problems(seeds):
    return [Problem("find_type_mismatches", seed, 3, "eval") for seed in range(seeds)]


def scores():
    return json.loads(Path("baseline_scores.json").read_text())


def assert_whole_episodes(stdout):
    lines = stdout.splitlines()
    assert all(LINE.fullmatch(line) for line in lines)
    assert re.fullmatch("(AE*N)+", "".join(line[3] if line[1] == "S" else "N" for line in lines))


def test_the_lines_and_the_scores_file_are_exact(infer, endpoint, variables):
    variables.update(MODEL_NAME="fake", HF_TOKEN="secret")
    fix = {"action_type": "propose_fix", "fix_strategy": "field_alias"}
    fix["spec_patch"] = {"aliases": {"email": "email_address"}}
    names = ["OrdersService", "BillingService", "NotificationsService"]
    replies = ["Hm.", json.dumps({"action_type": "trace_impact", "affected_services": names})]
    tokens = {"prompt_tokens": 100, "completion_tokens": 7}
    replies = iter([*replies, json.dumps(fix)])
    endpoint.answer = lambda request: endpoint.reply(next(replies), usage=tokens)

    result = infer(f"--tasks {CASCADE} --first-seed 1 --split train")

    assert result.stdout.splitlines() == [
        f"[START] task={CASCADE} env=api_contract_validator model=fake",
        "[STEP] step=1 action={} reward=-0.20 done=false error=The reply held no JSON action.",
        '[STEP] step=2 action={"action_type":"trace_impact","affected_services":["OrdersService",'
        '"BillingService","NotificationsService"]} reward=2.40 done=false error=null',
        '[STEP] step=3 action={"action_type":"propose_fix","fix_strategy":"field_alias",'
        '"spec_patch":{"aliases":{"email":"email_address"}}} reward=2.00 done=true error=null',
        "[END] success=true steps=3 score=0.95 rewards=-0.20,2.40,2.00",
    ]
    saved = scores()
    assert (saved["model"], saved["benchmark"]) == ("fake", "api_contract_validator")
    assert (saved["format_version"], saved["scenario_version"]) == (2, SCENARIO_VERSION)
    assert saved["scores"] == {CASCADE: 0.9545}
    usage = {"requests": 3, "prompt_tokens": 300, "completion_tokens": 21, "uncounted_requests": 0}
    assert (saved["endpoint"], saved["usage"]) == (endpoint.url, usage)
    [detail] = saved["details"]
    assert detail.pop("family") == catalogue.family_of(CASCADE).name
    assert detail == {
        **{"task": CASCADE, "generated": True, "seed": 1, "difficulty": 3, "split": "train"},
        **{"score": pytest.approx(4.2 / 4.4), "return": 4.2, "progress": 1, "perfect": False},
        **{"mode": "guided", "steps": 3, "success": True, "rewards": [-0.2, 2.4, 2.0]},
        **{"sample": 0, "unparsed_replies": 1, "cut_off_replies": 0, "usage": usage},
    }
    row = rf"{CASCADE} +\| 1 +\| 0.95 +\| 4.20 +\| 1.00 +\| 0% +\| 0.99 / 4.40"
    assert re.search(row, result.stderr)
    assert endpoint.tokens == {"Bearer secret"}
    assert (endpoint.requests[0]["temperature"], endpoint.requests[0]["max_tokens"]) == (0.2, 1024)
    assert not any("secret" in path.read_text() for path in Path().rglob("*.json*"))


def test_the_oracle_needs_no_model(infer, endpoint):
    result = infer("--policy oracle --tasks contract --difficulty 1 --no-baselines")
    assert_whole_episodes(result.stdout)
    assert scores()["scores"] == dict.fromkeys(catalogue.groups()["contract"], 0.99)
    assert {(d["difficulty"], d["split"]) for d in scores()["details"]} == {(1, "eval")}
    assert not endpoint.requests


def test_the_table_has_intervals_and_names_the_best_lazy_policy(infer):
    result = infer(
        "--policy give-up --tasks trace_downstream_blast_radius --difficulty 1 --seeds 10"
    )
    row = next(line for line in result.stderr.splitlines() if line.startswith("| trace"))
    _, episodes, score, _, _, perfect, oracle, lazy = map(str.strip, row.strip("|").split("|"))
    assert (episodes, score, perfect) == ("10", "0.01 [0.01, 0.01]", "0% [0%, 28%]")
    assert oracle.startswith("0.99 / ")
    infer(f"--policy {lazy.split('(')[1][:-1]} --tasks {row.split()[1]} --difficulty 1 --seeds 10")
    returns = [sum(detail["rewards"]) for detail in scores()["details"]]
    assert float(lazy.split()[2]) == pytest.approx(sum(returns) / 10, abs=0.005)


@pytest.mark.parametrize(("seeds", "warned"), [(9, True), (10, False)])
def test_a_baseline_from_few_seeds_is_called_luck(infer, seeds, warned):
    result = infer(f"--policy oracle --tasks find_type_mismatches --difficulty 1 --seeds {seeds}")
    assert ("mostly luck" in result.stderr) is warned


def test_concurrency_is_reached_but_not_passed_and_episodes_print_in_order(infer, endpoint):
    endpoint.learn(problems(6))
    together, room = threading.Barrier(3, timeout=20), threading.Semaphore(3)

    def answer(request):
        if not room.acquire(blocking=False):
            return 400, {"error": "too many at once"}
        together.wait()
        room.release()
        return endpoint.from_memory(request)

    endpoint.answer = answer
    result = infer(f"{SMALL} --seeds 6 --concurrency 3")
    assert_whole_episodes(result.stdout)
    assert [(d["seed"], d["perfect"]) for d in scores()["details"]] == [(n, True) for n in range(6)]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (
            (401, {"error": {"message": "Bad key secret"}}),
            "401: {'message': 'Bad key ***'}",
        ),
        ((429, {"error": "Slow down"}), "429: Slow down Lower --concurrency"),
        ((500, "<h1>Oops</h1>"), "500"),
        ((200, {"error": "Upstream failed"}), "sent no completion"),
        ((200, {"choices": []}), "sent no completion"),
        ((200, "<html>A web page</html>"), "sent no completion"),
    ],
)
def test_an_endpoint_failure_is_an_error_and_no_score(infer, endpoint, variables, answer, message):
    variables["API_KEY"] = "secret"
    endpoint.answer = lambda request: answer
    result = infer(SMALL)
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stdout.splitlines()[-1] == "[END] success=false steps=0 score=0.01 rewards="
    assert not Path("baseline_scores.json").exists()


def test_a_passing_429_costs_nothing(infer, endpoint):
    endpoint.learn(problems(1))
    endpoint.answer = lambda r: (429, {}) if len(endpoint.requests) % 2 else endpoint.from_memory(r)
    assert infer(SMALL).exit_code == 0
    assert scores()["details"][0]["perfect"]


@pytest.mark.parametrize("empty", ["", None])
def test_an_empty_reply_is_a_malformed_action_and_is_counted(infer, endpoint, empty):
    endpoint.answer = lambda request: empty
    result = infer(SMALL)
    assert scores()["details"][0]["rewards"] == [-0.2] * 10
    assert "10 of 10 replies held no action: 10 were empty" in result.stderr


def test_after_max_actions_the_runner_sends_done(infer, endpoint):
    endpoint.learn(problems(1))
    infer(f"{SMALL} --max-actions 2")
    assert scores()["details"][0]["rewards"] == [1, 1, 0.25]
    assert len(endpoint.requests) == 2


def test_the_default_endpoint_without_a_token_says_what_to_set(infer, variables):
    del variables["API_BASE_URL"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "evaluate", lambda *_: pytest.fail("it began to play"))
        result = infer("")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Set HF_TOKEN" in result.stderr


@pytest.mark.parametrize("flag", ["--tasks", "--policy"])
def test_an_unknown_name_gets_the_choices(infer, flag):
    result = infer(f"{flag} nonsense")
    assert result.exit_code == 2
    assert {"--tasks": "validate_auth_request", "--policy": "give-up"}[flag] in result.stderr


def test_a_scores_path_that_cannot_be_written_is_refused_first(infer, endpoint, variables):
    variables["SCORES_OUT_PATH"] = "."
    assert "SCORES_OUT_PATH" in infer(SMALL).stderr
    assert not endpoint.requests


def test_without_a_sandbox_debugging_tasks_are_left_out_unless_asked_for(infer, monkeypatch):
    monkeypatch.setattr(command, "why_no_sandbox", lambda url: "No Landlock here.")
    assert "left out. No Landlock" in infer("--policy give-up --difficulty 1 --no-baselines").stderr
    assert tuple(scores()["scores"]) == catalogue.groups()["contract"]
    assert infer("--policy oracle --tasks cache-defect").exit_code == 1


def test_a_bare_fenced_diff_repairs_a_project(infer, endpoint):
    from api_contract_validator.debugging.projects import load_project

    if reason := command.why_no_sandbox():
        pytest.skip(reason)
    patch = load_project("user-not-found").reference_patch
    endpoint.answer = lambda request: f"This mends it:\n```diff\n{patch}```"
    result = infer("--tasks user-not-found --no-baselines")
    assert_whole_episodes(result.stdout)
    assert scores()["details"][0]["rewards"] == [1]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_resumes_with_nothing_lost(infer, endpoint, stop):
    endpoint.learn(problems(3))
    arguments = f"{SMALL} --seeds 3 --concurrency 1"
    waiting, stopped = threading.Event(), threading.Event()

    def answer(request):
        if len(endpoint.requests) == 8:
            waiting.set()
            stopped.wait(60)
        return endpoint.from_memory(request)

    endpoint.answer = answer
    # A shell that runs the tests in the background hands on SIGINT as ignored.
    start = "import runpy, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
    start += "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    words = [sys.executable, "-c", start, SCRIPT, *arguments.split()]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        waiting.wait(60)
        process.send_signal(stop)
        stdout, _ = process.communicate(timeout=60)
    stopped.set()
    if stop != signal.SIGKILL:
        assert process.returncode == 130
        assert stdout.endswith("[END] success=false steps=2 score=0.44 rewards=1.00,1.00\n")

    resumed = infer(f"{arguments} --resume")
    # Three episodes of five steps, and the one request that was never answered.
    assert len(endpoint.requests) == 16
    details = scores()["details"]
    assert infer(arguments).stdout == resumed.stdout
    assert scores()["details"] == details


def test_a_failure_keeps_the_replies_of_the_other_threads(infer, endpoint):
    endpoint.learn(problems(4))
    answered = []

    def answer(request):
        if len(endpoint.requests) > 9:
            return 402, {"error": "No credit"}
        answered.append(request)
        return endpoint.from_memory(request)

    endpoint.answer = answer
    failed = infer(f"{SMALL} --seeds 4")
    assert "--resume" in failed.stderr
    assert_whole_episodes(failed.stdout)

    endpoint.requests.clear()
    endpoint.answer = endpoint.from_memory
    infer(f"{SMALL} --seeds 4 --resume")
    assert len(answered) + len(endpoint.requests) == 20
    assert all(detail["perfect"] for detail in scores()["details"])

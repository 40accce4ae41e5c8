"""Replies that were cut off or filtered, and resuming after one."""

import json
from pathlib import Path

import pytest

RUN = "--tasks find_type_mismatches --no-baselines"
SCORES = Path("baseline_scores.json")
HINT, DONE = '{"field_path": "HINT"}', '{"field_path": "DONE"}'
TOKENS = {"prompt_tokens": 10, "completion_tokens": 5}


def limits(endpoint):
    return [request["max_tokens"] for request in endpoint.requests]


def needs(endpoint, tokens):
    """A model that first thinks of a hint, and with enough room sends DONE instead."""
    return lambda request: (
        endpoint.reply(DONE, usage=TOKENS)
        if request["max_tokens"] >= tokens
        else endpoint.reply(f"{HINT} but wait", "length", usage=TOKENS)
    )


def test_a_cut_off_reply_is_asked_for_again_with_more_room(infer, endpoint):
    endpoint.answer = needs(endpoint, 3000)
    assert "HINT" not in infer(RUN).stdout
    assert limits(endpoint) == [1024, 2048, 4096]
    saved = json.loads(SCORES.read_text())
    assert saved["details"][0]["rewards"] == [0]
    assert (saved["usage"]["requests"], saved["usage"]["completion_tokens"]) == (3, 15)


@pytest.mark.parametrize(
    ("reason", "fields", "message"),
    [
        ("length", {}, "cut off at 8192 tokens. Raise MAX_TOKENS"),
        ("MAX_TOKENS", {}, "cut off"),
        (None, {"usage": {"prompt_tokens": 1, "completion_tokens": 8192}}, "cut off"),
        ("content_filter", {}, "filtered"),
        ("abort", {}, "sent no completion"),
    ],
)
def test_a_reply_that_stays_unfinished_is_an_error(infer, endpoint, reason, fields, message):
    endpoint.answer = lambda request: endpoint.reply(DONE, reason, **fields)
    result = infer(RUN)
    assert result.exit_code == 1
    assert message in result.stderr
    assert "[STEP]" not in result.stdout and not SCORES.exists()


def test_an_endpoint_that_has_no_more_room_is_reported_with_the_cause(infer, endpoint):
    cut, refusal = endpoint.reply(HINT, "length"), (400, {"error": "Context too long"})
    endpoint.answer = lambda request: cut if request["max_tokens"] == 1024 else refusal
    stderr = infer(RUN).stderr
    assert "cut off at 1024" in stderr and "Context too long" in stderr


def test_resume_takes_a_higher_limit_and_not_a_lower(infer, endpoint, variables):
    later = needs(endpoint, 10_000)
    endpoint.answer = lambda request: HINT if len(endpoint.requests) == 1 else later(request)
    assert infer(RUN).exit_code == 1
    variables["MAX_TOKENS"] = "512"
    assert "its max_tokens is 1024, not 512" in infer(f"{RUN} --resume").stderr
    variables["MAX_TOKENS"] = "10000"
    assert infer(f"{RUN} --resume").exit_code == 0
    assert limits(endpoint) == [1024, 1024, 2048, 4096, 8192, 10_000]
    assert json.loads(SCORES.read_text())["details"][0]["rewards"] == [-0.5, 0]


def test_resume_refuses_another_endpoint_but_not_another_key(
    infer, endpoint, other_endpoint, variables
):
    endpoint.answer = lambda request: HINT if len(endpoint.requests) == 1 else (402, {})
    infer(RUN)
    variables["API_BASE_URL"] = other_endpoint.url
    refused = infer(f"{RUN} --resume")
    assert (refused.exit_code, other_endpoint.requests) == (1, [])
    assert "its endpoint is" in refused.stderr

    variables.update(API_BASE_URL=f"{endpoint.url}/", API_KEY="another")
    endpoint.answer = lambda request: DONE
    assert infer(f"{RUN} --resume").exit_code == 0


def test_a_model_that_never_stops_can_be_charged_for_it(infer, endpoint, variables):
    endpoint.answer = lambda request: endpoint.reply(HINT, "length")
    run = f"{RUN} --cut-off malformed --max-actions 2"
    assert "2 were cut off" in infer(run).stderr
    saved = json.loads(SCORES.read_text())
    [detail] = saved["details"]
    assert (detail["rewards"], detail["cut_off_replies"]) == ([-0.2, -0.2, 0], 2)
    assert (saved["settings"]["cut_off"], limits(endpoint)) == ("malformed", [1024, 1024])

    variables["MAX_TOKENS"] = "2048"  # the limit was part of the test, so it may not change
    assert "its max_tokens is 1024" in infer(f"{run} --resume").stderr


def test_a_filtered_reply_is_never_charged_to_the_model(infer, endpoint):
    endpoint.answer = lambda request: endpoint.reply(None, "content_filter")
    assert infer(f"{RUN} --cut-off malformed").exit_code == 1

"""Endpoints that refuse parts of a request, answer in other shapes, or limit the rate."""

import json
from pathlib import Path

import pytest

from api_contract_validator.agents.policies import endpoint as endpoint_module

RUN = "--tasks find_type_mismatches --no-baselines --difficulty 1"
HINT, DONE = '{"field_path": "HINT"}', '{"field_path": "DONE"}'


def steps():
    lines = Path("baseline_scores.transcript.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines[1:]]


def settings():
    return json.loads(Path("baseline_scores.json").read_text())["settings"]


REFUSALS = {
    "by param": lambda name: (400, {"error": {"message": "No.", "param": name}}),
    "in words": lambda name: (400, {"error": {"message": f"`{name}` is deprecated here."}}),
    "by a validator": lambda name: (422, {"detail": [{"loc": ["body", name], "msg": "Extra"}]}),
    "as text": lambda name: (400, f"Unrecognized argument: {name}"),
    "through a gateway": lambda name: (200, {"error": {"code": 400, "metadata": {"raw": name}}}),
}


@pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)
def test_refused_parameters_are_replaced_once_and_recorded(infer, endpoint, refusal):
    def answer(request):
        named = [name for name in ("temperature", "max_tokens") if name in request]
        return refusal(named[0]) if named else HINT

    endpoint.answer = answer
    result = infer(f"{RUN} --max-actions 2")
    assert "refused max_tokens and temperature" in result.stderr
    assert [request.get("max_completion_tokens") for request in endpoint.requests] == [
        *(None, None),
        *(1024, 1024),
    ]
    assert (settings()["temperature"], settings()["max_tokens"]) == (None, 1024)

    assert infer(f"{RUN} --max-actions 2 --resume").exit_code == 0
    assert (len(endpoint.requests), settings()["temperature"]) == (4, None)


def test_a_refused_system_message_moves_into_the_first_user_message(infer, endpoint):
    refusal = 400, {"error": {"message": "'messages[0].role' cannot be 'system' for this model."}}
    endpoint.answer = lambda r: refusal if r["messages"][0]["role"] == "system" else DONE
    assert infer(RUN).exit_code == 0
    (system, user), (joined,) = (request["messages"] for request in endpoint.requests)
    assert joined["content"] == f"{system['content']}\n\n{user['content']}"
    assert settings()["temperature"] == 0.2


@pytest.mark.parametrize(
    ("message", "requests"),
    [("max_tokens is too large: 1024.", 1), ("Bad max_tokens, max_completion_tokens", 3)],
)
def test_a_refusal_that_no_other_request_avoids_is_an_error(infer, endpoint, message, requests):
    endpoint.answer = lambda request: (400, {"error": {"message": message}})
    result = infer(RUN)
    assert (result.exit_code, len(endpoint.requests)) == (1, requests)
    assert message in result.stderr


def text(words, kind="text", **more):
    return {"type": kind, "text": words, **more}


SHAPES = {
    "thinking chunk": {"content": [text(DONE), {"type": "thinking", "thinking": HINT}]},
    "nested chunks": {"content": [{"type": "thinking", "thinking": [text(HINT)]}, text(DONE)]},
    "split text": {"content": [text(DONE[:9]), DONE[9:], None, text(HINT, "reasoning")]},
    "summary": {
        "content": [
            {"type": "reasoning", "summary": [text(HINT, "summary_text")]},
            text(DONE, "output_text"),
            {"type": "image_url", "image_url": {}},
        ]
    },
    "marked as a thought": {"content": [{"text": DONE}, text(HINT, thought=True)]},
    "one chunk": {"content": text(DONE), "reasoning": HINT},
    "two fields": {"content": DONE, "reasoning_content": HINT, "reasoning": HINT},
    "details": {"content": DONE, "reasoning_details": [text(HINT, "reasoning.text")]},
}


@pytest.mark.parametrize("fields", SHAPES.values(), ids=SHAPES)
def test_the_text_is_played_and_the_reasoning_is_kept(infer, endpoint, fields):
    endpoint.answer = lambda request: endpoint.message(**fields)
    infer(RUN)
    [step] = steps()
    assert (step["action"], step["reply"], step["reasoning"]) == (json.loads(DONE), DONE, HINT)


def test_an_action_in_the_reasoning_alone_is_not_played(infer, endpoint):
    endpoint.answer = lambda request: endpoint.message(content=None, reasoning_content=HINT)
    infer(f"{RUN} --max-actions 1")
    assert steps()[0]["action"] == {}


def test_a_refusal_chunk_is_never_scored(infer, endpoint):
    endpoint.answer = lambda r: endpoint.message(content=[{"type": "refusal", "refusal": "No"}])
    assert "filtered or refused" in infer(RUN).stderr


@pytest.mark.parametrize(
    "unfinished", [{"content": None}, {"content": "<think>So"}, {"content": "A", "reasoning": "B"}]
)
def test_reasoning_gets_more_room_and_later_steps_start_with_it(infer, endpoint, unfinished):
    def answer(request):
        is_first = "You sent" not in request["messages"][-1]["content"]
        if is_first and request["max_tokens"] < 20_000:
            return endpoint.message("length", **unfinished)
        return HINT if is_first else DONE

    endpoint.answer = answer
    assert infer(RUN).exit_code == 0
    assert [r["max_tokens"] // 1024 for r in endpoint.requests] == [1, 2, 4, 8, 16, 32, 8]


def test_a_prompt_that_leaves_less_room_starts_low_again(infer, endpoint):
    answers = [endpoint.reply("", "length"), HINT, (400, {"error": "Context too long"}), DONE]
    endpoint.answer = lambda request: answers.pop(0)
    assert infer(RUN).exit_code == 0
    assert [request["max_tokens"] for request in endpoint.requests] == [1024, 2048, 2048, 1024]


@pytest.fixture
def pauses(endpoint, monkeypatch):
    """The seconds of each pause, which takes no time. The client makes no retries of its own."""
    taken, endpoint.names_retry_time = [], False
    monkeypatch.setattr(endpoint_module, "sleep", taken.append)
    monkeypatch.setattr(endpoint_module, "_RETRIES", 0)
    return taken


@pytest.mark.parametrize("status", [429, 200])
def test_a_limit_for_each_minute_is_waited_out(infer, endpoint, pauses, status):
    limited = status, {"error": {"code": 429, "message": "You exceeded your quota per minute."}}
    endpoint.answer = lambda request: limited if sum(pauses) < 60 else DONE
    result = infer(RUN)
    assert (result.exit_code, pauses) == (0, [20, 30, 60])
    assert "Waiting 20 s" in result.stderr


@pytest.mark.parametrize(
    ("error", "seconds"),
    [("Slow down", 290), ({"code": "insufficient_quota"}, 0), ("Requests per day: 50", 0)],
)
def test_a_limit_that_does_not_pass_is_an_error(infer, endpoint, pauses, error, seconds):
    endpoint.answer = lambda request: (429, {"error": error})
    assert (infer(RUN).exit_code, sum(pauses)) == (1, seconds)

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from api_contract_validator.agents.reply import MAX_ACTION_BYTES, format_action, parse_reply
from api_contract_validator.debugging.patches import apply_patch

ACTION = {"field_path": "items[1].sku", "violation_type": "format_error"}
TEXT = json.dumps(ACTION)
HINT = '{"field_path": "HINT"}'
DIFF = '--- a/app/x.py\n+++ b/app/x.py\n@@ -1,2 +1,2 @@\n-a = {}\n+a = {"patch": 1}\n \n'


@pytest.mark.parametrize(
    "reply",
    [
        TEXT,
        f"```json\n{json.dumps(ACTION, indent=2)}\n```",
        f"```\r\n{TEXT}\r\n```",
        f'The payload {{"sku": 7}} breaks {{a pattern}}, so:\n{TEXT}\nIt has {{"type": "string"}}.',
        f"<think>Perhaps {HINT}</think>{TEXT}",
        f"Perhaps {HINT}</think>\n{TEXT}",
        f"{TEXT}<think>Or else {HINT}",
        f"{TEXT}\n<think>Or {HINT}? No.</think>",
        f"[THINK]{HINT}[/THINK]{TEXT}<thinking>{HINT}</thinking>",
        f"<|channel|>analysis<|message|>{HINT}<|end|><|channel|>final<|message|>{TEXT}",
        f"Not {HINT}, but {TEXT}",
        f'{{"action": {TEXT}}}',
        f"[{TEXT}]",
    ],
)
def test_the_action_is_found(reply):
    assert parse_reply(reply) == ACTION


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "DONE",
        '{"sku": 7}',
        TEXT[:-1],
        f"<think>{TEXT}",
        f"<think>{TEXT}</think>",
        f"[THINK]{TEXT}[/THINK]I cannot tell.",
        f"<thought>{TEXT}</thought>",
        '{"field_path": NaN}',
        '{"field_path": "\\ud800"}',
        '{"field_path": ' + "9" * 5000 + "}",
        '{"field_path": ' + "[" * 5000 + "]" * 5000 + "}",
        '{"field_path": "' + "x" * MAX_ACTION_BYTES + '"}',
    ],
    ids=lambda reply: reply[:30],
)
def test_a_reply_with_no_action_that_can_be_sent_gives_none(reply):
    assert parse_reply(reply) is None


def test_a_faulty_action_is_left_for_the_environment_to_judge():
    assert parse_reply('{"field_path": 3, "extra": []}') == {"field_path": 3, "extra": []}


@pytest.mark.parametrize("fence", ["```diff", "```patch", "```", "~~~~"])
def test_a_fenced_diff_is_submitted_in_the_debugging_phase(fence):
    reply = f"The fix:\n{fence}\n{DIFF}{fence.rstrip('difpatch')}\nThat is all."
    assert parse_reply(reply, "debugging") == {"action_type": "submit_patch", "patch": DIFF}


def test_a_diff_inside_a_list_item_loses_its_indent():
    reply = "".join(f"   {line}" for line in f"```diff\n{DIFF}```\n".splitlines(keepends=True))
    assert parse_reply(f"1. Apply this:\n{reply}", "debugging")["patch"] == DIFF


def test_half_a_diff_is_not_submitted():
    assert parse_reply(f"```diff\n{DIFF}", "debugging") is None


FILES = {"app/x.py": "a\n\n\nb\n", "app/y.py": "c\n"}
X, Y = (f"--- a/app/{name}.py\n+++ b/app/{name}.py\n" for name in "xy")
A, B, C = (f"@@\n-{name}\n+{name.upper()}\n" for name in "abc")
IN_PARTS = {
    "a fence for each file": f"First:\n```diff\n{X}{A}{B}```\n- and\n~~~\n{Y}{C}~~~\nDone.",
    "a fence for each hunk": f"```diff\n{X}{A}```\n```diff\n{B}```\n```diff\n{Y}{C}```",
    "a file named twice": f"```\n{X}{A}```\n```\n{Y}{C}```\n```\n{X}{B}```",
    "code between": f'```\n{X}{A}{B}```\n```py\nx = {{"k": 1}}\n```\nSo:\n```\n{Y}{C}```',
    "parts and then the whole": f"```\n{X}{A}```\nIn all:\n```\n{X}{A}{B}{Y}{C}```",
    "a corrected draft": f"```\n{Y}{C.replace('C', 'D')}```\nNo:\n```\n{X}{A}{B}{Y}{C}```",
    "a draft in thought": f"<think>\n```\n{Y}@@\n+d\n```\n</think>```\n{X}{A}{B}{Y}{C}```",
    "a comment first": f"```diff\n\n# app/x.py\n{X}{A}{B}{Y}{C}```",
    "a mail": f"```\nFrom 0123abcd Mon\nSubject: Fix\n\n---\n{X}{A}{B}{Y}{C}-- \n2.47.0\n```",
    "a shell command": f"```sh\ngit apply <<'EOF'\n{X}{A}{B}{Y}{C}EOF\n```",
    "bare": f"Here it is.\n\n{X}{A}{B}{Y}{C}",
    "bare in tags": f"<patch>\n{X}{A}{B}</patch>\n<patch>\n{Y}{C}</patch>",
    "bare and fenced": f"{X}{A}{B}\n```diff\n{Y}{C}```",
    "fenced JSON with raw line breaks": f'```json\n{{"patch": "\n{X}{A}{B}{Y}{C}"}}\n```',
}


@pytest.mark.parametrize("reply", IN_PARTS.values(), ids=IN_PARTS)
def test_all_the_parts_of_a_diff_are_submitted(reply):
    patched = apply_patch(FILES, parse_reply(reply, "debugging")["patch"])
    assert patched == {path: text.upper() for path, text in FILES.items()}


@pytest.mark.parametrize(
    "reply", [f"```\n{X}{A}```\n```\n{Y}@@\n-c", f'{{"patch": "{X}@@\n-"a"\n{Y}{C}"}}']
)
def test_one_part_of_a_diff_is_not_submitted_without_the_other(reply):
    assert parse_reply(reply, "debugging") is None


def test_json_after_a_diff_wins():
    action = {"action_type": "run_tests", "patch": DIFF}
    assert parse_reply(f"```diff\n{DIFF}```\n{json.dumps(action)}", "debugging") == action


@given(st.lists(st.sampled_from([*'{}[]":,\n\\ ', '"patch"', "```", "--- a", "<think>", TEXT])))
def test_whatever_is_parsed_survives_being_written_out(pieces):
    action = parse_reply("".join(pieces), "debugging")
    assert action is None or json.loads(format_action(action)) == action

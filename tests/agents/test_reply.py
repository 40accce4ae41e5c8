import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from api_contract_validator.agents.reply import MAX_ACTION_BYTES, format_action, parse_reply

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


def test_json_after_a_diff_wins():
    action = {"action_type": "run_tests", "patch": DIFF}
    assert parse_reply(f"```diff\n{DIFF}```\n{json.dumps(action)}", "debugging") == action


@given(st.lists(st.sampled_from([*'{}[]":,\n\\ ', '"patch"', "```", "--- a", "<think>", TEXT])))
def test_whatever_is_parsed_survives_being_written_out(pieces):
    action = parse_reply("".join(pieces), "debugging")
    assert action is None or json.loads(format_action(action)) == action

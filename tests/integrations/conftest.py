"""A scripted model, and what the real server pays for its replies and its tool calls."""

import json
import os
import random
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from api_contract_validator.agents.evaluation.records import action_of, record_step
from api_contract_validator.agents.oracle import DONE, oracle
from api_contract_validator.agents.policies.players import Choice
from api_contract_validator.agents.prompt import render_prompt
from api_contract_validator.agents.reply import parse_reply
from api_contract_validator.integrations.selection import Selection, episode_name
from api_contract_validator.server import catalogue, tools

MISSES = [
    DONE,
    {"field_path": "HINT"},
    {"field_path": "nowhere", "violation_type": "extra_field"},
    {"action_type": "trace_impact", "affected_services": ["Nobody"]},
    {"action_type": "trace_impact", "affected_services": 7},
    {"action_type": "propose_fix", "fix_strategy": "field_alias", "spec_patch": {"aliases": {}}},
    {"action_type": "report_violations", "violations": []},
]
WRAPPINGS = ["%s", "I compared them.\n```json\n%s\n```", '<think>{"field_path": "x"}</think>%s']
NO_ACTIONS = ["I cannot tell.", "{", "\u2028\0 é"]


def some_action(rng, observation):
    """Often right, sometimes half right, and otherwise wrong."""
    action = oracle(observation)
    if rng.random() < 0.3:
        return rng.choice(MISSES)
    if rng.random() < 0.3:
        return {key: v[:1] if isinstance(v, list) else v for key, v in action.items()}
    return action


def key_of(messages):
    """The same prompt always gets the same reply."""
    turn = sum(message["role"] == "assistant" for message in messages)
    return messages[0]["content"], messages[1]["content"], turn


class Script:
    def __init__(self, server):
        self.server = server
        self.replies = {}  # text, or a tool's name and arguments
        self.paid = {}  # for each episode's name: the sum of its rewards, and its score

    def reply_to(self, messages):
        return self.replies.get(key_of(messages), "I have finished.")

    def record(self, *, with_tools=False, **selection):
        """Play each episode on the server. Gives the reset options."""
        resets = list(Selection(**selection).resets())
        with self.server.session() as session:
            for reset in resets:
                seen = self._seen(session.ask("reset", **reset))
                (self._call_tools if with_tools else self._write_replies)(session, seen)
                while not (state := session.ask("state"))["done"]:
                    session.ask("step", **DONE)
                self.paid[episode_name(reset)] = (state["total_reward"], state["score"])
        return resets

    def _write_replies(self, session, seen):
        opening, history = key_of(render_prompt(seen))[:2], []
        while not seen["done"]:
            is_conversation = catalogue.rules_of(seen).needs_conversation
            turn = (*opening, len(history))
            fresh = turn if is_conversation else key_of(render_prompt(seen, history))
            rng = random.Random(str(fresh))
            text = rng.choice(WRAPPINGS) % json.dumps(some_action(rng, seen))
            text = rng.choice(NO_ACTIONS) if rng.random() < 0.1 else text
            self.replies[fresh] = self.replies[turn] = text
            choice = Choice(parse_reply(text, seen["phase"]))
            seen = self._seen(session.ask("step", **action_of(choice)))
            history.append(record_step(choice, seen).exchange)

    def _call_tools(self, session, seen):
        """The model stops after some turns, whether or not the episode has ended."""
        opening = (tools.INSTRUCTIONS, tools.briefing(seen))
        rng = random.Random(str(opening))
        names = [tool.name for tool in tools.tools_for(seen)]
        for turn in range(rng.randint(1, seen["max_steps"])):
            if seen["done"]:
                break
            name, arguments = tools.as_call(some_action(rng, seen))
            if rng.random() < 0.1:
                name, arguments = rng.choice(["show_scenario", "reset"]), {}
            self.replies[(*opening, turn)] = (name, arguments)
            if name in names[1:]:
                action = tools.find_tool(seen, name).action(arguments)
                seen = self._seen(session.ask("step", **action))

    @staticmethod
    def _seen(reply):
        return {**reply["observation"], "reward": reply["reward"], "done": reply["done"]}


@pytest.fixture
def script(server):
    return Script(server)


@pytest.fixture
def five_hundred():
    """Selections that hold 500 episodes: every contract task, level and mode."""
    selections = [
        {"tasks": "contract", "seeds": seeds, "difficulty": level, "mode": mode}
        for level in range(1, 6)
        for mode, seeds in (("guided", 3), ("single_turn", 9))
    ]
    assert sum(len(list(Selection(**each).resets())) for each in selections) >= 500
    return selections


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.script.reply_to(request["messages"])
        message, reason = {"role": "assistant", "content": reply}, self.server.finish_reason
        if not isinstance(reply, str):
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            call = {"index": 0, "id": f"call_{len(request['messages'])}", "type": "function"}
            message |= {"content": None, "tool_calls": [{**call, "function": function}]}
            reason = "tool_calls"
        streams = request.get("stream")
        body = json.dumps(
            {
                "id": "1",
                "object": "chat.completion.chunk" if streams else "chat.completion",
                "created": 0,
                "model": "scripted",
                "choices": [
                    {
                        "index": 0,
                        "delta" if streams else "message": message,
                        "finish_reason": reason,
                    }
                ],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
            }
        )
        body = f"data: {body}\n\ndata: [DONE]\n\n" if streams else body
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *details):
        pass


@pytest.fixture
def endpoint(script):
    """The scripted model, behind an OpenAI-compatible endpoint on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as listener:
        listener.script, listener.requests, listener.finish_reason = script, [], "stop"
        listener.url = f"http://127.0.0.1:{listener.server_port}/v1"
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield listener
        listener.shutdown()


@pytest.fixture
def recipe(endpoint, tmp_path):
    """Runs the shell block under a heading against the scripted model. Gives its folder."""

    def run(heading):
        root = Path(__file__).parents[2]
        text = (root / "docs" / "harnesses.md").read_text(encoding="utf-8")
        lines = re.search(rf"\n## {heading}\n.*?```sh\n(.*?)```", text, re.S)[1].splitlines()
        assert len(lines) < 20
        commands = "\n".join(line for line in lines if not line.startswith("pip install"))
        assert "http://127.0.0.1:8000/v1" in commands
        commands = commands.replace("http://127.0.0.1:8000/v1", endpoint.url)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-ec", commands],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
        return tmp_path

    return run

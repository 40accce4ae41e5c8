"""A small OpenAI-compatible endpoint on loopback, and a way to run inference.py against it."""

import json
import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
from typer.testing import CliRunner

from api_contract_validator.agents.evaluation.command import app
from api_contract_validator.agents.evaluation.config import Variables
from api_contract_validator.agents.evaluation.records import EpisodeRecord
from api_contract_validator.agents.evaluation.runner import ActiveEpisode
from api_contract_validator.agents.evaluation.sessions import LocalSession
from api_contract_validator.agents.oracle import oracle
from api_contract_validator.agents.policies.players import Choice


class FakeEndpoint(ThreadingHTTPServer):
    """`answer` gets a request's body, and gives a reply's text, or a status and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.tokens, self.known = [], set(), {}
        self.headers, self.answer = [], self.from_memory
        self.names_retry_time = True

    def learn(self, problems):
        """Work out the oracle's reply to every prompt of these episodes."""
        self.learn_records(map(EpisodeRecord, problems))

    def learn_records(self, records):
        for record in records:
            episode = ActiveEpisode(LocalSession(), record)
            while not episode.record.done:
                seen = episode.situation
                action = oracle(seen.observation)
                self.known[json.dumps(seen.prompt().messages)] = action
                episode.play(Choice(action))

    def from_memory(self, request):
        action = json.dumps(self.known[json.dumps(request["messages"])], indent=2)
        return f'<think>{{"field_path": "HINT"}}?</think>Here it is:\n```json\n{action}\n```'

    @staticmethod
    def reply(text, finish_reason="stop", **fields):
        message = {"role": "assistant", "content": text}
        choice = {"index": 0, "message": message, "finish_reason": finish_reason}
        return 200, {"choices": [choice], **fields}

    @staticmethod
    def message(finish_reason="stop", **fields):
        choice = {"message": {"role": "assistant", **fields}, "finish_reason": finish_reason}
        return 200, {"choices": [choice]}

    def handle_error(self, request, client_address):
        """An interrupted client hangs up, which is no fault."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.tokens.add(self.headers["Authorization"])
        self.server.headers.append(str(self.headers))
        answer = self.server.answer(request)
        if not isinstance(answer, tuple):
            answer = self.server.reply(answer)
        status, body = answer
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header(
            "Content-Type", "text/html" if isinstance(body, str) else "application/json"
        )
        self.send_header("Content-Length", str(len(content)))
        if self.server.names_retry_time:
            self.send_header("retry-after-ms", "1")
        if status == 307:
            self.send_header("Location", body)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *details):
        pass


def serve():
    with FakeEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def endpoint():
    yield from serve()


@pytest.fixture
def other_endpoint():
    yield from serve()


@pytest.fixture
def variables(endpoint, tmp_path, monkeypatch):
    """An empty folder to work in, and no setting but the fake endpoint's address."""
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        for name in Variables.model_fields:
            os.environ.pop(name.upper(), None)
        os.environ["API_BASE_URL"] = endpoint.url
        yield os.environ


@pytest.fixture
def infer(variables):
    handler = signal.getsignal(signal.SIGTERM)
    yield lambda arguments: CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
    signal.signal(signal.SIGTERM, handler)

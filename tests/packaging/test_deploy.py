"""The documented deploy command, against a stand-in for the Hub on loopback."""

import base64
import json
import os
import re
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from ..server.web.playground.serving import QUIET

pytestmark = pytest.mark.slow

SECRET = "hf_not_for_upload"
LOCAL_FILES = (
    ".env",
    ".env.local",
    "prod.env",
    "server/.env",
    "training/cloud.env",
    ".git/config",
    ".venv/pyvenv.cfg",
    "venv/pyvenv.cfg",
    "api_contract_validator.egg-info/PKG-INFO",
    "baseline_scores.json",
    "baseline_scores.transcript.jsonl",
    "baseline_scores.transcript.jsonl.previous",
    "2-baseline_scores.transcript.jsonl",
    "qwen_scores.json",
    "scores/qwen.json",
    "scores/qwen.transcript.jsonl",
    "transcript.jsonl",
    ".runs/2026-01-01T000000-0123456789ab-baseline_scores.json",
    "results/scores/.runs/2026-01-01T000000-0123456789ab-grpo.json",
    "dist/old.whl",
    "logs/episodes.jsonl",
    "outputs/run/adapter.json",
    "server/__pycache__/app.pyc",
    "uv.lock",
)


class Hub(BaseHTTPRequestHandler):
    """Takes every file inline, and keeps what was committed in `server.files`."""

    def do_GET(self):
        self.answer({"name": "someone", "type": "user"})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        space = f"http://127.0.0.1:{self.server.server_port}/spaces/someone/guardian"
        if "/preupload/" in self.path:
            inline = {"uploadMode": "regular", "shouldIgnore": False}
            return self.answer(
                {"files": [{**file, **inline} for file in json.loads(body)["files"]]}
            )
        if "/commit/" in self.path:
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    file = line["value"]
                    self.server.files[file["path"]] = base64.b64decode(file["content"])
            return self.answer({"commitUrl": f"{space}/commit/{'0' * 40}", "commitOid": "0" * 40})
        return self.answer({"url": space})

    def answer(self, value):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


def documented_arguments(source):
    page = (source / "docs" / "deployment.md").read_text("utf-8")
    [command] = re.findall(r"^uv run openenv (push .*)$", page, re.MULTILINE)
    return shlex.split(command.replace("YOUR_NAME", "someone"))


def test_it_uploads_the_project_unchanged_and_nothing_local(clean_copy, project_files, tmp_path):
    source = clean_copy()
    for name in LOCAL_FILES:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(SECRET)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.files = {}
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {
            **QUIET,
            "PATH": os.environ["PATH"],
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_TOKEN": "hf_stand_in",
            "HF_HOME": str(tmp_path),
            "HF_HUB_DISABLE_XET": "1",
        }
        command = [Path(sys.executable).with_name("openenv"), *documented_arguments(source)]
        push = subprocess.run(
            command, cwd=source, env=env, input="", capture_output=True, text=True, timeout=180
        )
        hub.shutdown()

    assert push.returncode == 0, push.stdout + push.stderr
    visible = {name for name in project_files if not re.search(r"(^|/)\.", name)}
    assert hub.files.keys() == visible
    assert [name for name in visible if hub.files[name] != (source / name).read_bytes()] == []

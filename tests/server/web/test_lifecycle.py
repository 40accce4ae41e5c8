import asyncio
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed

from api_contract_validator import SessionClosed, ValidatorEnv
from api_contract_validator.server.web.serving import allow_open_files

pytestmark = pytest.mark.slow


def test_sigterm_finishes_the_steps_in_flight(launch, fix, until):
    server = launch(GRADER_WORKERS=2).ready().with_sandbox()
    slow = fix("import time; time.sleep(2)", task_name="pagination-error")
    with ThreadPoolExecutor() as pool, server.session() as busy, server.session() as idle:
        over_http = pool.submit(server.http.post, "/step", json=slow)
        busy.socket.send(json.dumps({"type": "step", "data": slow}))
        until(lambda: len(server.descendants("app_host")) == 3)
        children = server.descendants("")
        server.process.terminate()
        assert over_http.result().json()["reward"] == busy.read()["data"]["reward"] == 1.0
        for session in (busy, idle):
            with pytest.raises(ConnectionClosed, match="1012"):
                session.read()
    server.process.wait(timeout=30)
    assert not any(child.is_running() for child in children)
    assert server.output("logs/episodes.jsonl").count('"episode_end"') == 2
    assert "Traceback" not in server.output("stderr")


def test_1024_sessions_fit_under_the_usual_open_file_limit_and_can_grade(launch, fix):
    start = (
        "from resource import *; setrlimit(RLIMIT_NOFILE, (1024, getrlimit(RLIMIT_NOFILE)[1]))\n"
        "from api_contract_validator.server.app import main; main()"
    )
    server = launch("-c", start).ready().with_sandbox()
    allow_open_files(2048)

    async def fill():
        envs = [await ValidatorEnv(base_url=server.url).connect() for _ in range(1024)]
        with pytest.raises(SessionClosed, match="CAPACITY_REACHED"):
            await ValidatorEnv(base_url=server.url).reset()
        graded = await envs[-1].step(fix(task_name="pagination-error"))
        await asyncio.gather(*(env.close() for env in envs))
        return graded.reward

    assert asyncio.run(fill()) == 1.0


def test_workers_without_a_shared_store_are_refused_with_the_reason(launch):
    server = launch()
    (server.folder / ".env").write_bytes(b"\xef\xbb\xbfWORKERS=2\r\n")  # as Notepad saves it
    assert server.process.wait(timeout=120) == 1
    assert server.output("stderr").startswith("The server cannot start. WORKERS=2 needs EPISODE_S")


def test_schemathesis_finds_no_fault(server, tmp_path):
    command = os.environ.get("SCHEMATHESIS") or shutil.which("schemathesis")
    if not command:
        pytest.skip("schemathesis is not installed; .ci/steps/web gives it a venv")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    options = f"--checks {checks},response_schema_conformance --seed 1 --max-examples 100"
    server.reset()
    run = subprocess.run(
        [command, "run", f"{server.url}/openapi.json", *options.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Traceback" not in server.output("stderr")

"""Run a real server on a free loopback port."""

import contextlib
import os
import socket
import subprocess
import sys
import time

import httpx

FROM_CHECKOUT = (sys.executable, "-m", "api_contract_validator.server.app")
QUIET = {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}


@contextlib.contextmanager
def running_server(folder, command=FROM_CHECKOUT, **settings):
    """Yields the server's address. Its output goes to `server.log` in the folder."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    env = {**os.environ, **QUIET, "HOST": "127.0.0.1", "PORT": str(port), **settings}
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 180
            while not _is_healthy(url):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield url
        finally:
            process.terminate()


def _is_healthy(url):
    try:
        return httpx.get(f"{url}/health").is_success
    except httpx.TransportError:
        return False

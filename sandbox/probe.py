"""Test each layer of confinement with an app that tries what the layer forbids."""

from pathlib import Path

import httpx

from .launcher import AppLauncher
from .limits import Limits
from .remote_app import RemoteApp

LAYERS = ("landlock", "seccomp", "rlimits")

_PROBE_APP = """
import mmap, os, socket
from fastapi import FastAPI

app = FastAPI()

def is_refused(attempt):
    try:
        attempt()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False

@app.get("/")
def layers(secret: str, memory: int):
    return {
        "landlock": is_refused(lambda: open(secret).read()),
        "seccomp": is_refused(socket.socket) and is_refused(lambda: os.kill(os.getpid(), 0)),
        "rlimits": is_refused(lambda: mmap.mmap(-1, memory, mmap.MAP_PRIVATE)),
    }
"""


def working_layers(apps: AppLauncher, limits: Limits, secret: Path) -> tuple[str, ...]:
    """The layers that stopped the app. `secret` is an existing file that no app may read."""
    with apps.run({"app/main.py": _PROBE_APP}, limits, confined=True) as app:
        remote = RemoteApp(app.connection, limits.wall_seconds)
        remote.wait_until_started()
        query = {"secret": str(secret), "memory": str(limits.memory_mb << 20)}
        response = remote.handle_request(httpx.Request("GET", "http://testserver/", params=query))
    refused = response.json() if response.is_success else {}
    return tuple(layer for layer in LAYERS if refused.get(layer))

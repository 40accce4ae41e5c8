"""A service's name, and the `settings` in its service.yaml."""

from pathlib import Path
from typing import Any

from . import runtime

# The platform fills this in before it starts a service. Tests read the file instead.
deployed: dict[str, dict[str, Any]] = {}


def load(package: str) -> dict[str, Any]:
    """Call it as `config.load(__package__)`, from any module of a service."""
    name = package.split(".")[1]
    if name in deployed:
        return deployed[name]
    import yaml

    path = Path(__file__).parent.parent / "services" / name / "service.yaml"
    return dict(yaml.safe_load(path.read_bytes()).get("settings") or {})


def service_name() -> str:
    return runtime.current.get().service

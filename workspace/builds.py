"""What a deploy takes from the repository: a service's code, the libraries, and its settings."""

import json
from dataclasses import dataclass

import yaml

from ..contracts.model import Json
from .scenario import Files

MAX_SETTINGS_DEPTH = 20


class SettingsError(ValueError):
    """A service.yaml cannot be deployed. The message names the file and the cause."""


@dataclass(frozen=True, slots=True)
class Build:
    """One version of a service. It holds no other service's code, and no tests."""

    service: str
    code: dict[str, str]
    settings: dict[str, Json]


def build(files: Files, service: str) -> Build:
    """Raises `SettingsError`."""
    folders = (f"services/{service}/", "libs/")
    code = {
        path: text
        for path, text in files.items()
        if path.startswith(folders) and path.endswith(".py") and "/tests/" not in path
    }
    return Build(service, code, _settings(files, f"services/{service}/service.yaml"))


def infra_of(files: Files) -> dict[str, str]:
    return {path: text for path, text in files.items() if path.startswith("infra/")}


def _settings(files: Files, path: str) -> dict[str, Json]:
    if path not in files:
        raise SettingsError(f"{path} is missing.")
    try:
        _check_size(files[path])
        manifest = yaml.load(files[path], yaml.CSafeLoader)
        settings = manifest.get("settings") or {} if isinstance(manifest, dict) else None
        if not isinstance(settings, dict):
            raise ValueError("the file and its `settings` must be mappings")
        plain: dict[str, Json] = json.loads(json.dumps(settings, default=str))
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise SettingsError(f"{path} cannot be read: {' '.join(str(error).split())}") from None
    return plain


def _check_size(text: str) -> None:
    """A few aliases can stand for gigabytes, and deep nesting overflows the parser's stack."""
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            raise ValueError("aliases are not supported")
        if depth > MAX_SETTINGS_DEPTH:
            raise ValueError(f"it is nested more than {MAX_SETTINGS_DEPTH} deep")

"""Import a service from memory, with the repository's own `infra`."""

import importlib
import sys
from typing import Any

from ...sandbox.memory_importer import MemoryImporter
from ..builds import Build
from ..scenario import Files


def load_infra(files: Files) -> None:
    """Once in a process, before its first service."""
    sys.meta_path.insert(0, MemoryImporter(files))
    importlib.import_module("infra.config")


def load_service(build: Build) -> Any:
    """The build's `infra.runtime.Service`. Its modules stay importable until `forget_service`."""
    sys.meta_path.insert(0, MemoryImporter(build.code))
    sys.modules["infra.config"].deployed[build.service] = build.settings
    return sys.modules["infra.runtime"].Service(build.service)


def forget_service() -> None:
    """Make room for another service, or another version, whose modules have the same names."""
    importer = sys.meta_path.pop(0)
    assert isinstance(importer, MemoryImporter)
    for name in importer.loaded:
        sys.modules.pop(name, None)

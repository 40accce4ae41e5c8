"""Import Python files that are held in memory, so that a grade needs no folder."""

import importlib.abc
import linecache
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType


class MemoryImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """For `sys.meta_path`. A folder is a package, with or without an `__init__.py`."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self._files = files
        self.loaded: list[str] = []  # the names of the modules

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        stem = fullname.replace(".", "/")
        package, module = f"{stem}/__init__.py", f"{stem}.py"
        if module in self._files and package not in self._files:
            spec = ModuleSpec(fullname, self, origin=module)
        elif any(name.startswith(f"{stem}/") for name in self._files):
            spec = ModuleSpec(fullname, self, origin=package, is_package=True)
        else:
            return None
        spec.has_location = True
        return spec

    def exec_module(self, module: ModuleType) -> None:
        self.loaded.append(module.__name__)
        path = str(module.__file__)
        source = self._files.get(path, "")
        linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
        exec(_compiled(source, path), vars(module))


@cache
def _compiled(source: str, path: str) -> CodeType:
    return compile(source.encode(), path, "exec", dont_inherit=True)

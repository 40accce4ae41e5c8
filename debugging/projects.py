"""The broken projects under `tasks/`, read from disk."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import MappingProxyType

from ..sandbox.limits import Limits

TASKS_DIR = Path(__file__).resolve().parent.parent / "tasks"

PROJECT_NAMES: tuple[str, ...] = (
    "incorrect-status-code",
    "missing-authentication",
    "validation-bug",
    "pagination-error",
    "database-transaction",
    "user-not-found",
    "request-schema",
    "cache-defect",
)

# Only these are read, so that files left by an installer or a local pytest run are never shown.
_PROJECT_FILES = ("app/**/*.py", "infra/**/*.py", "tests/*.py", "pytest.ini")


@dataclass(frozen=True)
class Project:
    """One task. An agent may see `instruction` and `files`, and nothing else here."""

    name: str
    summary: str
    instruction: str
    files: Mapping[str, str]
    reference_patch: str
    public_total: int
    hidden_total: int
    limits: Limits
    folder: Path

    @property
    def public_tests(self) -> Path:
        return self.folder / "environment" / "project" / "tests" / "test_public.py"

    @property
    def hidden_tests(self) -> Path:
        return self.folder / "tests" / "test_hidden.py"


@cache
def load_project(name: str) -> Project:
    """Return the named project, or raise `ValueError` with the valid names."""
    if name not in PROJECT_NAMES:
        raise ValueError(f"Unknown project {name!r}. Choose from: {', '.join(PROJECT_NAMES)}.")
    folder = TASKS_DIR / name
    root = folder / "environment" / "project"
    config = tomllib.loads(_read(folder / "task.toml"))
    files = {
        path.relative_to(root).as_posix(): _read(path)
        for pattern in _PROJECT_FILES
        for path in sorted(root.glob(pattern))
    }
    return Project(
        name=name,
        summary=config["task"]["summary"],
        instruction=_read(folder / "instruction.md"),
        files=MappingProxyType(files),
        reference_patch=_read(folder / "solution" / "fix.patch"),
        public_total=config["tests"]["public"],
        hidden_total=config["tests"]["hidden"],
        limits=Limits(**config["limits"]),
        folder=folder,
    )


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")

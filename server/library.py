"""The user's own OpenAPI documents, from `SPECS_DIR`. Clients name them, never paths or URLs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..contracts.errors import DocumentError
from ..contracts.loading import load_api
from .material.documents import document_material
from .material.templates import Material

_SUFFIXES = (".json", ".yaml", ".yml")


@dataclass(frozen=True, slots=True)
class Library:
    documents: Mapping[str, Material] = field(default_factory=dict)  # by file name, less suffix
    skipped: Mapping[str, str] = field(default_factory=dict)  # file name to reason

    def why_skipped(self, name: object) -> str | None:
        """The reason that the file which would have had this name cannot be played."""
        reasons = (why for file, why in self.skipped.items() if Path(file).stem == name)
        return None if name in list(self.documents) else next(reasons, None)


def read_library(folder: Path) -> Library:
    """A file that is no OpenAPI document, such as a fragment that one refers to, is skipped."""
    if not folder.is_dir():
        raise ValueError(f"SPECS_DIR is not a folder: {folder}")
    documents: dict[str, Material] = {}
    skipped = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() not in _SUFFIXES or not path.is_file():
            continue
        if path.stem in documents:
            skipped[path.name] = f"another file is already named {path.stem}"
            continue
        try:
            documents[path.stem] = document_material(load_api(path))
        except DocumentError as error:
            skipped[path.name] = str(error)
    return Library(documents, skipped)


def configured_library() -> Library:
    folder = os.environ.get("SPECS_DIR")
    return _read_once(folder) if folder else Library()


@cache
def _read_once(folder: str) -> Library:
    return read_library(Path(folder))

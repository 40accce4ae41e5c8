"""The user's own OpenAPI documents, from `SPECS_DIR`. Clients name them, never paths or URLs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ...contracts.errors import DocumentError
from ...contracts.openapi.loading import load_api
from .documents import document_material
from .templates import Material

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
    """A file that cannot be used, such as a fragment that a document refers to, is skipped."""
    if not folder.is_dir():
        raise ValueError(f"SPECS_DIR is not a folder: {folder}")
    documents: dict[str, Material] = {}
    skipped = {}
    for path in sorted(folder.iterdir()):
        # Not `Path.is_file`, which raises for a link into a folder that may not be read.
        if path.suffix.lower() not in _SUFFIXES or not os.path.isfile(path):  # noqa: PTH113
            continue
        if (name := _encodable(path.name)) != path.name:
            skipped[name] = "the file's name is not UTF-8"
        elif path.stem in documents:
            skipped[name] = f"another file is already named {path.stem}"
        else:
            try:
                documents[path.stem] = document_material(load_api(path))
            except DocumentError as error:
                skipped[name] = _encodable(str(error))
            except Exception as error:  # One document must not keep the others from being served.
                skipped[name] = _encodable(f"reading it raised {type(error).__name__}: {error}")
    return Library(documents, skipped)


def _encodable(text: str) -> str:
    """The text as `/tasks` can send it. A path may hold bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def configured_library() -> Library:
    folder = os.environ.get("SPECS_DIR")
    return _read_once(folder) if folder else Library()


@cache
def _read_once(folder: str) -> Library:
    return read_library(Path(folder))

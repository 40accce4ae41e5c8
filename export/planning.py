"""Check the options of an export, before anything is written."""

from collections.abc import Sequence
from pathlib import Path

from ..agents.evaluation.config import task_names
from ..server import catalogue
from ..server.core.options import DIFFICULTIES
from ..server.domains.library import configured_library
from .formats import FORMATS
from .selection import ExportError


def format_for(name: str | None, path: Path) -> str:
    """The format that was named, or else the first one that the path's ending stands for."""
    choices = ", ".join(FORMATS)
    if name is None:
        name = next((n for n, each in FORMATS.items() if path.suffix in each.suffixes), None)
        if name is None:
            raise ExportError(f"The ending of {path} names no format. Give --format: {choices}.")
    if name not in FORMATS:
        raise ExportError(f"Unknown format {name!r}. Valid choices: {choices}.")
    if (suffixes := FORMATS[name].suffixes) and path.suffix not in suffixes:
        raise ExportError(f"Readers know a {name} file by its name, so end --out in {suffixes[0]}.")
    return name


def levels_in(text: str) -> list[int]:
    known = {str(level): level for level in DIFFICULTIES}
    words = list(dict.fromkeys(word.strip() for word in text.strip(", ").split(",")))
    if unknown := [word for word in words if word not in known]:
        raise ExportError(f"Unknown difficulty {unknown[0]!r}. Valid choices: {', '.join(known)}.")
    return [known[word] for word in words]


def tasks_for(
    format_name: str, named: str | None, levels: Sequence[int], spec: str | None
) -> list[str]:
    """The tasks that were named, or else all that the format takes and the document supports."""
    taken = [name for name, task in catalogue.tasks().items() if FORMATS[format_name].takes(task)]
    if named is None:
        return taken if spec is None else _supported(taken, levels, spec)
    try:
        names = task_names(named)
    except ValueError as error:
        raise ExportError(str(error)) from None
    if refused := [name for name in names if name not in taken]:
        raise ExportError(
            f"The {format_name} format cannot hold {refused[0]}. It takes: {', '.join(taken)}."
        )
    return list(names)


def _supported(tasks: Sequence[str], levels: Sequence[int], spec: str) -> list[str]:
    library = configured_library()
    catalogue.checked_options({"spec": spec}, library)
    supported = catalogue.supported_difficulties(library.documents[spec])
    if found := [name for name in tasks if set(levels) <= set(supported.get(name, ()))]:
        return found
    raise ExportError(f"{spec} supports no task at all of these difficulties.")

"""Reading consumers from Pact files, declarations, and folders of either."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from pydantic import TypeAdapter, ValidationError

from ..errors import DocumentError
from ..model import Json, SourceFile
from ..openapi.files import read_file
from ..openapi.loading import StrPath, parse
from ..paths import METHODS
from ..schema.keyword_values import usable_pattern
from ..schema.references import child
from .declarations import Consumer, Traffic
from .pact.reading import is_pact, read_pact

_SUFFIXES = (".json", ".yaml", ".yml")
_OPERATION = re.compile(rf"\s*(?i:{'|'.join(METHODS)}|QUERY) +(/|webhook:|callback:).*")
_UNION_BRANCH = re.compile(r"str|(literal|tuple|list)\[.+\]")  # in a pydantic error's location
_CONSUMERS = TypeAdapter(list[Consumer])
# As numbers, version 1.10 would be 1.1, and the postcode 01234 would be 1234.
_TEXT = re.compile(r"(consumers//|/)?(pinned_version|spec_excerpt/calls//(query|headers)/.*)")

Origin: TypeAlias = tuple[SourceFile, str]  # with a JSON Pointer
_Found: TypeAlias = tuple[Consumer, Sequence[Origin | None]]


@dataclass(frozen=True, slots=True)
class Loaded:
    consumers: tuple[Consumer, ...]
    warnings: tuple[str, ...]
    origins: Mapping[str, Sequence[Origin | None]]  # by consumer: where each call is written


def load_consumers(sources: Iterable[StrPath | Consumer]) -> Loaded:
    """Consumers of the same name are joined, so a declaration can add a version pin to a Pact.

    Raises `DocumentError`, whose message names the file and the place in it.
    """
    joined: dict[str, Consumer] = {}
    warnings: list[str] = []
    origins: dict[str, list[Origin | None]] = {}
    for source in sources:
        found: list[_Found] = (
            [(source, [None] * len(source.spec_excerpt.calls))]
            if isinstance(source, Consumer)
            else _load(Path(source), warnings)
        )
        for consumer, places in found:
            origins.setdefault(consumer.name, []).extend(places)
            known = joined.get(consumer.name)
            joined[consumer.name] = _join(known, consumer) if known else consumer
    warnings += [
        f"{consumer.name}: it has a feed from {feed.service}, which is not among the consumers"
        for consumer in joined.values()
        for feed in consumer.spec_excerpt.feeds
        if feed.service not in joined
    ]
    return Loaded(tuple(joined.values()), tuple(warnings), origins)


def _load(source: Path, warnings: list[str]) -> list[_Found]:
    consumers: list[_Found] = []
    is_folder = source.is_dir()
    for path in _files_in(source) if is_folder else [source]:
        file = read_file(path)
        data = parse(file, lambda at: _TEXT.fullmatch("/".join(at)) is not None)
        if is_pact(data) or _is_declaration(data):
            consumers += _read(data, file, warnings)
        elif is_folder:
            warnings.append(f"{path}: skipped, because it is neither a Pact nor a declaration")
        else:
            raise DocumentError(
                f"{path}: #: neither a Pact nor a declaration: it has no 'interactions' or 'name'"
            )
    if not consumers:
        raise DocumentError(f"{source}: it holds no consumer")
    return consumers


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in _SUFFIXES and not hidden and path.is_file():
            yield path


def _is_declaration(data: Json) -> bool:
    first = data[0] if isinstance(data, list) and data else data
    return isinstance(first, dict) and not {"name", "spec_excerpt", "consumers"}.isdisjoint(first)


def _read(data: Json, file: SourceFile, warnings: list[str]) -> list[_Found]:
    path = file.name
    at = "#/consumers" if isinstance(data, dict) and "consumers" in data else "#"
    try:
        if is_pact(data):
            consumer, indexes, messages = read_pact(data)
            if messages:
                warnings.append(f"{path}: skipped {messages} interaction(s) that are not HTTP")
            return [(consumer, [(file, f"/interactions/{index}") for index in indexes])]
        if isinstance(data, dict) and at == "#":
            consumers = [Consumer.model_validate(data)]
        else:
            consumers = _CONSUMERS.validate_python(data if at == "#" else data["consumers"])
    except ValidationError as error:
        raise DocumentError(f"{path}: {_explain(error, at)}") from None
    found: list[_Found] = []
    for index, consumer in enumerate(consumers):
        for problem in _problems(consumer):
            raise DocumentError(f"{path}: {consumer.name}: {problem}")
        own = "" if isinstance(data, dict) and at == "#" else f"{at[1:]}/{index}"
        numbers = range(len(consumer.spec_excerpt.calls))
        found.append((consumer, [(file, f"{own}/spec_excerpt/calls/{n}") for n in numbers]))
    return found


def _explain(error: ValidationError, at: str) -> str:
    first = error.errors()[0]
    for key in first["loc"]:
        if not _UNION_BRANCH.fullmatch(str(key)):
            at = child(at, key)
    wording = {"extra_forbidden": "unknown key", "model_type": "it should be an object"}
    return f"{at}: {wording.get(first['type'], first['msg'])}"


def _problems(consumer: Consumer) -> Iterator[str]:
    for call in consumer.spec_excerpt.calls:
        if not _OPERATION.fullmatch(call.operation):
            yield f"{call.operation!r} is not a method and a path, such as 'GET /orders'"
        for name, read in (call.reads | call.reads_headers).items():
            if read.pattern is not None and usable_pattern(read.pattern) != read.pattern:
                yield f"the pattern of {name} is not a regular expression"


def _join(first: Consumer, second: Consumer) -> Consumer:
    ours, theirs = first.spec_excerpt, second.spec_excerpt
    traffic = Traffic(calls=ours.calls + theirs.calls, feeds=ours.feeds + theirs.feeds)
    stated = {name: getattr(second, name) for name in second.model_fields_set}
    return first.model_copy(update=stated | {"spec_excerpt": traffic})

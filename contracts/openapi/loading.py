"""Reading documents from files."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import DocumentError
from ..model import Api, Json, SourceFile
from ..schema.chains import check_chains
from ..schema.readings import ReadingsByVersion
from ..schema.references import FileReader
from ..values import is_deeper_than
from .files import StrPath as StrPath
from .files import open_document, read_file
from .limits import MAX_DEPTH
from .normalise import normalise

if TYPE_CHECKING:
    from . import yaml12
    from .json_outline import Outline

# In bytes. A smaller file is parsed in less time than it takes to import the faster parser.
_MIN_OUTLINED = 200_000
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04")  # how gzip and zip files start
_ESCAPE = re.compile(r"(?i)\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(?P<half>ud[89a-f]\w\w)|\\)")


def load_api(name: StrPath) -> Api:
    """The API that a Swagger or OpenAPI file describes, with its references to other files.

    `name` is a path, or `revision:path` for a file in git, whose references stay in that revision.
    Raises `DocumentError`, whose message names the file and the place in it.
    """
    return Loader().load(name)


class Loader:
    """Loads the versions of one document. What a later one repeats is not read again."""

    def __init__(self) -> None:
        self._outline: Outline | None = None  # of the last main file
        self._readings: ReadingsByVersion = {}

    def load(self, name: StrPath) -> Api:
        """As `load_api`."""
        with open_document(name) as open_file:
            main, document = self._parse_main(open_file(""))
            files = {"": main}

            @cache
            def read_neighbour(path: str) -> Json:
                if (file := open_file(path)).identity == main.identity:
                    return document
                files[path], data = _parse(file)
                return data

            try:
                return replace(read_api(document, read_neighbour, self._readings), files=files)
            except DocumentError as error:
                raise DocumentError(f"{main.name}: {error}") from None

    def _parse_main(self, file: SourceFile) -> tuple[SourceFile, Json]:
        if len(file.content) >= _MIN_OUTLINED and file.content[:100].lstrip().startswith(b"{"):
            from msgspec import DecodeError

            from .json_outline import Outline

            with suppress(DecodeError, ValueError, RecursionError):
                self._outline = outline = Outline(file.content, self._outline)
                return replace(file, line_of=outline.line), outline.value
        return _parse(file)


def read_api(
    document: Json,
    read_neighbour: FileReader | None = None,
    readings: ReadingsByVersion | None = None,
) -> Api:
    """`normalise`, with the checks that a user's document needs and a generated one does not."""
    api = normalise(document, read_neighbour, readings)
    check_chains(api.definitions)
    return api


def read_data(path: StrPath, is_text: Callable[[tuple[str, ...]], bool] | None = None) -> Json:
    """The JSON or YAML 1.2 in a file, whatever it is called. Raises `DocumentError`.

    `is_text` says, by its keys, whether an unquoted value is text. Left out, OpenAPI's rules do.
    """
    return parse(read_file(path), is_text)


def parse(file: SourceFile, is_text: Callable[[tuple[str, ...]], bool] | None = None) -> Json:
    """`read_data`, for a file that has been read."""
    return _parse(file, is_text)[1]


def _parse(
    file: SourceFile, is_text: Callable[[tuple[str, ...]], bool] | None = None
) -> tuple[SourceFile, Json]:
    """The file, with its lines if they were found on the way, and its data."""
    path, text = file.name, _text_of(file)
    if not text or text.isspace():
        raise DocumentError(f"{path}: the file is empty")
    try:
        data = json.loads(
            _without_half_characters(text),
            object_pairs_hook=_unique_keys,
            parse_constant=str,
            parse_float=_finite,
        )
    except json.JSONDecodeError as error:
        document = _parse_other_than_json(path, text, error, is_text)
        return replace(file, line_of=document.line), document.value
    except ValueError as error:
        raise DocumentError(f"{path}: {error}") from None
    except RecursionError:
        raise DocumentError(f"{path}: nested more than {MAX_DEPTH} levels deep") from None
    if is_deeper_than(data, MAX_DEPTH):
        raise DocumentError(f"{path}: nested more than {MAX_DEPTH} levels deep")
    return file, data


def _text_of(file: SourceFile) -> str:
    try:
        return file.text
    except UnicodeDecodeError as error:
        if file.content.startswith(_ARCHIVES):
            raise DocumentError(f"{file.name}: the file is compressed; unpack it first") from None
        line = file.content.count(b"\n", 0, error.start) + 1
        raise DocumentError(f"{file.name}:{line}: not UTF-8 text; save the file as UTF-8") from None


def _without_half_characters(text: str) -> str:
    """JSON can spell half of a surrogate pair, as in a cut-off emoji. No validator takes that."""
    if "\\ud" not in text and "\\uD" not in text:
        return text
    return _ESCAPE.sub(lambda escape: r"\ufffd" if escape["half"] else escape[0], text)


def _finite(text: str) -> float | str:
    return float(text) if math.isfinite(float(text)) else text


def _unique_keys(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise ValueError(f"the key {key!r} appears twice, with different values")
    return found


def _parse_other_than_json(
    path: str,
    text: str,
    error: json.JSONDecodeError,
    is_text: Callable[[tuple[str, ...]], bool] | None,
) -> "yaml12.Document":
    """YAML, unless the text is JSON with a mistake, which YAML might read as something else."""
    from .syntax_errors import is_meant_as_json, json_error, wrapping_error

    is_named_json = Path(path).suffix.lower() in (".json", ".jsonc")
    is_json = is_meant_as_json(text) or (is_named_json and text.lstrip().startswith("{"))
    # To YAML, `#` starts a comment, but `//` is text, which would become part of a key.
    if is_json and (is_named_json or text.startswith(("//", "/*"), error.pos)):
        raise json_error(path, text, error.pos, error.msg) from None
    document = _parse_yaml(text, path, is_text)
    if isinstance(document.value, str) and (wrapped := wrapping_error(path, text)):
        raise wrapped
    return document


def _parse_yaml(
    text: str, path: str, is_text: Callable[[tuple[str, ...]], bool] | None
) -> "yaml12.Document":
    import yaml  # JSON files do not pay for it

    from . import yaml12
    from .syntax_errors import yaml_error

    try:
        return yaml12.load(text, is_text)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = " ".join(filter(None, (error.problem, error.context)))
        line, column = (mark.line, mark.column) if mark else (0, 0)
        raise yaml_error(path, text, line, column, cause) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(0, text.find(chr(max(0, int(error.character)))))) + 1
        raise DocumentError(f"{path}:{line}: {error.reason}") from None

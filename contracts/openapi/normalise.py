"""Reading a Swagger 2.0 or OpenAPI 3.0, 3.1 or 3.2 document into the engine's normal form."""

import re
from collections.abc import Mapping

from ..errors import DocumentError
from ..model import Api, Json
from ..schema.readings import Readings, ReadingsByVersion
from ..schema.references import FileReader, Source
from .reader import OpenApiReader
from .swagger import SwaggerReader

_VERSIONS = {
    "openapi": re.compile(r"(3)(?:$|\.([012])\b)"),
    "swagger": re.compile(r"(2)(?:$|\.(0)\b)"),
}


def normalise(
    document: Mapping[str, Json],
    read_file: FileReader | None = None,
    readings: ReadingsByVersion | None = None,
) -> Api:
    """The meaning of `document`, which is left unchanged. A defect in one part is a warning.

    Nothing outside it is resolved, unless `read_file` is given to read the files beside it.
    Schemas and path items among the `readings` are taken from there, and the others are added.
    Raises `DocumentError` if it is not OpenAPI, or its paths or one of those files cannot be read.
    """
    version = _version_of(document)
    reader = SwaggerReader if version < (3, 0) else OpenApiReader
    earlier = None if readings is None else readings.setdefault(version, Readings())
    try:
        return reader(Source(document, read_file, version), earlier).api()
    except RecursionError:
        raise DocumentError("#: the document is nested too deeply") from None


def _version_of(document: Json) -> tuple[int, int]:
    if not isinstance(document, Mapping) or not ("openapi" in document or "swagger" in document):
        raise DocumentError("#: not an OpenAPI document: it has no 'openapi' or 'swagger' key")
    key = "openapi" if "openapi" in document else "swagger"
    if found := _VERSIONS[key].match(version := str(document[key])):
        return int(found[1]), int(found[2] or 0)
    raise DocumentError(
        f"#/{key}: version {version[:20]!r} is not supported: "
        "use Swagger 2.0, or OpenAPI 3.0, 3.1 or 3.2"
    )

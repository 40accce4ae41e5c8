"""An API description in normal form, whichever OpenAPI version it was written in."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, TypeAlias

Json: TypeAlias = Any

# JSON Schema 2020-12 whose every `$ref` is `#/$defs/<key of Api.definitions>`. Never mutated.
Schema: TypeAlias = dict[str, Any]
Definitions: TypeAlias = Mapping[str, Schema]

# The method of the operation that stands in for a path which could not be read.
ANY_METHOD = "*"

Side: TypeAlias = Literal["request", "response"]

# Any one alternative admits a caller; each maps a scheme to the scopes that it demands.
Security: TypeAlias = tuple[Mapping[str, frozenset[str]], ...]


@dataclass(frozen=True, slots=True)
class SourceFile:
    """One file of a document, as it was read."""

    name: str  # for messages: a path, or `revision:path`
    path: str  # of the file, or of its counterpart in the working tree
    identity: str  # equal for two names of one file
    content: bytes = field(repr=False)
    revision: str = ""  # the git revision that it came from, if any
    # The line of the entry at some keys, if parsing the file has already worked that out.
    line_of: Callable[[Sequence[str]], int] | None = field(default=None, compare=False, repr=False)

    @property
    def text(self) -> str:
        # JSON and YAML both allow UTF-8, UTF-16 and UTF-32, and tell them apart the same way.
        return self.content.decode(json.detect_encoding(self.content))


@dataclass(frozen=True, slots=True)
class Parameter:
    """A path, query, header or cookie parameter, or a response header."""

    name: str
    location: str
    required: bool
    schema: Schema
    style: str
    explode: bool
    description: str = ""
    deprecated: bool = False
    media_type: str = ""  # set when the value is a whole document, such as JSON in a query
    allowances: frozenset[str] = frozenset()  # of `allowEmptyValue` and `allowReserved`
    written_at: str = field(default="", compare=False)  # `file#/json/pointer`
    # Of a part of a multipart body, by lower-case name.
    headers: Mapping[str, "Parameter"] = field(default_factory=dict)
    # Of a whole query string: how those of its fields are written that state it, by name.
    fields: Mapping[str, "Parameter"] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Server:
    host: str  # empty in a relative URL
    base_path: str  # without a final slash, so empty at the root


@dataclass(frozen=True, slots=True)
class Response:
    content: Mapping[str, Schema] = field(default_factory=dict)  # by media type
    headers: Mapping[str, Parameter] = field(default_factory=dict)  # by lower-case name
    written_at: str = field(default="", compare=False)
    encodings: Mapping[str, Parameter] = field(default_factory=dict)  # as in `Operation`


@dataclass(frozen=True, slots=True)
class Operation:
    method: str  # upper case
    path: str
    parameters: tuple[Parameter, ...] = ()
    content: Mapping[str, Schema] = field(default_factory=dict)  # the request body, by media type
    body_required: bool = False
    responses: Mapping[str, Response] = field(default_factory=dict)  # by status, as written
    security: Security = ()
    outbound: bool = False  # a webhook or callback: the provider sends the request
    deprecated: bool = False
    # Of the form fields and parts that state one. A part that is known by its position is named
    # `[0]` or `[]`, and one inside another part `outer.inner`.
    encodings: Mapping[str, Parameter] = field(default_factory=dict)
    sunset: date | None = None  # the day from which the provider said it may be gone
    written_at: str = field(default="", compare=False)
    security_written_at: str = field(default="", compare=False)
    servers: tuple[Server, ...] = ()  # empty if the document names none
    servers_written_at: str = field(default="", compare=False)
    # What could not be read, as it was written, by the part that it belongs to: `parameters`,
    # `body`, `security`, a status, `other`, or "" for the operation as a whole.
    unread: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def encoding_of(self, name: str) -> Parameter:
        """How a field of a form body is written. The schema is left empty."""
        return self.encodings.get(name) or Parameter(name, "body", False, {}, "form", True)

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"


@dataclass(frozen=True, slots=True)
class Api:
    title: str
    version: str
    operations: Mapping[str, Operation]  # by `paths.operation_key`
    definitions: Definitions
    base_paths: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # By scheme name: each way in which a caller can present it, such as "apiKey in header x-key".
    security_schemes: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # Each schema and subschema that was read, with the `file#/json/pointer` at which it stands.
    written_schemas: Sequence[tuple[Schema, str]] = field(default=(), compare=False, repr=False)
    # Some operations and whole schemas, each with every `$ref` in it (or in its path item). They
    # hold no discriminator, and another version may hold the very same objects, which then differ
    # only by what those lead to.
    references: Sequence[tuple[Operation | Schema, Collection[str]]] = field(
        default=(), compare=False, repr=False
    )
    # By the `file` of a location, which `openapi.lines.position_of` turns into a line. The main
    # file's is "". Empty unless the document was read from files.
    files: Mapping[str, SourceFile] = field(default_factory=dict, compare=False)

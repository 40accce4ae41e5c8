"""What a consumer sends to a producer, and what it needs back."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, InstanceOf

from ..model import Json
from ..openapi.routes import Route
from .pact.interaction import Interaction

JsonType = Literal["string", "integer", "number", "boolean", "array", "object", "null"]

# In YAML, the `null` in `[string, null]` is read as None unless it is quoted.
_TypeName = Annotated[JsonType, BeforeValidator(lambda name: "null" if name is None else name)]


class Declaration(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Read(Declaration):
    """What the consumer's code can handle in one response field."""

    type: JsonType | tuple[_TypeName, ...] | None = None  # left out: any
    enum: tuple[Json, ...] | None = None
    optional: bool = False
    fallback: str | None = None  # the field that is read when this one is absent
    pattern: str | None = None  # the text that it can handle
    expects: tuple[Json, ...] = ()  # values that must stay possible
    path: tuple[str, ...] | None = None  # name by name, for a field whose name holds a dot


class Call(Declaration):
    operation: str  # such as `GET /users/{id}` or `GET /v1/users/42`
    sends: Json = None
    reads: dict[str, Read] = Field(default_factory=dict)
    known_fields: tuple[str, ...] | None = None  # given: it rejects a response with any other
    optional: bool = False  # it carries on if the operation is gone
    # From a field that was read to the name it is republished under.
    forwards: dict[str, str] = Field(default_factory=dict)
    query: dict[str, Json] = Field(default_factory=dict)  # as on the wire: a list repeats the name
    headers: dict[str, Json] = Field(default_factory=dict)
    status: Annotated[int, Field(ge=100, le=599)] | None = None  # left out: any success
    reads_headers: dict[str, Read] = Field(default_factory=dict)

    def header(self, name: str) -> str | None:
        """The request header with this lower-case name."""
        return next((str(v) for k, v in self.headers.items() if k.lower() == name), None)


class PactCall(Call):
    """A call whose Pact, and not `reads`, says what it needs back."""

    interaction: InstanceOf[Interaction] | None = None


class BoundCall(PactCall):
    """A call, completed from the API that it was written against."""

    routes: tuple[Route, ...]  # it takes the first that exists
    # Each way that it authenticates, with its scopes.
    credentials: dict[str, frozenset[str]] = Field(default_factory=dict)
    assumptions: dict[str, Json] = Field(default_factory=dict)  # `Request.server_assumptions`


class Feed(Declaration):
    """Fields taken from what another consumer forwards."""

    service: str
    reads: tuple[str, ...]
    forwards: dict[str, str] = Field(default_factory=dict)


class Traffic(Declaration):
    calls: tuple[Call, ...] = ()
    feeds: tuple[Feed, ...] = ()


class Consumer(Declaration):
    name: Annotated[str, Field(min_length=1)]
    description: str = ""
    fields_consumed: tuple[str, ...] = ()  # a summary for readers; replay does not use it
    spec_excerpt: Traffic = Traffic()
    pinned_version: str | None = None
    can_redeploy: bool = True

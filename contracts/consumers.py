"""What a consumer sends to a producer, and what it needs back."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from .model import Json

JsonType = Literal["string", "integer", "number", "boolean", "array", "object", "null"]


class Declaration(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Read(Declaration):
    """What the consumer's code can handle in one response field."""

    type: JsonType | tuple[JsonType, ...] | None = None  # left out: any
    enum: tuple[Json, ...] | None = None
    optional: bool = False
    fallback: str | None = None  # the field that is read when this one is absent


class Call(Declaration):
    operation: str  # such as `GET /users/{id}`
    sends: Json = None
    reads: dict[str, Read] = {}
    known_fields: tuple[str, ...] | None = None  # given: it rejects a response with any other
    optional: bool = False  # it carries on if the operation is gone
    forwards: dict[str, str] = {}  # a field that was read, to the name it is republished under


class Feed(Declaration):
    """Fields taken from what another consumer forwards."""

    service: str
    reads: tuple[str, ...]
    forwards: dict[str, str] = {}


class Traffic(Declaration):
    calls: tuple[Call, ...] = ()
    feeds: tuple[Feed, ...] = ()


class Consumer(Declaration):
    name: str
    description: str = ""
    fields_consumed: tuple[str, ...] = ()  # a summary for readers; replay does not use it
    spec_excerpt: Traffic
    pinned_version: str | None = None
    can_redeploy: bool = True

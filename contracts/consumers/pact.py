"""Pact files, versions 2 to 4, as consumer declarations."""

import base64
import email
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated
from urllib.parse import parse_qs

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from .. import media
from ..model import Json
from .declarations import Call, Consumer, Read, Traffic
from .pact_rules import Rules, body_reads, rules_by_category

_HTTP = "Synchronous/HTTP"


def _or_empty(value: Json) -> Json:
    return {} if value is None else value


def _query(value: Json) -> Json:
    return parse_qs(value, keep_blank_values=True) if isinstance(value, str) else _or_empty(value)


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Message(_Part):
    headers: Annotated[dict[str, str | list[str]], BeforeValidator(_or_empty)] = {}
    body: Json = None

    def plain_headers(self) -> dict[str, str]:
        """By lower-case name, with a repeated header as one."""
        return {
            name.lower(): ("; " if name.lower() == "cookie" else ", ").join(value)
            if isinstance(value, list)
            else value
            for name, value in self.headers.items()
        }


class _Request(_Message):
    method: str = "GET"
    path: str = "/"
    query: Annotated[dict[str, Json], BeforeValidator(_query)] = {}


class _Response(_Message):
    status: Annotated[int, Field(ge=100, le=599)] = 200
    rules: Annotated[dict[str, Rules], BeforeValidator(rules_by_category)] = Field(
        default={}, alias="matchingRules"
    )


class _Interaction(_Part):
    request: _Request
    response: _Response
    type: str | None = None  # only version 4 has it


class _Pacticipant(_Part):
    name: Annotated[str, Field(min_length=1)]


def _http_only(interaction: Json) -> Json:
    is_message = isinstance(interaction, dict) and interaction.get("type", _HTTP) != _HTTP
    return None if is_message else interaction


class _Pact(_Part):
    consumer: _Pacticipant
    interactions: list[Annotated[_Interaction | None, BeforeValidator(_http_only)]] = []
    messages: list[Json] = []


def is_pact(data: Json) -> bool:
    return isinstance(data, dict) and not {"interactions", "messages", "consumer"}.isdisjoint(data)


def read_pact(data: Json) -> tuple[Consumer, int]:
    """The consumer, and how many message interactions were left out.

    The version in the metadata is often missing, so each part is known by its own shape.
    Raises pydantic's `ValidationError`.
    """
    pact = _Pact.model_validate(data)
    calls = tuple(_call(interaction) for interaction in pact.interactions if interaction)
    consumer = Consumer(name=pact.consumer.name, spec_excerpt=Traffic(calls=calls))
    return consumer, len(pact.interactions) - len(calls) + len(pact.messages)


def _call(interaction: _Interaction) -> Call:
    request, response = interaction.request, interaction.response
    wrapped = interaction.type is not None
    sent_type, sends = _content(request, wrapped)
    read_type, expected = _content(response, wrapped)
    headers = request.plain_headers() | ({"content-type": sent_type} if sent_type else {})
    if read_type:  # the expected response's type is more reliable than the Accept header
        headers["accept"] = media.essence(read_type)
    readable = media.is_json(media.canonical(read_type)) or isinstance(expected, dict | list)
    any_success = "status" in response.rules and response.status < 300
    return Call(
        operation=f"{request.method.strip().upper()} {request.path.strip()}",
        query=request.query,
        headers=headers,
        sends=sends,
        status=None if any_success else response.status,
        reads=body_reads(expected, response.rules.get("body", {})) if readable else {},
        reads_headers={name: Read() for name in response.headers if name.lower() != "content-type"},
    )


def _content(message: _Message, wrapped: bool) -> tuple[str, Json]:
    """The media type, if it is stated, and the body, if there is one."""
    media_type, body = message.plain_headers().get("content-type", ""), message.body
    if wrapped and isinstance(body, dict) and "content" in body:
        media_type = media_type or str(body.get("contentType") or "")
        encoding, body = str(body.get("encoded")).lower(), body["content"]
        with suppress(ValueError, TypeError, RecursionError):  # then it stays as it is written
            if encoding in ("base64", "true"):
                body = base64.b64decode(body).decode(errors="replace")
            if encoding in ("base64", "true", "json") and media.is_json(media_type):
                body = json.loads(body)
    if isinstance(body, str) and media.essence(media_type.lower()) == media.MULTIPART:
        fields: dict[str, list[str]] = {}
        for name, text in _parts(media_type, body):
            fields.setdefault(name, []).append(text)
        body = fields or body
    return media_type, None if body == "" else body


def _parts(media_type: str, body: str) -> Iterator[tuple[str, str]]:
    for part in email.message_from_string(f"Content-Type: {media_type}\n\n{body}").walk():
        if name := part.get_param("name", header="content-disposition"):
            yield str(name), str(part.get_payload())

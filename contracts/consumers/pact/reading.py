"""Pact files, versions 2 to 4, as consumer declarations."""

import base64
import email
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated
from urllib.parse import parse_qs

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ... import media
from ...model import Json
from ...paths import format_path
from ..declarations import Consumer, PactCall, Traffic
from .interaction import Expected, Interaction
from .rules import Rule, RuleReader, Rules, by_category, covers
from .variants import RequestReader, parts_of

_HTTP = "Synchronous/HTTP"


def _or_empty(value: Json) -> Json:
    return {} if value is None else value


def _query(value: Json) -> Json:
    return parse_qs(value, keep_blank_values=True) if isinstance(value, str) else _or_empty(value)


_ByCategory = Annotated[dict[str, dict[str, dict[str, Json]]], BeforeValidator(by_category)]


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Message(_Part):
    headers: Annotated[dict[str, str | list[str]], BeforeValidator(_or_empty)] = {}
    body: Json = None
    rules: _ByCategory = Field(default={}, alias="matchingRules")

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
    generators: _ByCategory = {}


class _Response(_Message):
    status: Annotated[int, Field(ge=100, le=599)] = 200


class _Interaction(_Part):
    request: _Request
    response: _Response
    description: str | None = None
    type: str | None = None  # only version 4 has it
    pending: bool | None = None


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


def read_pact(data: Json) -> tuple[Consumer, list[int], int]:
    """The consumer, the index of each call's interaction, and how many messages were left out.

    The version in the metadata is often missing, so each part is known by its own shape.
    Raises pydantic's `ValidationError`.
    """
    pact = _Pact.model_validate(data)
    calls = tuple(_call(interaction) for interaction in pact.interactions if interaction)
    consumer = Consumer(name=pact.consumer.name, spec_excerpt=Traffic(calls=calls))
    indexes = [index for index, interaction in enumerate(pact.interactions) if interaction]
    return consumer, indexes, len(pact.interactions) - len(calls) + len(pact.messages)


def _call(interaction: _Interaction) -> PactCall:
    request, response = interaction.request, interaction.response
    wrapped, reader = interaction.type is not None, RuleReader()
    sent_type, sends = _content(request, wrapped)
    read_type, body = _content(response, wrapped)
    expected = _expected(response, read_type, body, reader)
    headers = request.plain_headers() | ({"content-type": sent_type} if sent_type else {})
    examples = {"path": request.path.strip(), "query": request.query, "body": sends}
    sent = RequestReader(examples | {"header": dict(headers)}, reader)
    sent.read(request.rules, request.generators)
    # The expected response's type is more reliable than the Accept header.
    matched = (matcher.media_type for matcher in expected.rules.at(()).matchers)
    if accepted := next(filter(None, matched), read_type):
        headers["accept"] = media.essence(accepted)
    unknown = {*request.rules, *response.rules} - {"path", "query", "header", "body", "status"}
    reader.notes += (f"the matching rules under {name} are not understood." for name in unknown)
    return PactCall(
        operation=f"{request.method.strip().upper()} {sent.path}",
        query=request.query,
        headers=headers,
        sends=sends,
        status=response.status,
        interaction=Interaction(
            interaction.description or "",
            bool(interaction.pending),
            expected,
            tuple(sent.variants),
            sent.supplied,
            tuple(sorted(set(reader.notes))),
        ),
    )


def _expected(response: _Response, media_type: str, body: Json, reader: RuleReader) -> Expected:
    rules = reader.body(response.rules.get("body", {}))
    named = {k.lower(): v for k, v in reader.named(response.rules.get("header", {})).items()}
    reader.notes += _variants_without_example(rules, body)
    texts, essence = response.plain_headers(), media.essence(media.canonical(media_type))
    if rules.at(()).has("contentType"):
        body = None
    elif isinstance(body, str) and not media.is_json(essence) and essence != "text/plain":
        if rules.by_path or essence.endswith(("xml", *media.FORMS)):
            reader.notes.append(f"the fields of its {essence or 'text'} response are not checked.")
        body = None
    status: Json = response.rules.get("status", {}).get("$", [])
    return Expected(
        statuses=reader.statuses(status, response.status) | {response.status},
        headers={
            name: (texts[name.lower()], named.get(name.lower(), Rule()))
            for name in response.headers
            if name.lower() != "content-type"
        },
        content_type=rule if (rule := named.get("content-type")) and rule.has("regex") else None,
        body=body,
        rules=rules,
    )


def _variants_without_example(rules: Rules, body: Json) -> Iterator[str]:
    for steps, rule in rules.by_path.items():
        needed = max((index + 1 for index, _ in rule.variants or ()), default=0)
        for place, value in parts_of(body) if needed else ():
            too_few = not isinstance(value, list) or len(value) < needed
            if too_few and len(place) == len(steps) and covers(steps, place):
                yield f"a variant of {format_path(place) or 'the body'} has no example."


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
    elif isinstance(body, str) and media.is_json(media.canonical(media_type)) and body[:1] in "{[":
        with suppress(ValueError, RecursionError):  # some libraries write JSON as a string
            body = json.loads(body)
    return media_type, None if body == "" else body


def _parts(media_type: str, body: str) -> Iterator[tuple[str, str]]:
    for part in email.message_from_string(f"Content-Type: {media_type}\n\n{body}").walk():
        if name := part.get_param("name", header="content-disposition"):
            yield str(name), str(part.get_payload())

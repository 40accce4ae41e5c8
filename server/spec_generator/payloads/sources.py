"""The bodies that can carry a task at a level, each with the document that goes around it."""

import re
from dataclasses import dataclass, replace
from functools import cache

from pydantic_core import to_json

from ....contracts.model import Json, Side
from ...domains.templates import Endpoint, Material, Template, capacity
from .levels import Level, Style

_SCHEMA = "<schema>"
_STATUS_TEXT = {"201": "Created", "202": "Accepted", "204": "No content"}


@dataclass(frozen=True, slots=True)
class Source:
    service: str
    endpoint: Endpoint
    side: Side
    body: Template
    room: int  # how many scalar fields the body can have

    def document(self, version: str, schema: str, components: str) -> str:
        """An OpenAPI document with this one operation, as JSON."""
        before, after = _paths(self.endpoint, self.side)
        info = f'{{"title":"{self.service}","version":"{version}"}}'
        rest = "" if components == "{}" else f',"components":{{"schemas":{components}}}'
        return f'{{"openapi":"3.1.0","info":{info},"paths":{before}{schema}{after}{rest}}}'


@cache
def sources(material: Material, style: Style, level: Level) -> tuple[Source, ...]:
    """The bodies that are big enough, and where the task is about nesting, nested."""
    found = []
    for service in material.auth_services if style.about_auth else material.services:
        for endpoint in service.endpoints:
            body = endpoint.request if style.side == "request" else endpoint.response
            if body is None:
                continue
            if level.small:
                body = _without_lists(body)
            if level.difficulty == 1:
                body = _without_essentials(body)
            # Only a built-in domain has a form. A user's body keeps the fields that they gave it.
            if style.flat and material.form:
                body = _widened(body, level.fields, material)
            room = capacity(body, level.depth, level.composition)
            if room >= level.fewest_pairs and (not style.nested or room > capacity(body, 0, False)):
                found.append(Source(service.name, endpoint, style.side, body, room))
    return tuple([source for source in found if not source.body.many] or found)


@cache
def _without_lists(holder: Template) -> Template:
    """A list of scalars has more paths than pairs, so in a small body a guess would do better.

    OAuth's `scope` stays, as the single string that RFC 6749 makes it.
    """
    children = []
    for child in holder.children:
        if not child.values:
            children.append(_without_lists(child))
        elif not child.many:
            children.append(child)
        elif child.name == "scope":
            children.append(replace(child, many=False))
    return replace(holder, children=tuple(children))


@cache
def _without_essentials(body: Template) -> Template:
    """With only four fields, three that are always there would make many scenarios alike."""
    children = (replace(c, essential=False) if c.essential else c for c in body.children)
    return replace(body, children=tuple(children))


@cache
def _widened(body: Template, fields: int, material: Material) -> Template:
    """The body with the fields of some nested parts at its top level, as in `shipper_email`."""
    members = {child.name: child for child in body.children if child.values}
    parts = (child for child in body.children if not child.values and not child.tag)
    for part in sorted(parts, key=lambda part: part.many):
        if len(members) >= fields:
            break
        prefix = _snake_case(part.title if part.many else part.name)
        for child in part.children:
            own = _snake_case(child.name)
            name = material.spell(own if own.startswith(prefix) else f"{prefix}_{own}")
            if child.values:
                members.setdefault(name, replace(child, name=name, aka=""))
    return replace(body, children=tuple(members.values()))


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


@cache
def _paths(endpoint: Endpoint, side: Side) -> tuple[str, str]:
    """The document's `paths` as JSON: what comes before the body's schema, and what after."""
    operation: dict[str, Json] = {}
    if names := re.findall(r"\{([^{}]+)\}", endpoint.path):
        operation["parameters"] = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in names
        ]
    content = {"content": {"application/json": {"schema": _SCHEMA}}}
    success = {"description": _STATUS_TEXT.get(endpoint.status, "OK")}
    if side == "request":
        operation["requestBody"] = {"required": True, **content}
    operation["responses"] = {endpoint.status: success if side == "request" else success | content}
    text = to_json({endpoint.path: {endpoint.method.lower(): operation}}).decode()
    before, _, after = text.partition(f'"{_SCHEMA}"')
    return before, after

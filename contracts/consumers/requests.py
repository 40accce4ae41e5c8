"""Check a consumer's request against an operation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from urllib.parse import parse_qs

from .. import media
from ..model import Api, Definitions, Json, Operation, Parameter, Schema
from ..openapi.routes import Route, variables_of
from ..paths import ITEMS, FieldPath, format_path
from ..schema.fields import below
from ..schema.merging import flatten
from ..schema.schemas import json_schema
from ..schema.unions import alternatives
from ..schema.validation import Violation, find_violations
from ..values import show
from .causes import FREE_FORM, Fault, is_free_form
from .declarations import BoundCall, Call
from .subtypes import subtype_of, unknown_tag
from .wire import Received, Texts, as_texts, receive

# These headers are checked separately, and not as parameters.
_PROTOCOL_HEADERS = ("accept", "authorization", "content-type", "cookie")


@dataclass(frozen=True, slots=True)
class Request:
    """A call as it arrives at an operation."""

    call: Call
    operation: Operation
    api: Api
    route: Route | None = None

    def faults(self) -> Iterator[Fault]:
        call = self.call
        yield from self._body_faults()
        if isinstance(call, BoundCall) or call.query or call.headers:
            yield from self._parameter_faults()
        if isinstance(call, BoundCall):
            if not self._admits(call.credentials):
                yield "refused credentials", "it lacks the credentials or scopes that are required."
            yield from self._changed_assumptions(call.assumptions)

    def texts(self) -> dict[str, Texts]:
        """By location, everything outside the body."""
        values = self.route.values if self.route else ()
        named = zip(variables_of(self.operation.path), values, strict=False)
        cookies = (part.strip().partition("=") for part in self.cookies())
        headers = as_texts(self.call.headers)
        return {
            "path": {name: [value] for name, value in named if value is not None},
            "query": as_texts(self.call.query),
            "header": {name.lower(): [", ".join(texts)] for name, texts in headers.items()},
            "cookie": {name: [value] for name, _, value in cookies if name},
        }

    def cookies(self) -> list[str]:
        return (self.call.header("cookie") or "").split(";")

    def parameters(self) -> Iterator[tuple[Parameter, Received | None]]:
        texts = self.texts()
        for parameter in self.operation.parameters:
            yield parameter, receive(parameter, texts[parameter.location], self.api.definitions)

    def server_assumptions(self) -> dict[str, Json]:
        """What a server supplies by itself: each default that applies, and how it splits lists.

        Both can change under a request that stays valid.
        """
        definitions = self.api.definitions
        found: dict[str, Json] = {}
        for parameter, received in self.parameters():
            name = parameter.name.lower() if parameter.location == "header" else parameter.name
            if received is None and parameter.location != "path":
                default = flatten(parameter.schema, definitions).get("default")
                found[f"the default of {parameter.location} parameter {name}"] = default
            elif received and isinstance(received.value, list):
                found[f"the number of values in {parameter.location} {name}"] = len(received.value)
        schema, value = self.body()
        if schema is not None:
            for path, item, options in _walk(value, alternatives(schema, definitions), definitions):
                for flat in options if isinstance(item, dict) else ():
                    for name in flat.get("properties", {}).keys() - item.keys():
                        default = flatten(flat["properties"][name], definitions).get("default")
                        found[f"the default of {format_path((*path, name))}"] = default
        return dict(sorted(found.items()))

    def _changed_assumptions(self, before: Mapping[str, Json]) -> Iterator[Fault]:
        for subject, now in self.server_assumptions().items() if before else ():
            if before.get(subject, now) != now:
                was, became = show(before[subject]), "none" if now is None else show(now)
                yield subject, f"it relies on {subject}, which went from {was} to {became}."

    def _supplied(self, location: str) -> frozenset[FieldPath]:
        """The places whose values a Pact takes from the provider state."""
        interaction = self.call.interaction if isinstance(self.call, BoundCall) else None
        return interaction.supplied.get(location, frozenset()) if interaction else frozenset()

    def _admits(self, held: Mapping[str, frozenset[str]]) -> bool:
        return not self.operation.security or any(
            all(
                any(way in held and scopes <= held[way] for way in ways_of(self.api, scheme))
                for scheme, scopes in alternative.items()
            )
            for alternative in self.operation.security
        )

    def _parameter_faults(self) -> Iterator[Fault]:
        used = {("header", name) for name in _PROTOCOL_HEADERS}
        for parameter, received in self.parameters():
            place, name = parameter.location, parameter.name
            label = f"{place} parameter {name}"
            # A path variable's name and a header's case make no difference to a request.
            cause = "path" if place == "path" else label.lower() if place == "header" else label
            if received is None:
                if parameter.required and place != "path":
                    yield f"refused without {cause}", f"it does not send the required {label}."
                continue
            used |= {(place, name) for name in received.names}
            if any(found[0] in received.names for found in self._supplied(place) if found):
                continue
            if received.value != "" or "allowEmptyValue" not in parameter.allowances:
                yield from self._value_faults(parameter.schema, received.value, label, cause)
        keys = {way for ways in self.api.security_schemes.values() for way in ways}
        for place, texts in self.texts().items():
            for name in texts if place != "path" else ():
                if (place, name) not in used and f"apiKey in {place} {name}" not in keys:
                    label = f"{place} parameter {name}"
                    yield f"ignored {label}", f"it sends the {label}, which is ignored."

    def body(self) -> tuple[Schema | None, Json]:
        """The schema that the body is held to, if it can be checked, and the body as a value."""
        content, sends = self.operation.content, self.call.sends
        stated = media.canonical(self.call.header("content-type") or "application/json")
        schema = content.get(media.select(stated, content) or "")
        if sends is None:
            return None, None
        if media.is_json(stated):
            return json_schema(content) if schema is None else schema, sends
        if schema is None or media.essence(stated) not in media.FORMS:
            return None, None
        if isinstance(sends, dict):
            return schema, self._form(schema, as_texts(sends))
        if isinstance(sends, str) and media.essence(stated) == media.URLENCODED:
            return schema, self._form(schema, parse_qs(sends, keep_blank_values=True))
        return None, None

    def _form(self, schema: Schema, texts: Texts) -> dict[str, Json]:
        definitions = self.api.definitions
        value, unused = {}, dict(texts)
        for flat in alternatives(schema, definitions):
            for name, held in flat.get("properties", {}).items():
                field = replace(self.operation.encoding_of(name), schema=held)
                if name not in value and (received := receive(field, texts, definitions)):
                    value[name] = received.value
                    unused = {k: v for k, v in unused.items() if k not in received.names}
        return value | {
            name: found[0] if len(found) == 1 else found for name, found in unused.items()
        }

    def _body_faults(self) -> Iterator[Fault]:
        if self.call.sends is None:
            if self.operation.body_required:
                yield "refused without a body", "it sends no body, and one is required."
            return
        schema, value = self.body()
        stated = self.call.header("content-type")
        if stated is None and schema is None:
            yield "refused media type", "it sends a JSON body, and none is accepted."
        elif stated and media.select(stated, self.operation.content) is None:
            yield "refused media type", f"it sends {stated}, which is not accepted."
        if schema is not None:
            yield from self._value_faults(schema, value)

    def _value_faults(
        self, schema: Schema, value: Json, label: str = "", cause: str = ""
    ) -> Iterator[Fault]:
        definitions = self.api.definitions
        violations = find_violations(schema, value, definitions, "request")
        parts = list(_walk(value, alternatives(schema, definitions), definitions))
        for path, item, options in parts:
            for flat in options:
                if "discriminator" in flat:
                    violations += _subtype_violations(flat, item, path, violations, definitions)
        supplied = () if label else self._supplied("body")
        for violation in violations:
            if violation.path in supplied and violation.violation_type != "type_mismatch":
                continue
            where = format_path(violation.path, label) or "the body"
            yield (
                f"refused {violation.violation_type} {format_path(violation.path, cause)}",
                f"its request is refused at {where}. {violation.description}",
            )
        # An open object lets other fields through, and their data is silently lost.
        for path, _, options in parts:
            if path and not options and path[-1] != ITEMS and not _refused(path, violations):
                where = format_path(path, label)
                holders = next(found for at, _, found in parts if at == path[:-1])
                free = isinstance(self.call, BoundCall) and any(map(is_free_form, holders))
                ignored = f"ignored {format_path(path, cause)}{FREE_FORM * free}"
                yield ignored, f"it sends {where}, which is ignored."


def ways_of(api: Api, scheme: str) -> frozenset[str]:
    """How a scheme can be presented. One that is not defined is known only by its name."""
    return api.security_schemes.get(scheme) or frozenset({scheme})


def _walk(
    value: Json, options: tuple[Schema, ...], definitions: Definitions, path: FieldPath = ()
) -> Iterator[tuple[FieldPath, Json, tuple[Schema, ...]]]:
    """Each part of a value with its schemas. It does not go inside an undeclared part."""
    if isinstance(value, dict) and any("discriminator" in flat for flat in options):
        options = tuple(subtype_of(flat, value, definitions) or flat for flat in options)
    yield path, value, options
    if options and isinstance(value, list):
        items = below(options, ITEMS, definitions, "request").options
        for item in value:
            yield from _walk(item, items, definitions, (*path, ITEMS))
    elif options and isinstance(value, dict):
        for name, item in value.items():
            held = below(options, name, definitions, "request").options
            yield from _walk(item, held, definitions, (*path, name))


def _subtype_violations(
    flat: Schema, value: Json, path: FieldPath, known: tuple[Violation, ...], defined: Definitions
) -> tuple[Violation, ...]:
    """What the subtype that a value names refuses. A validator sees only the base."""
    found: tuple[Violation, ...] = ()
    if name := unknown_tag(flat, value, defined):
        found = (Violation((name,), "invalid_enum", f"{show(value[name])} names no subtype"),)
    elif subtype_of(flat, value, defined):
        found = find_violations(flat, value, defined, "request")
    placed = (replace(violation, path=(*path, *violation.path)) for violation in found)
    return tuple(v for v in placed if not _refused(_without_indexes(v.path), known))


def _without_indexes(path: FieldPath) -> FieldPath:
    return tuple(ITEMS if isinstance(step, int) else step for step in path)


def _refused(path: FieldPath, violations: tuple[Violation, ...]) -> bool:
    places = (_without_indexes(violation.path) for violation in violations)
    return any(path[: len(place)] == place for place in places)

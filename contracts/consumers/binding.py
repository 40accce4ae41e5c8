"""Filling in what a consumer's calls do not state, from the API they were written against."""

from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import parse_qs

from .. import media
from ..model import Api, Operation
from ..openapi.routes import Route, find_route
from ..schema.schemas import json_schema
from .declarations import BoundCall, Call, Consumer, PactCall
from .pact.variants import with_value
from .requests import Request, ways_of


def bind(consumer: Consumer, base: Api, revision: Api) -> Consumer:
    """The consumer with each call's route, media type, credentials and defaults worked out."""
    calls = tuple(
        _bind_call(variant, base, revision)
        for call in consumer.spec_excerpt.calls
        for variant in (call, *_variants(call))
    )
    prefixes = {route.base_path for call in calls for route in call.routes} - {""}
    # One that calls /v1 while the revision is at /v2 has pinned its version in the address.
    pinned = bool(prefixes) and prefixes.isdisjoint(revision.base_paths)
    return consumer.model_copy(
        update={
            "spec_excerpt": consumer.spec_excerpt.model_copy(update={"calls": calls}),
            "pinned_version": consumer.pinned_version or (base.version if pinned else None),
        }
    )


def _variants(call: Call) -> Iterator[Call]:
    """A copy of a Pact's call for each other value that it may send. These expect nothing back."""
    if not isinstance(call, PactCall) or call.interaction is None or (call.status or 200) >= 400:
        return
    silent = replace(call.interaction, expected=None, variants=(), unchecked=())
    for variant in call.interaction.variants:
        if variant.location == "path":
            update = {"operation": f"{call.operation.partition(' ')[0]} {variant.value}"}
        else:
            key = {"header": "headers", "body": "sends"}.get(variant.location, variant.location)
            update = {key: with_value(getattr(call, key), variant.place, variant.value)}
        yield call.model_copy(update={**update, "interaction": silent})


def _bind_call(call: Call, base: Api, revision: Api) -> BoundCall:
    method, _, target = call.operation.strip().partition(" ")
    path, _, query = target.strip().partition("?")
    old, new = (find_route(api, method.upper(), path) for api in (base, revision))
    # If a path's operation was removed, the call fails even if another template matches it.
    stray = old and new and new.key != old.key and new.key in base.operations
    routes = tuple(dict.fromkeys(filter(None, (None if stray else new, old))))
    stated = dict(call) | {"query": parse_qs(query, keep_blank_values=True) | call.query}
    bound = BoundCall.model_validate(stated | {"routes": routes})
    if old is None and new is None:
        return bound
    api, route = (base, old) if old else (revision, routes[0])
    return _completed(bound, api, route)


def _completed(call: BoundCall, api: Api, route: Route) -> BoundCall:
    operation = api.operations[route.key]
    content = operation.content
    unstated = call.sends is not None and call.header("content-type") is None
    if unstated and content and json_schema(content) is None and not operation.outbound:
        implied = min(content, key=lambda name: media.essence(name) not in media.FORMS)
        call = call.model_copy(update={"headers": call.headers | {"Content-Type": implied}})
    request = Request(call, operation, api, route)
    assumptions = {
        k: value for k, value in request.server_assumptions().items() if value is not None
    }
    credentials = _credentials(set(_presented_credentials(request)), operation, api)
    return call.model_copy(update={"assumptions": assumptions, "credentials": credentials})


def _presented_credentials(request: Request) -> Iterator[str]:
    for place, texts in request.texts().items():
        yield from (f"apiKey in {place} {name}" for name in texts)
    if authorization := request.call.header("authorization"):
        yield f"http {authorization.partition(' ')[0].lower()}"


def _credentials(shown: set[str], operation: Operation, api: Api) -> dict[str, frozenset[str]]:
    """The credentials that the call sends, plus the required ones, which Pacts often omit."""

    def is_shown(scheme: str) -> bool:
        ways = ways_of(api, scheme)
        token = any(way.startswith(("oauth2", "openIdConnect")) for way in ways)
        return not shown.isdisjoint(ways) or (token and "http bearer" in shown)

    met = [alternative for alternative in operation.security if all(map(is_shown, alternative))]
    held: dict[str, frozenset[str]] = dict.fromkeys(shown, frozenset())
    for alternative in met or operation.security:
        for scheme, scopes in alternative.items():
            held |= {way: scopes.union(held.get(way, ())) for way in ways_of(api, scheme)}
    return held

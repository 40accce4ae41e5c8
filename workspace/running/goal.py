"""Check a ticket's goal on the messages that services really exchanged."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from urllib.parse import parse_qsl

from ...contracts.model import Json
from ..changes import Edge, Part, new_record, new_response
from .excerpts import excerpt
from .network import Exchange, Trace, canonical, without_paging

Traces = Mapping[str, Trace]


def why_not_in_new_form(
    edge: Edge, old: Traces, new: Traces, left_out: Collection[str]
) -> str | None:
    """The first exchange on the edge that is missing or in another form, if there is one."""
    before, after = (_on_edge(edge, traces, left_out) for traces in (old, new))
    before = {id: before.get(id, []) for id in old if id in before or id in after}
    after = {id: after.get(id, []) for id in before}
    check = _wrong_responses if edge.part is Part.RESPONSE else _wrong_bodies
    return next(check(edge, before, after), None)


def unknown_address(new: Traces, is_known: Callable[[Exchange], bool]) -> str | None:
    """A route or topic that the old system lacks may serve on the way, but not at the goal."""
    for trace in new.values():
        for exchange in trace.exchanges:
            if not is_known(exchange):
                return (
                    f"{exchange.sender} still reaches {excerpt(exchange.receiver)} by "
                    f"{excerpt(exchange.address)}, which neither the old system nor the ticket "
                    "has."
                )
    return None


def _on_edge(edge: Edge, traces: Traces, left_out: Collection[str]) -> dict[str, list[Exchange]]:
    """The exchanges of each request that has any on the edge."""
    has_address = cache(edge.has_address)
    found: dict[str, list[Exchange]] = {}
    for id, trace in traces.items():
        if edge.service not in trace.met:
            continue
        for exchange in trace.exchanges:
            if not has_address(exchange.address):
                continue
            sender, receiver, address = exchange[:3]
            is_left_out = sender in left_out or receiver in left_out
            if not is_left_out and edge.carries(sender, receiver, address):
                found.setdefault(id, []).append(exchange)
    return found


def _wrong_bodies(
    edge: Edge, before: Mapping[str, list[Exchange]], after: Mapping[str, list[Exchange]]
) -> Iterator[str]:
    """Counted, since a copy in the old form could be the one that the receiver acts on."""
    for id, exchanges in before.items():
        expected = Counter(
            (*old[:3], _text(new_record(json.loads(old.body), edge.changes, old.sender)))
            for old in exchanges
        )
        got = Counter((*new[:3], canonical(new.body)) for new in after[id])
        pairs = {key[:2] for key in expected}
        for sender, receiver, address, body in expected - got:
            sent = [key[3] for key in got if key[:3] == (sender, receiver, address)]
            yield _problem(sender, receiver, body, sent[0] if sent else "nothing")
        for sender, receiver, _, body in got - expected:
            if (sender, receiver) in pairs:
                yield _problem(sender, receiver, "nothing more", body)


def _wrong_responses(
    edge: Edge, before: Mapping[str, list[Exchange]], after: Mapping[str, list[Exchange]]
) -> Iterator[str]:
    # A caller that did not ask before must be given what the others are.
    reads = [old for olds in before.values() for old in olds if old.address.startswith("GET ")]
    for id, exchanges in before.items():
        first_pages = [new for new in after[id] if "cursor" not in dict(parse_qsl(new.query))]
        for old in exchanges:
            if not any(new.sender == old.sender and _asks_alike(old, new) for new in first_pages):
                yield f"{old.sender} no longer calls {old.address}."
        for new in first_pages:
            own = [old for old in exchanges if old.sender == new.sender]
            if known := next((old for old in (*own, *reads) if _asks_alike(old, new)), None):
                yield from _wrong_response(edge, known, new)


def _asks_alike(old: Exchange, new: Exchange) -> bool:
    if old.address != new.address:
        return False
    return without_paging(dict(parse_qsl(old.query))).items() <= dict(parse_qsl(new.query)).items()


def _wrong_response(edge: Edge, old: Exchange, new: Exchange) -> Iterator[str]:
    query = {
        key: value
        for key, value in parse_qsl(new.query)
        if key == "limit" and value.isdecimal() and len(value) < 9 and int(value) > 0
    }
    method = old.address.partition(" ")[0]
    status, body = new_response(
        old.status or 0, json.loads(old.answer), edge.changes, method, query
    )
    got = json.loads(canonical(new.answer))
    # A cursor is opaque, so any text will do where there is a further page.
    cursors = [each.get("next_cursor") if isinstance(each, dict) else None for each in (body, got)]
    if all(cursor and isinstance(cursor, str) for cursor in cursors):
        body["next_cursor"] = got["next_cursor"]
    if (status, _text(body)) != (new.status, canonical(new.answer)):
        expected = f"{status} {_text(body)}"
        yield _problem(new.receiver, new.sender, expected, f"{new.status} {canonical(new.answer)}")


def _text(value: Json) -> str:
    return canonical(json.dumps(value))


def _problem(sender: str, receiver: str, expected: str, got: str) -> str:
    expected, got = excerpt(expected, [got]), excerpt(got, [expected])
    return f"{sender} should send {receiver} {expected}, and sends {got}."

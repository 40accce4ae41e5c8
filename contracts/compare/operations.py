"""Comparing two APIs, operation by operation."""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import repeat

from ..errors import refusing_deep_schemas
from ..media import FORMS, essence, has_parts, is_json, is_recoded, is_sequence, is_xml, within
from ..model import ANY_METHOD, Api, Operation, Parameter, Response, Schema
from ..values import show
from .changes import Change, Claim, Finding, Pair
from .containers import envelope_of
from .judge import Judge, OperationPart
from .levels import deprecation
from .parameters import (
    by_identity,
    comparable_forms,
    encoding_changes,
    is_unchanged,
    parameter_changes,
    parameters_of,
)
from .security import security_findings
from .servers import server_findings
from .unread import doubted, unread_findings
from .wire import comparable_bodies
from .xml import xml_findings

_TEXTUAL = (*FORMS, "text/plain")
_SEVERITY = {"safe": 0, "depends": 1, "breaking": 2}


@refusing_deep_schemas()
def compare(base: Api, revision: Api, only: Collection[str] | None = None) -> tuple[Change, ...]:
    """Every change of meaning from `base` to `revision`, in the order of the base's operations.

    The result is the same in any process. A change that several media types, error statuses or
    union branches share at one path is listed once. `only` holds the keys of the operations to
    compare, if not all are wanted.
    """
    judge = Judge(base, revision)
    changes: dict[object, Change] = {}
    for key in affected_keys(judge, base, revision, only):
        for change in operation_changes(judge, key, base, revision):
            where = (key, change.side, _is_success(change.status), change.location, change.field)
            what = (where, change.kind, change.message if not change.field else "")
            if _SEVERITY[change.verdict] > _SEVERITY[changes.setdefault(what, change).verdict]:
                changes[what] = change
    return tuple(changes.values())


def operation_changes(judge: Judge, key: str, base: Api, revision: Api) -> Iterator[Change]:
    old, new = base.operations.get(key), revision.operations.get(key)
    operation = old or revision.operations[key]
    site = OperationPart(key, operation.name, operation.outbound)
    if (old and new) or operation.method == ANY_METHOD:
        yield from (judge.change(site, found) for found in unread_findings(old, new))
    else:
        yield judge.change(site, Finding(f"operation-{'removed' if old else 'added'}"))
    if old and new:
        yield from doubted(_kept_changes(judge, site, (old, new), base, revision), old, new)


def affected_keys(
    judge: Judge, base: Api, revision: Api, only: Collection[str] | None = None
) -> list[str]:
    """The keys of the operations that may differ, the base's first.

    One that both versions hold as one object only names its security schemes and the targets of
    its schemas, so only those can differ.
    """
    olds, news = base.operations, revision.operations
    has_same_schemes = base.security_schemes == revision.security_schemes
    return [
        key
        for key, operation in {**olds, **news}.items()
        if only is None or key in only
        if not has_same_schemes
        or olds.get(key) is not news.get(key)
        or not judge.same.holds_equal_schemas(operation)
        or _has_xml(operation)  # where the names of the targets matter too
    ]


def _has_xml(operation: Operation) -> bool:
    media_types = [*operation.content]
    for response in operation.responses.values():
        media_types += response.content
    return any(map(is_xml, media_types))


def _kept_changes(
    judge: Judge, site: OperationPart, pair: tuple[Operation, Operation], base: Api, revision: Api
) -> Iterator[Change]:
    old, new = pair
    yield from (judge.change(site, found) for found in deprecation(old.deprecated, new.deprecated))
    for finding in server_findings(old.servers, new.servers):
        yield judge.change(site.at("server"), finding)
    request = OperationPart(site.key, site.name, site.outbound, "request")
    for finding in security_findings(old.security, new.security, base, revision):
        yield judge.change(request.at("security"), finding)
    if old.path != new.path or not _has_same_parameters(judge, old.parameters, new.parameters):
        yield from parameter_changes(
            judge, request, "parameter", parameters_of(old), parameters_of(new)
        )
    if old.body_required != new.body_required or not _has_same_content(judge, old, new):
        yield from _request_body_changes(judge, request.at("body"), old, new)
    response = OperationPart(site.key, site.name, site.outbound, "response")
    yield from _response_changes(judge, response, old.responses, new.responses)


def _has_same_parameters(
    judge: Judge, old: Collection[Parameter], new: Collection[Parameter]
) -> bool:
    return len(old) == len(new) and all(map(is_unchanged, repeat(judge), old, new))


def _has_same_content(judge: Judge, old: Operation | Response, new: Operation | Response) -> bool:
    """`False` only means that the two must be compared in full."""
    if old.encodings or new.encodings or old.content.keys() != new.content.keys():
        return False
    for name, schema in old.content.items():
        if is_xml(name) or not judge.same(schema, new.content[name]):
            return False
    return True


def _request_body_changes(
    judge: Judge, site: OperationPart, old: Operation, new: Operation
) -> Iterator[Change]:
    if bool(old.content) != bool(new.content) and (old if old.content else new).body_required:
        yield judge.change(site, Finding(f"required-body-{'removed' if old.content else 'added'}"))
        return
    if bool(old.content) == bool(new.content) and old.body_required != new.body_required:
        state = "required" if new.body_required else "optional"
        yield judge.change(site, Finding(f"body-became-{state}"))
    yield from _content_changes(judge, site, old, new)


def _content_changes(
    judge: Judge, site: OperationPart, before: Operation | Response, after: Operation | Response
) -> Iterator[Change]:
    old, new, encodings = before.content, after.content, (before.encodings, after.encodings)
    for name in [name for name in old if has_parts(name) and name in new][:1]:
        yield from encoding_changes(judge, site, (old[name], new[name]), *encodings)
    if bool(old) != bool(new):
        yield judge.change(site, Finding(f"body-{'removed' if old else 'added'}"))
        return
    paired, compared = set(), set()
    # JSON first: a change that several media types share is reported with the first one's witness.
    for name in sorted(old, key=lambda name: (not is_json(name), name)):
        successor, verb = _media_successor(name, old, new)
        if verb:
            detail = f"from {name} to {successor}" if successor else name
            yield judge.change(site, Finding(f"media-type-{verb}", detail))
        if successor:
            paired.add(successor)
            roots = old[name], new[successor]
            # In Swagger, all the media types of a body share one schema.
            if (ids := (id(roots[0]), id(roots[1]))) in compared and _is_like_json(successor):
                continue
            if is_json(successor):
                compared.add(ids)
            if essence(successor) in FORMS and not judge.same(*roots):
                roots, changes = comparable_forms(judge, site, roots, *encodings)
                yield from changes
            yield from _body_changes(judge, site, roots, successor)
    for name in sorted(new.keys() - paired):
        yield judge.change(site, Finding("media-type-added", name))
        # The base covered this media type with a range such as `*/*`, so compare with that.
        for wider in sorted(key for key in old if within(name, key))[-1:]:
            yield from _body_changes(judge, site, (old[wider], new[name]), name)


@lru_cache(maxsize=512)
def _is_like_json(media_type: str) -> bool:
    """Whether a body of this type can show no change that the same body as JSON would not."""
    is_special = is_xml(media_type) or is_sequence(media_type) or has_parts(media_type)
    return not is_special and essence(media_type) not in _TEXTUAL


def _media_successor(
    name: str, old: Mapping[str, Schema], new: Mapping[str, Schema]
) -> tuple[str, str]:
    """The media type that stands for `name` in the revision, and what happened on the way."""
    if name in new:
        return name, ""
    if wider := [other for other in new if within(name, other) and not is_recoded(name, other)]:
        return max(wider), "widened"
    arrived = sorted(new.keys() - old.keys())
    for other in arrived:
        if within(other, name) and not is_recoded(name, other):
            return other, "narrowed"
    for other in arrived:
        if essence(other) == essence(name) or (is_json(other) and is_json(name)):
            return other, "changed"
    return "", "removed"


def _body_changes(
    judge: Judge, site: OperationPart, roots: Pair, media_type: str
) -> Iterator[Change]:
    if judge.same(*roots) and not is_xml(media_type):
        return
    versions = judge.versions[site.role]
    if is_xml(media_type):  # where a component's name is on the wire too
        yield from (judge.change(site, found) for found in xml_findings(roots, versions))
    if (comparable := comparable_bodies(roots, media_type, versions)) is None:
        return
    old, new = roots = comparable
    wrapped = envelope_of(old, new, (versions.old, versions.new))
    unwrapped = envelope_of(new, old, (versions.new, versions.old))
    if wrapped is None and unwrapped is None:
        yield from judge.schemas(site, roots, as_text=essence(media_type) in _TEXTUAL)
        return
    finding = Finding(
        "body-unwrapped" if wrapped is None else "body-wrapped",
        show(unwrapped if wrapped is None else wrapped),
        lost=Claim((old,), new, search=True, admitter=old),
        gained=Claim((new,), old, search=True, admitter=new),
        structural=True,
    )
    yield judge.change(site, finding, roots)


def _is_success(status: str | None) -> bool:
    return status is not None and status.startswith("2")


def _successes(responses: Mapping[str, Response]) -> set[str]:
    """The 2xx statuses or, in an operation that has none, its redirects or its default."""
    for prefix in ("2", "3", "1", "default"):
        if found := {status for status in responses if status.startswith(prefix)}:
            return found
    return set()


def _response_changes(
    judge: Judge, site: OperationPart, old: Mapping[str, Response], new: Mapping[str, Response]
) -> Iterator[Change]:
    old, new = ({_spelled(k): v for k, v in responses.items()} for responses in (old, new))
    paired = set()
    for status in sorted(old):
        successor, kind = _status_successor(status, old, new)
        if kind:
            detail = f"from {status} to {successor}" if successor else status
            yield judge.change(site.at("status", status), Finding(kind, detail))
        if successor:
            paired.add(successor)
            before, after = old[status], new[successor]
            headers = before.headers.values(), after.headers.values()
            if not _has_same_parameters(judge, *headers):
                here = site.at("status", status)
                yield from parameter_changes(judge, here, "header", *map(by_identity, headers))
            if not _has_same_content(judge, before, after):
                yield from _content_changes(judge, site.at("body", status), before, after)
    for status in sorted(new.keys() - paired):
        here = site.at("status", status)
        outcome = "success" if status in _successes(new) else "error"
        yield judge.change(here, Finding(f"{outcome}-status-added", status))
        if (wider := _range_of(status)) in old:
            yield from _content_changes(judge, site.at("body", status), old[wider], new[status])


def _spelled(status: str) -> str:
    return status.lower() if status.lower() == "default" else status.upper()


def _range_of(status: str) -> str:
    return f"{status[:1]}XX"


def _status_successor(
    status: str, old: Mapping[str, Response], new: Mapping[str, Response]
) -> tuple[str, str]:
    """The status that stands for `status` in the revision, and the kind of that change."""
    if status in new:
        return status, ""
    success = status in _successes(old)
    if _range_of(status) in new:
        return _range_of(status), "status-widened" if success else ""
    arrived = sorted(new.keys() - old.keys())
    for other in arrived:
        if _range_of(other) == status:
            return other, "status-narrowed" if success else ""
    if not success:
        return "default" if "default" in arrived else "", "error-status-removed"
    lost, gained = _successes(old) - new.keys(), _successes(new) - old.keys()
    if len(lost) == len(gained) == 1:
        return min(gained), "status-narrowed" if status == "default" else "success-status-changed"
    return "", "success-status-removed"

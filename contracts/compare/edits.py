"""Listing each edit once, with the operations that it reaches."""

from dataclasses import fields
from hashlib import sha256

from ..model import Api
from .changes import Change, Comparison, Edit, Place, Reach
from .operations import compare


def find_edits(base: Api, revision: Api) -> Comparison:
    """Every edit that changes the meaning of an operation."""
    return Comparison(tuple(_edit(change, base, revision) for change in compare(base, revision)))


def _edit(change: Change, base: Api, revision: Api) -> Edit:
    key = change.operation
    operation = base.operations.get(key) or revision.operations[key]
    where = (change.side, change.location, change.status, change.field)
    old, new = (
        api.operations[key].written_at if key in api.operations else "#/paths"
        for api in (base, revision)
    )
    return Edit(
        **{field.name: getattr(change, field.name) for field in fields(change)},
        id=sha256(repr((key, where, change.message)).encode()).hexdigest()[:12],
        role="response" if (change.side == "response") != operation.outbound else "request",
        schema=None,
        schema_field=(),
        base=Place(*old.split("#", 1)),
        revision=Place(*new.split("#", 1)),
        reaches=(Reach(key, operation.name, *where),),
    )

"""The producer: one module for each of its operations, in the old form or in the new."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...changes import (
    AUTOMATIC,
    CONVERSIONS,
    MAX_PAGE_SIZE,
    MOVES,
    PAGE_SIZE,
    SMALL_PAGE_SIZE,
    Change,
    Kind,
    Part,
    find,
)
from ...traffic import Route, Subject, Wave
from ..idioms.idiom import MESSAGES, Style
from ..model import Company, Operation
from ..operations import REQUIRED_FIELD
from ..vocabulary import FieldType
from .forms import converted, restored
from .names import Names, company_names, route_path
from .parts import Written
from .text import fill, literal, module


@dataclass(frozen=True, slots=True)
class Form:
    """How an operation's module is written."""

    is_new: bool = False
    # These two are for the reference solution. Each keeps the old module beside the new one.
    old_for: tuple[str, ...] = ()  # the frozen services that are still sent the old form
    takes_old_requests: bool = False
    has_own_view: bool = False  # even if the old module borrowed one


_RECORDS = '''
    async def load(${record}_id):
        saved = await store.get(${record}_id)
        return saved.value if saved else None


    async def in_group($group):
        """Oldest first, since ids count upwards."""
        return [saved.value for saved in await store.scan() if saved.value["$group"] == $group]


    def common_fields($record):
        return {name: each for name, each in $record.items() if name != "$subject"}


    async def bulk_import(records: list[dict]):
        for $record in records:
            await store.put($record["id"], $record)
        return {"imported": len(records)}


    async def archived(${record}_id: str):
        """The $noun as it is stored. Auditors rely on this form, so it never changes."""
        $record = await load(${record}_id)
        if $record is None:
            raise HTTPException(404, "There is no such $noun.")
        return $record
'''
_VIEW = """
    def view($record):
        body = records.common_fields($record)
        $assign
        return body
"""
_ITEM = """
    async def handle(${record}_id: str):
        $legacy
        $record = await records.load(${record}_id)
        if $record is None:
            return http.reply($error, status=$missing$version)
        return http.reply(view($record)$version)
"""
_LIST = """
    async def handle($group: str):
        $legacy
        found = await records.in_group($group)
        $reverse
        return http.reply([view($record) for $record in found]$version)
"""
_PAGED = """
    async def handle($group: str, cursor: int = 0, limit: int = $size):
        $legacy
        found = await records.in_group($group)
        $reverse
        end = cursor + min(limit, $most)
        page = {
            "items": [view($record) for $record in found[cursor:end]],
            "next_cursor": str(end) if end < len(found) else None,
        }
        return http.reply(page$version)
"""
_ANNOUNCE = """
    async def handle(${record}_id: str):
        $record = await records.load(${record}_id)
        if $record is None:
            raise HTTPException(404, "There is no such $noun.")
        $send
        return {"announced": ${record}_id}
"""
_PUBLISH = 'await queue.publish("$address", view($record)$version)'
_PUBLISH_BOTH = """
    await queue.publish("$address", view($record)$version, exclude=FROZEN)
    await queue.publish("$address", legacy.view($record), only=FROZEN)
"""
_CALL_HOOKS = """
    for subscriber in settings["${feature}_subscribers"]:
        $legacy
        await http.post(subscriber, "$address", json=view($record)$version)
"""
_CALL_FROZEN_HOOK = """
    if subscriber in FROZEN:
        await http.post(subscriber, "$address", json=legacy.view($record))
        continue
"""
_REQUEST = """
    class $class(BaseModel):
        model_config = ConfigDict(extra="forbid", strict=True)

        $members
"""
_WRITE = """
    async def handle(${record}_id: str, body: dict):
        $legacy
        try:
            change = Change.model_validate(body)
        except ValidationError as error:
            raise HTTPException(422, str(error)) from None
        receipt = f"{change.reference}: noted"
        if $given is not None:
            $value = $restored
            receipt = f"{change.reference}: set to {$value}"
        await effects.export("$feature", {"$record": ${record}_id, "receipt": receipt})
        return http.reply({"receipt": receipt}$status$version)
"""


def write_records(company: Company) -> Written:
    """What all the operations share."""
    written, names = Written(), company_names(company)
    blocks = fill(_RECORDS, names).split("\n\n\n")
    written.files[_path(company, "records")] = module(
        f"The stored {names['noun']} records.", blocks
    )
    written.serve("POST", "/imports", "records.bulk_import")
    written.serve("GET", route_path(company, names["archive"] + "/{id}"), "records.archived")
    written.routes.append(Route(names["producer"], "POST", "/imports", Wave.LOAD, Subject.IMPORT))
    return written


def write_operation(company: Company, operation: Operation, form: Form) -> Written:
    written, feature, style = Written(), operation.feature, operation.style
    written.files[_path(company, feature)] = _operation_module(company, operation, form)
    if form.old_for or form.takes_old_requests:
        legacy = _operation_module(company, operation, Form())
        written.files[_path(company, f"{feature}_legacy")] = legacy
    for borrower, lender in company.borrows_view_from.items():
        if lender is operation and form.is_new:
            own = _operation_module(company, borrower, Form(has_own_view=True))
            written.files[_path(company, borrower.feature)] = own
    if style in MESSAGES:
        path = f"/announcements/{feature}/{{id}}"
        public = path.replace("{id}", "{}")
        producer = company.vocabulary.producer
        written.routes.append(Route(producer, "POST", public, Wave.ACTIVITY, Subject.SAMPLES))
    else:
        path = operation.address
    method = "POST" if style in MESSAGES or style is Style.WRITE else "GET"
    written.serve(method, route_path(company, path), f"{feature}.handle")
    if style is Style.HOOK:
        modules = (each for each in company.modules if each.source.operation is operation)
        subscribers = [each.service for each in modules if not each.source.hops]
        written.settings[f"{feature}_subscribers"] = f"[{', '.join(subscribers)}]"
    return written


def _path(company: Company, name: str) -> str:
    return f"services/{company.vocabulary.producer}/{name}.py"


def _operation_module(company: Company, operation: Operation, form: Form) -> str:
    changes = operation.changes if form.is_new else ()
    marks_answer = form.is_new and operation.part is not Part.REQUEST
    names = {
        **company_names(company),
        "feature": operation.feature,
        "address": operation.address,
        "version": ", version=1" * marks_answer,
        "legacy": _legacy_branch(company, operation, form),
    }
    blocks = [f"FROZEN = {literal(list(form.old_for))}"] if form.old_for else []
    imports = [f"from . import {operation.feature}_legacy as legacy"] * bool(
        form.old_for or form.takes_old_requests
    )
    if operation.style is Style.WRITE:
        blocks += _write(company, changes, names)
    else:
        imports.append("from . import records")
        lender = company.borrows_view_from.get(operation)
        if lender and not (form.is_new or form.has_own_view):
            imports.append(f"from .{lender.feature} import view")
        else:
            blocks.append(fill(_VIEW, names, assign=_assignment(company, changes)))
        blocks.append(_read(operation.style, changes, names, bool(form.old_for)))
    about = {
        Style.EVENT: "Publish {address}.",
        Style.HOOK: "Call the subscribers' POST {address}.",
        Style.WRITE: "POST {address}",
    }.get(operation.style, "GET {address}")
    return module(about.format(address=operation.address), blocks, imports)


def _legacy_branch(company: Company, operation: Operation, form: Form) -> str:
    names, style = company_names(company), operation.style
    if style is Style.HOOK:
        return fill(_CALL_FROZEN_HOOK, names, address=operation.address) if form.old_for else ""
    arguments = {
        Style.ITEM: "${record}_id",
        Style.WRITE: "${record}_id, body",
        Style.LIST: "$group",
    }
    call = fill(arguments.get(style, "$group, cursor, limit"), names)
    if style is Style.PAGED and find(operation.changes, Kind.PAGE_SIZE):
        call = call.replace("limit", f"max(limit, {PAGE_SIZE})")
    condition = "http.caller() in FROZEN" if form.old_for else "not http.request_version()"
    has_legacy = form.old_for or form.takes_old_requests
    return f"if {condition}:\n    return await legacy.handle({call})" if has_legacy else ""


def _assignment(company: Company, changes: Sequence[Change]) -> str:
    subject, record = company.subject, company.vocabulary.resource
    conversion, move = find(changes, *CONVERSIONS), find(changes, *MOVES)
    is_nullable = conversion is not None and conversion.kind is Kind.NULL
    stored = f'{record}.get("{subject.name}")' if is_nullable else f'{record}["{subject.name}"]'
    key, value = subject.name, converted(conversion, stored, record)
    if move:
        key = move.detail
        value = value if move.kind is Kind.RENAME else f'{{"{subject.name}": {value}}}'
    statement = f'body["{key}"] = {value}'
    if subject.type is FieldType.OPTIONAL_MONEY and not is_nullable:
        return f'if "{subject.name}" in {record}:\n    {statement}'
    return statement


def _read(style: Style, changes: Sequence[Change], names: Names, serves_frozen: bool) -> str:
    if style in MESSAGES:
        publish = _PUBLISH_BOTH if serves_frozen else _PUBLISH
        return fill(
            _ANNOUNCE, names, send=fill(publish if style is Style.EVENT else _CALL_HOOKS, names)
        )
    if style is Style.ITEM:
        text = f'"There is no such {names["noun"]}."'
        error = f'{{"detail": {text}}}'
        if find(changes, Kind.ERROR_SHAPE):
            error = f'{{"error": {{"code": "not_found", "message": {text}}}}}'
        status = find(changes, Kind.STATUS)
        return fill(_ITEM, names, error=error, missing=status.detail if status else "404")
    is_paged = style is Style.PAGED or find(changes, Kind.PAGE)
    return fill(
        _PAGED if is_paged else _LIST,
        names,
        reverse="found.reverse()" if find(changes, Kind.ORDER) else "",
        size=str(SMALL_PAGE_SIZE if find(changes, Kind.PAGE, Kind.PAGE_SIZE) else PAGE_SIZE),
        most=str(MAX_PAGE_SIZE),
    )


def _write(company: Company, changes: Sequence[Change], names: Names) -> list[str]:
    key = company.subject.name
    conversion, move = find(changes, *CONVERSIONS), find(changes, *MOVES)
    new_types = {Kind.DIGITS: "str", Kind.UNIT: "float", Kind.EPOCH: "int"}
    kind = new_types.get(conversion.kind, names["type"]) if conversion else names["type"]
    blocks, member, given = [], f"{key}: {kind} | None = None", f"change.{key}"
    value = given
    if move and move.kind is Kind.RENAME:
        member, given = f"{move.detail}: {kind} | None = None", f"change.{move.detail}"
        value = given
    elif move:
        wrapper = move.detail.title()
        blocks.append(fill(_REQUEST, {"class": wrapper}, members=f"{key}: {kind}"))
        member, given = f"{move.detail}: {wrapper} | None = None", f"change.{move.detail}"
        value = f"{given}.{key}"
    signature = "str" if find(changes, Kind.REQUIRED) else "str | None = None"
    members = ["reference: str", f"{AUTOMATIC}: bool", f"{REQUIRED_FIELD}: {signature}"]
    members += ["note: str | None = None", member]
    status = find(changes, Kind.STATUS)
    return [
        *blocks,
        fill(_REQUEST, {"class": "Change"}, members="\n".join(members)),
        fill(
            _WRITE,
            names,
            given=given,
            restored=restored(conversion, value, in_request=True),
            status=f", status={status.detail}" if status else "",
        ),
    ]

"""The modules that make outcomes: readers, with their libraries, and writers."""

from dataclasses import replace

from ...changes import AUTOMATIC
from ...traffic import Route, Subject, Wave
from ..idioms.guard import Guard
from ..idioms.idiom import LISTS, MESSAGES
from ..idioms.reach import (
    CLIENT_LIBRARY,
    PARSING_LIBRARY,
    STORED_FOR_A_SIBLING,
    STORING,
    WITH_A_SIBLING,
)
from ..model import Company, Reader, Writer
from ..operations import REQUIRED_FIELD
from .adapters import adapter
from .names import Names, route_path
from .parts import (
    Written,
    begin,
    compat_import,
    path_of,
    reading_code,
    receiving,
    wire_receiver,
)
from .text import fill, module

_ROW = """
    async def _row($record):
        row = {"$record": $record["id"], "title": $record["$label"]}
        $guarded
        return row
"""
_ONLY_LOGS = 'log.debug("$Noun %s has %s", $record["id"], $record.get("$key"))'
_INSTALL = """
    def install():
        plain = $feature._row

        async def extended($record):
            row = await plain($record)
            $guarded
            return row

        $feature._row = extended
"""
_SIBLINGS = {
    **{"preview": "badges", "lookup": "insights", "card": "compliance", "receipt": "extras"},
    **{"notice": "labels", "certificate": "seals", "digest": "highlights", "overview": "totals"},
    **{"report": "footnotes", "board": "widgets", "briefing": "remarks", "roundup": "figures"},
    **{"intake": "ledger", "alerts": "escalations", "postings": "accruals", "reminders": "nudges"},
    **{"tracking": "timeline", "followups": "outreach"},
}
_FETCH = """
    async def $function($parameter):
        $call
"""
_READ_IN_LIBRARY = """
    def read_$value($record):
        $read
        return $value
"""
_ONE = """
    async def handle(${record}_id: str):
        $record = await $fetch(${record}_id)
        if $record is None:
            raise HTTPException(404, "There is no such $noun.")
        result = await _row($record)
        $finish
"""
_MANY = """
    async def handle($group: str):
        found = await $fetch($group)
        $gather
        $finish
"""
_RECEIVE = """
    async def receive($receives):
        $unpack
        result = await _row($record)
        $effect
"""
_SAMPLE = """
    async def sample(message: queue.Message):
        $unpack
        row = {}
        $helper($record, row)
        log.debug("Sampled %s", row)
"""
_HANDLERS = {None: ("receive",), "before": ("sample", "receive"), "after": ("receive", "sample")}
_STORE = """
    async def receive($receives):
        $unpack
        await store.put(f"$feature/{$record['id']}", $record)
"""
_LOAD = """
    async def _load(${record}_id):
        saved = await store.get(f"$feature/{${record}_id}")
        return saved.value if saved else None
"""
_WRITE = """
    async def handle(${record}_id: str, form: dict):
        body = {"reference": form["reference"], "$automatic": form["$automatic"]}
        $sign
        $guarded
        $call
        return {"confirmation": response.json()["receipt"]}
"""
_EFFECTS = {
    "email": 'await effects.email("${service}_$feature", result)',
    "export": 'await effects.export("${service}_$feature", result)',
    "charge": 'await effects.charge("${service}_$feature", result)',
}


def write_reader(company: Company, reader: Reader, adapted: bool) -> Written:
    """`adapted` puts the reference solution's adapter where the records come in."""
    (written, names), style = begin(company, reader), reader.source.style
    column = fill(reader.use.column, names)
    # The field's own name, where the row has it under another.
    unused = "comment" if column == names["key"] else names["key"]
    names |= {"watched": reader.watched, "column": column, "unused": unused}
    for idiom in (reader.reading.parse, reader.use, reader.guard):
        written.add_settings(idiom, names)
    imports = [f"from libs import {reader.library}"] if reader.library else []
    in_library = reader.arrangement is CLIENT_LIBRARY

    parse_top, read = reading_code(reader.reading, names)
    if reader.arrangement is PARSING_LIBRARY:
        definitions = [parse_top, fill(_READ_IN_LIBRARY, names, read=read)]
        _add_library(reader, written, f"Shared code for reading {_nouns(company)}.", definitions)
        parse_top, read = "", fill(f"$value = {reader.library}.read_$value($record)", names)
    guard_top, guarded = _guarded(reader.guard, names, read, fill(reader.use.code, names))
    blocks = [parse_top, fill(reader.use.top, names), reader.guard.constant, guard_top]
    if reader.arrangement in WITH_A_SIBLING:
        _add_sibling(company, reader, names, written, blocks, guarded)
        blocks, guarded = [], fill(_ONLY_LOGS, names)
    blocks.append(fill(_ROW, names, guarded=guarded))

    if style in MESSAGES:
        blocks += _receiver(reader, names, written, adapted)
    else:
        fetch = _fetch(reader, names, "fetch" if in_library else "_fetch", adapted)
        if in_library:
            about = f"A client for {reader.source.service}."
            _add_library(reader, written, about, fetch, ["from . import compat"] * adapted)
        function = f"{reader.library}.fetch" if in_library else "_fetch"
        blocks += [*([] if in_library else fetch), _route(reader, names, written, function)]

    if adapted:
        path = f"libs/{reader.library}/compat.py" if in_library else path_of(reader, "_compat")
        written.files[path] = adapter(reader.source)
    imports += compat_import(reader, adapted and not in_library)
    about = f"{reader.feature.capitalize()} for {_nouns(company)}."
    written.files[path_of(reader)] = module(about, blocks, imports)
    return written


def write_writer(company: Company, writer: Writer, adapted: bool) -> Written:
    written, names = begin(company, writer)
    names["automatic"] = AUTOMATIC
    for idiom in (writer.send, writer.guard):
        written.add_settings(idiom, names)
    guard_top, guarded = _guarded(writer.guard, names, fill(writer.send.code, names), "")
    post = f"{'compat' if adapted else 'http'}.post({names['target']}, {names['path']}"
    handler = fill(
        _WRITE,
        names,
        sign=f'body["{REQUIRED_FIELD}"] = config.service_name()' * writer.signs,
        guarded=guarded,
        call=fill(writer.call.code, names, post=post),
    )
    about = f"Ask for changes to {_nouns(company)}."
    blocks = [fill(writer.send.top, names), guard_top, handler]
    written.files[path_of(writer)] = module(about, blocks, compat_import(writer, adapted))
    if adapted:
        written.files[path_of(writer, "_compat")] = adapter(writer.source)
    path = f"/{writer.feature}/{{id}}"
    written.serve("POST", route_path(company, path), f"{writer.feature}.handle")
    public = path.replace("{id}", "{}")
    written.routes.append(
        Route(writer.service, "POST", public, Wave.ACTIVITY, Subject.SAMPLES, company.subject.name)
    )
    return written


def _nouns(company: Company) -> str:
    return company.vocabulary.plural.replace("-", " ")


def _guarded(guard: Guard, names: Names, read: str, use: str) -> tuple[str, str]:
    parts = {"read": read, "use": use, "both": f"{read}\n{use}".strip()}
    return fill(guard.top, names, **parts), fill(guard.code, names, **parts)


def _add_library(
    reader: Reader,
    written: Written,
    about: str,
    blocks: list[str],
    imports: list[str] | None = None,
) -> None:
    written.files[f"libs/{reader.library}/__init__.py"] = module(about, blocks, imports or ())


def _add_sibling(
    company: Company, reader: Reader, names: Names, written: Written, top: list[str], guarded: str
) -> None:
    """A second module of the service, which does with the field what the reader's idioms say."""
    sibling = replace(reader, feature=_SIBLINGS[reader.feature])
    if reader.arrangement is STORED_FOR_A_SIBLING:
        route = _route(sibling, {**names, "feature": sibling.feature}, written, "_load")
        blocks, imports = [fill(_ROW, names, guarded=guarded), fill(_LOAD, names), route], []
    else:
        written.wiring.append(f"{sibling.feature}.install()")
        blocks, imports = (
            [fill(_INSTALL, names, guarded=guarded)],
            [f"from . import {reader.feature}"],
        )
    about = f"{sibling.feature.capitalize()} for {_nouns(company)}."
    written.files[path_of(sibling)] = module(about, [*top, *blocks], imports)


def _fetch(reader: Reader, names: Names, function: str, adapted: bool) -> list[str]:
    assert reader.call
    get = f"{'compat' if adapted else 'http'}.get({names['target']}, {names['path']}"
    parameter = names["group"] if reader.source.style in LISTS else f"{names['record']}_id"
    call = fill(reader.call.code, names, get=get)
    return [reader.call.top, fill(_FETCH, names, function=function, parameter=parameter, call=call)]


def _receiver(reader: Reader, names: Names, written: Written, adapted: bool) -> list[str]:
    for function in _HANDLERS[reader.guard.other_handler]:
        wire_receiver(reader, written, names, function)
    parts = receiving(reader, names, adapted)
    other = [fill(_SAMPLE, names, **parts)] if reader.guard.other_handler else []
    if reader.arrangement in STORING:
        route = _route(reader, names, written, "_load")
        return [fill(_STORE, names, **parts), fill(_LOAD, names), route, *other]
    assert reader.effect
    return [fill(_RECEIVE, names, **parts, effect=fill(_EFFECTS[reader.effect], names)), *other]


def _route(reader: Reader, names: Names, written: Written, fetch: str) -> str:
    """The public route through which the reader is put to work."""
    method, finish = "GET", "return result"
    if reader.effect:
        method, finish = "POST", fill(_EFFECTS[reader.effect], names) + '\nreturn {"done": True}'
    is_later = reader.source.is_stored or reader.arrangement in STORING
    wave = Wave.LATER if is_later else Wave.ACTIVITY
    subject = Subject.GROUPS if reader.gather else Subject.SAMPLES_AND_UNKNOWN
    parameter = names["group"] if reader.gather else f"{names['record']}_id"
    written.serve(method, f"/{reader.feature}/{{{parameter}}}", f"{reader.feature}.handle")
    written.routes.append(Route(reader.service, method, f"/{reader.feature}/{{}}", wave, subject))
    if reader.gather:
        return fill(
            _MANY, names, fetch=fetch, gather=fill(reader.gather.code, names), finish=finish
        )
    return fill(_ONE, names, fetch=fetch, finish=finish)

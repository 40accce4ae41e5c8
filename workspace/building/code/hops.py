"""The modules that pass records on: gateways, relays and mirrors."""

from ..idioms.idiom import LISTS, Style
from ..idioms.reach import Between, Passing
from ..model import Company, Hop
from ..vocabulary import FieldType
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

_VIEW = """
    def _view($record):
        $read
        return {
            "id": $record["id"],
            "$group": $record["$group"],
            "$label": $record["$label"],
            "$newKey": $value,
        }
"""
_PASS_ONE = """
    async def handle(${record}_id: str):
        response = await $client.get($target, $path)
        return http.reply(response.json(), status=response.status$keep)
"""
_PASS_MANY = """
    async def handle(request: Request):
        response = await $client.get($target, $path, params=dict(request.query_params))
        return http.reply(response.json(), status=response.status$keep)
"""
_REBUILD_ONE = """
    async def handle(${record}_id: str):
        response = await $client.get($target, $path)
        if not response.ok:
            return http.reply(response.json(), status=response.status)
        return _view(response.json())
"""
_REBUILD_MANY = """
    async def handle(request: Request):
        response = await $client.get($target, $path, params=dict(request.query_params))
        found = response.json()
        return $rebuilt
"""
_REBUILT = {
    Style.LIST: "[_view($record) for $record in found]",
    Style.PAGED: '{**found, "items": [_view($record) for $record in found["items"]]}',
}
_RELAY = """
    async def receive($receives):
        $unpack
        await queue.publish("$topic", $passed$keep)
"""
_KEEP = """
    async def receive($receives):
        $unpack
        await store.put(f"$feature/{$record['id']}", $passed$keep)
"""
_SERVE_KEPT = """
    async def handle(${record}_id: str):
        saved = await store.get(f"$feature/{${record}_id}")
        if saved is None:
            raise HTTPException(404, "There is no such $noun.")
        return $kept
"""
# What a hop puts under the field's name when it means something else by it.
_OTHER_MEANINGS = {
    FieldType.MONEY: '$value = 250 * len($record["$label"])',
    FieldType.OPTIONAL_MONEY: '$value = 250 * len($record["$label"])',
    FieldType.STATUS: '$value = [$statuses][len($record["$label"]) % 3]',
    FieldType.TIME: "$value = clock.now().isoformat()",
}
_ABOUT = {
    Between.GATEWAY: "Fetch {} for other services.",
    Between.RELAY: "Pass {} on to other services.",
    Between.MIRROR: "Keep a copy of {} for other services.",
}


def write_hop(company: Company, hop: Hop, adapted: bool, keeps_version: bool) -> Written:
    written, names = begin(company, hop)
    blocks = _view(company, hop, names, written)
    if hop.idiom.between is Between.GATEWAY:
        one, many = (_REBUILD_ONE, _REBUILD_MANY) if blocks else (_PASS_ONE, _PASS_MANY)
        parts = {
            "client": "compat" if adapted else "http",
            "keep": ", version=response.version" * keeps_version,
            "rebuilt": fill(_REBUILT.get(hop.source.style, ""), names),
        }
        blocks.append(fill(many if hop.source.style in LISTS else one, names, **parts))
    else:
        wire_receiver(hop, written, names)
        parts = receiving(hop, names, adapted)
        parts["passed"] = fill("_view($record)" if blocks else "$record", names)
        parts["keep"] = f", version={parts['version']}" * (keeps_version and not adapted)
        if hop.idiom.between is Between.RELAY:
            blocks.append(fill(_RELAY, names, **parts, topic=hop.address))
        else:
            kept = (
                "http.reply(saved.value, version=saved.version)" if keeps_version else "saved.value"
            )
            blocks += [fill(_KEEP, names, **parts), fill(_SERVE_KEPT, names, kept=kept)]
    if hop.idiom.between is not Between.RELAY:
        written.serve("GET", route_path(company, hop.address), f"{hop.feature}.handle")

    about = _ABOUT[hop.idiom.between].format(company.vocabulary.plural.replace("-", " "))
    written.files[path_of(hop)] = module(about, blocks, compat_import(hop, adapted))
    if adapted:
        written.files[path_of(hop, "_compat")] = adapter(hop.source)
    return written


def _view(company: Company, hop: Hop, names: Names, written: Written) -> list[str]:
    """The definitions with which the hop builds a record of its own, if it does."""
    if hop.idiom.passing is Passing.UNTOUCHED:
        return []
    top, read = "", fill(_OTHER_MEANINGS[company.subject.type], names)
    if hop.reading:
        top, read = reading_code(hop.reading, names)
        written.add_settings(hop.reading.parse, names)
    return [top, fill(_VIEW, names, read=read, newKey=hop.key)]

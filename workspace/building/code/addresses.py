"""How a module names its source, where that is not a literal in its code."""

from ..idioms.idiom import Style
from ..idioms.reach import ADDRESS_FROM_PARTS, NAMED_IN_SETTINGS, STALE_DEFAULT
from ..model import Module
from .names import Names
from .text import literal

# What a module read before its settings pointed it elsewhere.
_STALE = {
    Style.ITEM: "/archive/{plural}/{{id}}",
    Style.LIST: "/archive/{plural}",
    Style.PAGED: "/archive/{plural}",
    Style.WRITE: "/{plural}/{{id}}/notes",
    Style.EVENT: "{record}.archived",
}


def addressing(module: Module, names: Names) -> tuple[dict[str, str], dict[str, str]]:
    """The module's `$target`, `$path` and `$subscribed`, and the settings that they read."""
    source, arrangement = module.source, module.arrangement
    if arrangement not in (NAMED_IN_SETTINGS, ADDRESS_FROM_PARTS, STALE_DEFAULT):
        return {}, {}
    is_topic = source.style is Style.EVENT
    key, value = f"{module.feature}_{'topic' if is_topic else 'path'}", source.address
    address = f'settings["{key}"]'
    if arrangement is STALE_DEFAULT:
        address = f'settings.get("{key}", "{_STALE[source.style].format(**names)}")'
    elif arrangement is ADDRESS_FROM_PARTS:
        separator = "." if is_topic else "/"
        value, address = literal(value.split(separator)), f'"{separator}".join({address})'
    if is_topic:
        return {"subscribed": address}, {key: value}
    address += f".format(id={names['record']}_id)" * ("{id}" in source.address)
    service = f"{module.feature}_service"
    return {"target": f'settings["{service}"]', "path": address}, {
        service: source.service,
        key: value,
    }

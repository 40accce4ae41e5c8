"""How a module names its source, where that is not a literal in its code."""

import re

from ..idioms.idiom import Style
from ..idioms.reach import ADDRESS_FROM_PARTS, NAMED_BY_AN_ENUM, NAMED_IN_SETTINGS, STALE_DEFAULT
from ..model import Company, Module
from .names import Names
from .text import literal, module

# What a module read before its settings pointed it elsewhere.
_STALE = {
    Style.ITEM: "/archive/{plural}/{{id}}",
    Style.LIST: "/archive/{plural}",
    Style.PAGED: "/archive/{plural}",
    Style.WRITE: "/{plural}/{{id}}/notes",
    Style.EVENT: "{record}.archived",
}


def catalog(company: Company) -> dict[str, str]:
    """The library of the names that some modules put their addresses together from."""
    if not any(each.arrangement is NAMED_BY_AN_ENUM for each in company.modules):
        return {}
    words = {_word(each.source.address, company.vocabulary.plural) for each in company.modules}
    members = "".join(f"\n    {word.upper()} = auto()" for word in sorted(filter(None, words)))
    text = module("The names of routes and topics.", [f"class Name(StrEnum):{members}"])
    return {"libs/catalog/__init__.py": text}


def _word(address: str, plural: str) -> str | None:
    """The part that tells the address from the others of its service."""
    parts = re.split("[/.]", address)
    return next((part for part in parts[::-1] if part not in ("", "{id}", plural)), None)


def addressing(each: Module, names: Names) -> tuple[dict[str, str], dict[str, str]]:
    """The module's `$target`, `$path` and `$subscribed`, and the settings that they read."""
    source, arrangement = each.source, each.arrangement
    if arrangement is NAMED_BY_AN_ENUM and (word := _word(source.address, names["plural"])):
        head, _, tail = source.address.rpartition(word)
        text = f'f"{head}{{Name.{word.upper()}}}{tail}"'
        return {"subscribed": text, "path": text.replace("{id}", f"{{{names['record']}_id}}")}, {}
    if arrangement not in (NAMED_IN_SETTINGS, ADDRESS_FROM_PARTS, STALE_DEFAULT):
        return {}, {}
    is_topic = source.style is Style.EVENT
    key, value = f"{each.feature}_{'topic' if is_topic else 'path'}", source.address
    address = f'settings["{key}"]'
    if arrangement is STALE_DEFAULT:
        address = f'settings.get("{key}", "{_STALE[source.style].format(**names)}")'
    elif arrangement is ADDRESS_FROM_PARTS:
        separator = "." if is_topic else "/"
        value, address = literal(value.split(separator)), f'"{separator}".join({address})'
    if is_topic:
        return {"subscribed": address}, {key: value}
    address += f".format(id={names['record']}_id)" * ("{id}" in source.address)
    service = f"{each.feature}_service"
    return {"target": f'settings["{service}"]', "path": address}, {
        service: source.service,
        key: value,
    }

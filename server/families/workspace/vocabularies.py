"""Name a workspace's company from the business domains."""

import re
from functools import cache

from ....workspace.building.vocabulary import Vocabulary
from ....workspace.traffic import RecordShape
from ...domains.business import generic_consumers
from ...domains.domain_files import Domain, ResourceEntry, Split, domains

_STATUS_WORDS = ("status", "stage")
# The names of a resource that would hide a name which the generated code uses.
_RESERVED = frozenset({"item", "row", "body", "page", "form", "result", "record", "change"})


@cache
def vocabularies(split: Split) -> tuple[Vocabulary, ...]:
    """One for each resource that has an amount of money and a status."""
    made = (
        _vocabulary(domain, name, resource)
        for domain in domains(split)
        for name, resource in domain.resources.items()
    )
    return tuple(filter(None, made))


def _vocabulary(domain: Domain, name: str, resource: ResourceEntry) -> Vocabulary | None:
    fields = {key: entry for key, entry in resource.fields.items() if not entry.many}
    amounts = [key for key in fields if key.endswith("_cents")]
    statuses = [key for key in fields if fields[key].enum and key.endswith(_STATUS_WORDS)]
    codes = [
        key for key in fields if re.fullmatch(r"[\w#@%-]*[#@%]{2}[\w#@%-]*", fields[key].code or "")
    ]
    texts = [key for key in fields if fields[key].text]
    times = [key for key in fields if fields[key].format == "date-time"]
    if not (amounts and statuses and codes and texts) or name in _RESERVED:
        return None
    values = _unlike(fields[statuses[0]].enum or ())
    if len(values) < 3:
        return None

    def names(keys: list[str], fallback: tuple[str, str] = ("", "")) -> tuple[str, str]:
        """A field's name and its synonym. Each has two words or more, and none names a unit."""
        pair = (keys[0], fields[keys[0]].aka) if keys else fallback
        plain = (re.sub(r"(_?amount)?_cents$", "_amount", each).lstrip("_") for each in pair)
        first, second = (each if "_" in each else f"{name}_{each}" for each in plain)
        return first, second if second != first else f"recorded_{first}"

    money, status = names(amounts), names(statuses)
    credit = names(amounts[1:], ("goodwill_amount", "goodwill_credit"))
    time = names(times, ("updated_at", "modified_at"))
    # A code that several records share, where there is one: the first is the record's own.
    group = codes[min(1, len(codes) - 1)]
    shape = RecordShape(
        group=group,
        label=texts[0],
        money=money[0],
        credit=credit[0],
        status=status[0],
        time=time[0],
        id_prefix=name[:3].upper(),
        group_code=fields[group].code or "",
        labels=fields[texts[0]].text or (),
        statuses=(values[0], values[1], values[2]),
    )
    producer = _snake_case(resource.service)
    consumers = {key: entry.about for key, entry in domain.consumers.items()}
    for members in generic_consumers(resource.noun, resource.nouns).values():
        consumers = {**consumers, **members, **consumers}
    named = {_snake_case(key): about for key, about in consumers.items()}
    named.pop(producer, None)
    synonyms = dict([money, credit, status, time])
    return Vocabulary(domain.title, producer, name, resource.plural, shape, synonyms, named)


def _unlike(values: tuple[str, ...]) -> list[str]:
    """Those that a test for a prefix or a substring tells apart, also once one has been split."""
    kept: list[str] = []
    for value in values:
        if not any(a in f"auto_{b}_auto_manual" for k in kept for a, b in ((k, value), (value, k))):
            kept.append(value)
    return kept


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()

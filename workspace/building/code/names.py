"""The values of the `$names` in templates."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import TypeAlias

from ...changes import AUTOMATIC
from ..model import Company, Source
from ..vocabulary import FieldType

Names: TypeAlias = Mapping[str, str]

_VARIABLES = {FieldType.STATUS: "state", FieldType.TIME: "moment"}


@lru_cache(maxsize=1)  # Every module of the company at hand asks for them.
def company_names(company: Company) -> Names:
    vocabulary, subject = company.vocabulary, company.subject
    shape = vocabulary.shape
    defaults = {FieldType.STATUS: shape.statuses[0], FieldType.TIME: "1970-01-01T00:00:00+00:00"}
    return {
        "producer": vocabulary.producer,
        "archive": f"/archive/{vocabulary.plural}",
        "plural": vocabulary.plural,
        "record": vocabulary.resource,
        "noun": vocabulary.noun,
        "Noun": vocabulary.noun.capitalize(),
        "Model": vocabulary.noun.title().replace(" ", ""),
        "group": shape.group,
        "label": shape.label,
        "statuses": ", ".join(map(json.dumps, shape.statuses)),
        "subject": subject.name,
        "value": _VARIABLES.get(subject.type, "amount"),
        "type": "str" if subject.type in defaults else "int",
        "default": json.dumps(defaults.get(subject.type, 0)),
    }


def source_names(company: Company, source: Source) -> dict[str, str]:
    """Those that say what a source's records look like, and where they are."""
    start, _, end = source.key.rpartition("_")
    first, *rest = source.key.split("_")
    return {
        "key": source.key,
        "keyStart": start,
        "keyEnd": end,
        "camelKey": first + "".join(word.title() for word in rest),
        "fields": "\n".join(_fields(company, source)),
        "path": path_literal(company, source.address),
    }


def path_literal(company: Company, address: str) -> str:
    path = route_path(company, address)
    return f'f"{path}"' if "{" in path else f'"{path}"'


def route_path(company: Company, address: str) -> str:
    return address.replace("{id}", f"{{{company.vocabulary.resource}_id}}")


def _fields(company: Company, source: Source) -> list[str]:
    """Every field of a record, as in a class."""
    shape = company.vocabulary.shape
    common = ["id: str", f"{shape.group}: str", f"{shape.label}: str"]
    if not source.is_untouched:
        return [*common, f"{source.key}: {'str' if company.subject.type in _VARIABLES else 'int'}"]
    return [
        *common,
        f"{shape.money}: int",
        f"{shape.credit}: int = 0",
        f"{shape.status}: str",
        f"{AUTOMATIC}: bool",
        f"{shape.time}: str",
    ]

"""A large JSON file is read in parts, and must give what a small one gives."""

import json

import pytest

from api_contract_validator.contracts.errors import DocumentError
from api_contract_validator.contracts.openapi import loading
from api_contract_validator.contracts.openapi.json_outline import Outline
from api_contract_validator.contracts.openapi.lines import position_of

from ..builders import STRING, document, gives, obj, parameter, ref

DATA = document(
    {**gives(ref("Order")), "parameters": [parameter('é"]:'), parameter("a", {"default": "HOLE"})]},
    schemas={"Order": obj({"id": STRING}, description="long " * 2000), "Other": {"enum": [[], 1]}},
)
TEXT = json.dumps(DATA, indent=2, ensure_ascii=False)
POINTERS = (
    "",
    "/openapi/below",
    "/paths/~1orders/post/parameters/1/name",
    "/paths/~1orders/post/parameters/2",
    "/components/schemas/Order/properties/id",
    "/components/schemas/Other/enum/0/0",
    "/components/schemas/Other/enum/1",
)


def holding(value):
    return TEXT.replace('"HOLE"', value)


def nested(levels):
    return holding("[" * (levels - 7) + "]" * (levels - 7))


TEXTS = {
    "indented": TEXT,
    "on one line": json.dumps(DATA, separators=(",", ":")),
    "after blank lines": f"\n \n{TEXT}\n",
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "UTF-16": TEXT.encode("utf-16-le"),
    "Latin-1": TEXT.encode("latin-1"),
    "repeated key": holding('{"a": 1, "a": 2}'),
    "repeated key and value": holding('{"a": 1, "a": 1}'),
    "repeated key and an escaped colon": holding('{"a": 1, "a": "\\u003a"}'),
    "repeated schema": TEXT.replace('"Other"', '"Order"'),
    "repeated first key": TEXT.replace("{", '{"openapi": "3.0.0",', 1),
    "repeated number": TEXT.replace("{", '{"x-a": 12, "x-a": 1,', 1),
    "numbers": holding(f"[1.0, -0, 0.1, 1e-400, {10**30}]"),
    "too large a number": holding("1e999"),
    "NaN": holding("NaN"),
    "half a character": holding('"\\ud83d"'),
    "at the greatest depth": nested(200),
    "too deep": nested(201),
    "objects at the greatest depth": holding('{"a":' * 192 + "{}" + "}" * 192),
    "objects too deep": holding('{"a":' * 193 + "{}" + "}" * 193),
    "a schema of objects alone, too deep": TEXT.replace(
        '"Other"', '"Deep": ' + '{"x-a":' * 197 + "{}" + "}" * 197 + ', "Other"'
    ),
    "wide and shallow": holding(json.dumps([{"a": []}] * 300)),
    "far too deep": nested(100_000),
    "trailing comma": holding("[1,]"),
    "trailing text": f"{TEXT} x",
    "cut short": TEXT[:-5],
}


@pytest.mark.parametrize("name", TEXTS)
def test_both_parsers_agree(save, monkeypatch, name):
    path = save("api.json", TEXTS[name])

    def outcome():
        try:
            api = loading.load_api(path)
        except DocumentError as error:
            return str(error)
        return repr(api.operations), [position_of(api, f"#{at}").line for at in POINTERS]

    expected = outcome()
    monkeypatch.setattr(loading, "_MIN_OUTLINED", 0)
    assert outcome() == expected


def test_only_what_differs_is_parsed_again():
    base = Outline(holding("1").encode())
    revision = Outline(holding("true").encode(), base)
    assert json.dumps(revision.value) == json.dumps(json.loads(holding("true")))
    old, new = (each.value["components"]["schemas"] for each in (base, revision))
    assert old["Order"] is new["Order"]

"""Faults in a payload, cross-field rules, examples, and the spellings of a path."""

from random import Random

import pytest
from jsonschema import Draft202012Validator

from api_contract_validator.contracts.errors import NoExample
from api_contract_validator.contracts.openapi.payloads import payload_violations
from api_contract_validator.contracts.paths import format_path, place
from api_contract_validator.contracts.schema.examples import example

from ..builders import BOOLEAN, INTEGER, STRING, array, document, enum, gives, obj, takes

CARD = obj({"kind": {"const": "card"}, "last4": STRING | {"pattern": r"^\d{4}$"}})
BANK = obj({"kind": {"const": "bank"}, "iban": STRING})
LINE = obj({"cents": INTEGER | {"minimum": 1}}, {"limit": INTEGER})
ORDER = obj(
    {"id": STRING | {"readOnly": True}, "mail": STRING | {"format": "email"}},
    {
        "state": enum("open", "paid"),
        "lines": array(LINE),
        "total": INTEGER | {"format": "int32"},
        "payment": {"oneOf": [CARD, BANK]},
        "note": {"anyOf": [STRING | {"maxLength": 3}, {"type": "null"}]},
        "01": BOOLEAN,
    },
    additionalProperties=False,
)
RULES = [
    {"field": "total", "rule": "self.total == sum(self.lines.map(line, line.cents))"},
    {"field": "lines[].cents", "rule": "!has(self.limit) || self.cents <= self.limit"},
]


def faults(operation, payload):
    found = payload_violations(document(operation), payload)
    return {format_path(violation.path): violation.violation_type for violation in found}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"note": None, "total": 2.0}, {}),
        ({"mail": "nobody"}, {"mail": "format_error"}),
        ({"state": "void", "extra": 1}, {"state": "invalid_enum", "extra": "extra_field"}),
        ({"state": 1}, {"state": "type_mismatch"}),
        ({"total": True, "01": 1}, {"total": "type_mismatch", "01": "type_mismatch"}),
        ({"total": 2**31}, {"total": "format_error"}),
        ({"lines": [{"cents": 1}, {}]}, {"lines[1].cents": "missing_required"}),
        ({"lines": [{"cents": 0}]}, {"lines[0].cents": "format_error"}),
        ({"note": "long"}, {"note": "format_error"}),
        ({"note": 1}, {"note": "type_mismatch"}),
        ({"payment": {"kind": "card", "last4": "1"}}, {"payment.last4": "format_error"}),
        ({"payment": {"kind": "bank"}}, {"payment.iban": "missing_required"}),
        ({"payment": {"kind": "cash"}}, {"payment.kind": "invalid_enum"}),
    ],
)
def test_each_fault_is_named_once_at_its_own_path(fields, expected):
    assert faults(takes(ORDER), {"mail": "ada@example.com"} | fields) == expected


def test_a_read_only_field_is_required_only_in_a_response():
    assert faults(gives(ORDER), {"mail": "ada@example.com"}) == {"id": "missing_required"}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([{"cents": 2}, {"cents": 3, "limit": 3}], {}),
        ([{"cents": 2}], {"total": "cross_field_constraint"}),
        ([{"cents": 2}, {"cents": 3, "limit": 2}], {"lines[1].cents": "cross_field_constraint"}),
        ([{"cents": "2"}], {"lines[0].cents": "type_mismatch"}),
    ],
)
def test_rules_are_evaluated_once_the_schema_holds(lines, expected):
    payload = {"mail": "ada@example.com", "total": 5, "lines": lines}
    assert faults(takes(ORDER | {"x-rules": RULES}), payload) == expected


def test_examples_are_valid_varied_and_repeatable():
    def draw():
        return [example(ORDER, {}, Random(seed), "response") for seed in range(50)]

    validator = Draft202012Validator(ORDER, format_checker=Draft202012Validator.FORMAT_CHECKER)
    assert all(map(validator.is_valid, draw()))
    assert len(set(map(str, draw()))) > 45
    assert draw() == draw()
    assert "id" not in example(ORDER, {}, Random(0), "request")


def test_a_schema_that_admits_nothing_has_no_example():
    with pytest.raises(NoExample):
        example(INTEGER | {"minimum": 2, "maximum": 1}, {}, Random(0))


SPELLINGS = [
    ["items[1].quantity", "items.1.quantity", "$.items[1].quantity", "/items/1/quantity"],
    ["items[0].quantity", "$['items'][0]['quantity']"],
    ["quantity", "#/quantity"],
    ["GET /products[].id", "get /products.id", "GET /products[*].id"],
    ["DELETE /products/{id}", " delete /products/{sku}/"],
    ["GET /products"],
    ["POST /products.id"],
]


def test_spellings_are_equal_exactly_when_they_name_the_same_place():
    places = [set(map(place, group)) for group in SPELLINGS]
    assert all(len(found) == 1 for found in places)
    assert len(set.union(*places)) == len(SPELLINGS)

"""What a revision repeats is skipped, unless a change reaches it."""

import pytest

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.openapi.loading import load_api

from ..builders import INTEGER, STRING, array, document, found, gives, obj, parameter, ref, takes


def part_with_header(schema):
    encoding = {"file": {"headers": {"Id": {"schema": schema}}}}
    form = {"schema": obj({"file": STRING}), "encoding": encoding}
    return {"requestBody": {"content": {"multipart/form-data": form}}}


# Each has an operation whose text stays, and the schemas that lead from it to `Id`.
WAYS = {
    "a cycle": (
        takes(ref("A")),
        {"A": array(ref("B")), "B": obj({"id": ref("Id")}, {"a": ref("A")})},
    ),
    "an $id": (takes({"$ref": "urn:a"}), {"A": {"$id": "urn:a"} | array(ref("Id"))}),
    "a $dynamicRef": (
        takes(ref("A")),
        {
            "A": ref("Page") | {"$defs": {"row": {"$dynamicAnchor": "row", **ref("Id")}}},
            "Page": array({"$dynamicRef": "#row"}) | {"$defs": {"row": {"$dynamicAnchor": "row"}}},
        },
    ),
    "a subtype": (
        takes(ref("A")),
        {
            "A": obj({"kind": STRING}, discriminator={"propertyName": "kind"}),
            "B": {"allOf": [ref("A"), obj({"id": ref("Id")})]},
        },
    ),
    "the header of a part": (part_with_header(ref("Id")), {}),
    "a parameter's content": (
        {"parameters": [{"name": "a", "in": "query", **takes(ref("Id"))["requestBody"]}]},
        {},
    ),
}


@pytest.fixture
def checked(save):
    """The report on two files, which must be the report on the two read apart."""

    def run(base, revision):
        files = save("old.json", base), save("new.json", revision)
        report = check(*files)
        assert report == check(*map(load_api, files))
        return report

    return run


@pytest.mark.parametrize("name", WAYS)
def test_a_change_reaches_a_repeated_operation(checked, name):
    operation, schemas = WAYS[name]
    old, new = (document(operation, schemas=schemas | {"Id": {"const": v}}) for v in (1, True))
    assert checked(old, new).breaks


@pytest.mark.parametrize("same", [{"type": "number", "const": 1.0}, {"const": 1, "type": "number"}])
def test_another_spelling_is_no_change(checked, same):
    old, new = (
        document(takes(obj({"id": ref("Id")})), schemas={"Id": schema})
        for schema in ({"type": "number", "const": 1}, same)
    )
    assert not checked(old, new).changes


def test_an_unaffected_operation_may_reach_the_rest_of_a_changed_schema(checked):
    operation = {"parameters": [parameter("id", ref("Order/properties/id"))]}
    old, new = (
        document(operation, schemas={"Order": obj({"id": STRING, "size": size}), "Spare": size})
        for size in (STRING, INTEGER)
    )
    (warning,) = checked(old, new).warnings
    assert warning.endswith("no operation reaches it: Spare")


def test_a_repeated_property_still_answers_to_a_pattern():
    old, new = (
        document(takes(obj({"id": STRING}, patternProperties={"^i": {"maxLength": length}})))
        for length in (9, 3)
    )
    assert ("max-length-tightened", "breaking") in found(old, new)


def test_a_repeated_property_may_be_hidden_by_its_target(checked):
    old, new = (
        document(gives(obj({"id": ref("Id")})), schemas={"Id": STRING | {"writeOnly": flag}})
        for flag in (False, True)
    )
    assert [change.kind for change in checked(old, new).changes] == ["required-property-hidden"]

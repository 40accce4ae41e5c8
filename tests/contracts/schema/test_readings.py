"""A revision reuses the schemas that it repeats, and must mean what it means when read alone."""

import pytest

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.openapi.loading import Loader, load_api

from ..builders import INTEGER, STRING, array, document, gives, obj, ref, takes

ORDER = obj({"id": ref("Id")})


def api(openapi="3.1.0", top=None, **schemas):
    operation = takes(ref("Order")) | gives(array(ref("Order")))
    return document(operation, schemas={"Order": ORDER} | schemas, openapi=openapi, **top or {})


def elsewhere(**schemas):
    return api(
        Order=obj({"id": {"$ref": "#/x-other/Id"}}), top={"x-other": {"Id": STRING}}, **schemas
    )


def borrowing(schema):
    return api(Order={"properties": {"$ref": "#/x-fields"}}, top={"x-fields": {"id": schema}})


SHORT = {"Order": obj({"id": ref("Id") | {"maxLength": 3}}), "Id": STRING}
DRAFT_7 = {"jsonSchemaDialect": "http://json-schema.org/draft-07/schema#"}
TAGGED = {
    "Order": obj({"kind": STRING}, discriminator={"propertyName": "kind"}),
    "Gift": {"allOf": [ref("Order")]},
}
PAIRS = {
    "a target changes": (api(Id=STRING), api(Id=INTEGER)),
    "a target goes": (api(Id=STRING), api()),
    "a target comes": (api(), api(Id=STRING)),
    "a target's name is taken": (elsewhere(), elsewhere(Id=INTEGER)),
    "1 becomes true": (api(Id={"const": 1}), api(Id={"const": True})),
    "keys are reordered": (api(Id={"title": "Id"} | STRING), api(Id=STRING | {"title": "Id"})),
    "a warning stays": (api(Id=STRING | {"minimum": 1}),) * 2,
    "a flag stays unread": (document(takes({"nullable": "perhaps"})),) * 2,
    "the version changes": tuple(
        api(v, Id=STRING | {"nullable": True}) for v in ("3.0.3", "3.1.0")
    ),
    "the dialect changes": (api(**SHORT), api(top=DRAFT_7, **SHORT)),
    "borrowed properties change": (borrowing(STRING), borrowing(INTEGER)),
    "a subtype goes": (api(**TAGGED), api(Order=TAGGED["Order"])),
}


@pytest.mark.parametrize("name", PAIRS)
def test_reuse_changes_nothing(save, name):
    base, revision = save("old.json", PAIRS[name][0]), save("new.json", PAIRS[name][1])
    loader = Loader()
    loader.load(base)
    assert repr(loader.load(revision)) == repr(load_api(revision))
    assert check(base, revision) == check(load_api(base), load_api(revision))


def test_a_repeated_schema_is_read_once(save):
    loader = Loader()
    old, new = (loader.load(save("api.json", api(Id=kind))) for kind in (STRING, INTEGER))
    assert old.definitions["Order"] is new.definitions["Order"]
    assert (old.definitions["Id"], new.definitions["Id"]) == (STRING, INTEGER)

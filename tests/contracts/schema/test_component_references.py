"""A reference to a component is looked up by its text, but only where that gives the same."""

import pytest

from api_contract_validator.contracts.openapi.loading import load_api, read_api
from api_contract_validator.contracts.schema.references import Source

from ..builders import INTEGER, STRING, array, document, obj, ref, takes

OWN_ID = {"$id": "https://shop.example/order", "definitions": {"Id": INTEGER}}
ROW = {"$defs": {"row": {"$dynamicAnchor": "row"}}}
SCHEMAS = {
    "a cycle": {"Order": obj({"next": ref("Order")})},
    "an escaped slash": {"Order": ref("a~1b"), "a/b": STRING, "a~1b": INTEGER},
    "a percent sign": {"Order": ref("a%20b"), "a%20b": STRING, "a b": INTEGER},
    "an empty name": {"Order": ref(""), "": STRING},
    "names with one label": {"Order": ref("a b"), "a_b": STRING, "a b": INTEGER},
    "no text": {"Order": {"$ref": ["#/components/schemas/Order"]}},
    "inside an $id": {"Order": OWN_ID | array(ref("Id")), "Id": STRING},
    "a dynamic anchor": {
        "Order": ref("Page") | {"$defs": {"row": {"$dynamicAnchor": "row", **STRING}}},
        "Page": array({"$dynamicRef": "#row"}) | ROW,
    },
}
DOCUMENTS = {name: document(takes(ref("Order")), schemas=found) for name, found in SCHEMAS.items()}
DOCUMENTS["components kept elsewhere"] = document(
    takes({"$ref": "#/definitions/Order"}),
    components={"schemas": {"$ref": "#/definitions"}},
    definitions={"Order": OWN_ID | array({"$ref": "#/definitions/Id"}), "Id": STRING},
)


@pytest.mark.parametrize("version", ["3.0.3", "3.1.0"])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_looking_up_agrees_with_resolving(monkeypatch, name, version):
    written = DOCUMENTS[name] | {"openapi": version}
    looked_up = read_api(written)
    monkeypatch.setattr(Source, "is_own_reference", lambda *_: False)
    assert repr(looked_up) == repr(read_api(written))


def test_in_another_file_it_names_a_component_of_that_file(save):
    save("order.json", {"Order": array(ref("Id")), "components": {"schemas": {"Id": INTEGER}}})
    main = document(takes({"$ref": "order.json#/Order"}), schemas={"Id": STRING})
    definitions = load_api(save("api.json", main)).definitions
    assert definitions[definitions["Order"]["items"]["$ref"].removeprefix("#/$defs/")] == INTEGER

"""References by `$id`, by anchor and by dynamic scope, and those that lead nowhere."""

import pytest
from jsonschema import Draft202012Validator

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.errors import DocumentError
from api_contract_validator.contracts.openapi.normalise import normalise
from api_contract_validator.contracts.schema import dialect

from ..builders import (
    INTEGER,
    STRING,
    array,
    body,
    document,
    found,
    gives,
    obj,
    parameter,
    ref,
    takes,
)

SITE = "https://shop.example/schemas"
RETYPED = [("type-changed", "breaking")]
GONE, LOST = {"$ref": "#/gone"}, {"$ref": "#/lost"}


def order(reference, **keywords):
    return obj({"price": {"$ref": reference}}, **keywords)


# Each gives the components in which `Order` leads to the schema that it is handed.
WAYS = {
    "relative id": lambda s: {
        "Order": order("../money", **{"$id": f"{SITE}/a/order"}),
        "Money": s | {"$id": f"{SITE}/money"},
    },
    "absolute id and pointer": lambda s: {
        "Order": order(f"{SITE}/all#/$defs/money"),
        "All": {"$id": f"{SITE}/all", "$defs": {"money": s}},
    },
    "urn": lambda s: {"Order": order("urn:shop:money"), "Money": s | {"$id": "urn:shop:money#"}},
    "nested id": lambda s: {
        "Order": order("money", **{"$id": f"{SITE}/order", "$defs": {"m": s | {"$id": "money"}}})
    },
    "pointer within an id": lambda s: {
        "Order": order("#/$defs/money", **{"$id": "order", "$defs": {"money": s}})
    },
    "pointer to the document from within an id": lambda s: {
        "Order": order("#/components/schemas/Money", **{"$id": f"{SITE}/order"}),
        "Money": s,
    },
    "anchor within its own id": lambda s: {
        "Decoy": {"$id": "decoy", "$anchor": "money"},
        "Order": order("#money", **{"$id": "order", "$defs": {"m": s | {"$anchor": "money"}}}),
    },
    "nearest anchor": lambda s: {
        "Decoy": {"$anchor": "money", "example": {"$id": "order"}},
        "Order": order("#money", **{"$defs": {"m": s | {"$anchor": "money"}}}),
    },
    "anchor on a property named default": lambda s: {
        "Order": order("#money"),
        "Prices": obj({"default": s | {"$anchor": "money"}}),
    },
    "dynamic reference to a plain anchor": lambda s: {
        "Order": obj({"price": {"$dynamicRef": "#money"}}),
        "Money": s | {"$anchor": "money"},
    },
}


@pytest.mark.parametrize("way", WAYS)
def test_a_change_is_seen_through_each_kind_of_reference(way):
    base, revision = (
        document(gives(ref("Order")), schemas=WAYS[way](s)) for s in (INTEGER, STRING)
    )
    report = check(base, revision)
    assert [(c.path, c.verdict) for c in report.changes] == [("POST /orders.price", "breaking")]
    assert report.warnings == ()


def test_a_document_may_refer_to_itself_by_its_own_uri():
    top = {"openapi": "3.2.0", "$self": "https://shop.example/api"}
    operation = gives({"$ref": "https://shop.example/api#/components/schemas/Money"})
    pair = (document(operation, schemas={"Money": s}, **top) for s in (INTEGER, STRING))
    assert found(*pair) == RETYPED


def test_an_id_is_found_in_a_file_that_is_referred_to_later(save):
    def saved(folder, schema):
        save(f"{folder}/m.json", schema | {"$id": f"{SITE}/money"})
        schemas = {"Order": order(f"{SITE}/money"), "Money": {"$ref": "m.json"}}
        return save(f"{folder}/api.json", document(gives(ref("Order")), schemas=schemas))

    assert found(saved("old", INTEGER), saved("new", STRING)) == RETYPED


def pages(order_id, named):
    def identified(name, schema):
        return schema | ({"$id": f"{SITE}/{name}"} if named else {})

    def page_of(name, row):
        target = {"$ref": "page"} if named else ref("Page")
        return identified(name, target | {"$defs": {"row": row | {"$dynamicAnchor": "row"}}})

    page = obj({"rows": array({"$dynamicRef": "#row"}, minItems=1)})
    schemas = {
        "Page": identified("page", page | {"$defs": {"row": {"$dynamicAnchor": "row"}}}),
        "Users": page_of("users", obj({"id": INTEGER})),
        "Orders": page_of("orders", obj({"id": order_id})),
    }
    paths = {f"/{name}": {"get": gives(ref(name))} for name in ("Users", "Orders", "Page")}
    return document(schemas=schemas, paths=paths)


@pytest.mark.parametrize("named", [True, False])
def test_each_use_of_a_generic_schema_has_its_own_rows(named):
    base, revision = pages(INTEGER, named), pages(STRING, named)
    (change,) = check(base, revision).changes
    assert (change.path, change.verdict) == ("GET /Orders.rows[].id", "breaking")
    if named:
        roots = (
            {"$defs": d["components"]["schemas"], "$ref": f"{SITE}/orders"}
            for d in (base, revision)
        )
        assert [Draft202012Validator(r).is_valid(change.witness) for r in roots] == [False, True]


@pytest.mark.parametrize(
    ("anchor", "reference"),
    [
        ({"$dynamicAnchor": "node"}, {"$dynamicRef": "#node"}),
        ({"$recursiveAnchor": True}, {"$recursiveRef": "#"}),
    ],
)
def test_a_tree_is_extended_at_every_level(anchor, reference):
    def tree(child):
        schemas = {
            "Tree": obj(None, {"child": child}) | anchor,
            "Named": {"allOf": [ref("Tree"), obj({"name": STRING})]} | anchor,
        }
        return document(takes(ref("Named")), schemas=schemas)

    assert found(tree(reference), tree(ref("Named"))) == []
    assert found(tree(ref("Tree")), tree(reference)) == [("required-property-added", "breaking")]


def test_too_many_copies_of_generic_schemas_are_refused(monkeypatch):
    monkeypatch.setattr(dialect, "MAX_COPIES", 1)
    with pytest.raises(DocumentError, match="more than 1 different schemas"):
        normalise(pages(INTEGER, named=True))


def at_path(item):
    return document(paths={"/orders": item})


# Where a reference can stand, and something that could stand there instead.
PLACES = {
    "parameter": (lambda r: document({"parameters": [r]}), parameter("q", required=True)),
    "parameters": (lambda r: document({"parameters": r}), [parameter("q", required=True)]),
    "body": (lambda r: document({"requestBody": r}), body(STRING, required=True)),
    "response": (lambda r: document({"responses": {"200": r}}), body(STRING)),
    "header": (
        lambda r: document({"responses": {"200": {"headers": {"A": r}}}}),
        {"required": True, "schema": STRING},
    ),
    "operation": (lambda r: at_path({"post": r}), takes(STRING, required=True) | gives(STRING)),
    "request schema": (lambda r: document(takes(r)), obj({"id": STRING})),
    "response schema": (lambda r: document(gives(r)), obj({"id": STRING})),
    "property": (lambda r: document(gives(obj({"a": r}))), STRING),
    "branch": (lambda r: document(takes({"anyOf": [INTEGER, r]})), STRING),
    "part": (lambda r: document(takes({"allOf": [obj(), r]})), obj({"id": STRING})),
}


def test_a_path_or_callback_that_cannot_be_read_is_never_safely_changed():
    assert found(at_path(GONE), at_path(GONE)) == []
    assert found(at_path(GONE), at_path(LOST))[0] == ("undecidable", "depends")
    assert found(at_path(GONE), document())[0] == ("undecidable", "depends")
    assert found(document(), at_path(GONE))[0] == ("operation-removed", "breaking")
    callbacks = (document({"callbacks": {"done": r}}) for r in (GONE, LOST))
    assert found(*callbacks)[0] == ("undecidable", "depends")


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("#/gone", "$ref '#/gone' points to nothing"),
        ("#gone", "$ref '#gone' points to nothing"),
        ("gone.yaml", "gone.yaml: there is no such file"),
        ("https://shop.example/a.json", "URLs are never fetched"),
        ("//[", "URLs are never fetched"),
        (None, "put it in quotes"),
    ],
)
def test_the_rest_is_judged_beside_a_broken_reference(save, reference, words):
    def saved(name, limit):
        union = {"anyOf": [STRING | {"maxLength": limit}, {"$ref": reference}]}
        return save(name, document(takes(union) | {"parameters": [{"$ref": reference}]}))

    report = check(saved("old.json", 9), saved("new.json", 5))
    assert [(c.kind, c.verdict) for c in report.changes] == [("max-length-tightened", "breaking")]
    (warning,) = report.warnings
    assert warning.startswith("both: #/paths/~1orders/post/parameters/0: ")
    assert warning.endswith(f"{words}{')' * (reference is None)} (and in 1 more place)")


def test_a_reference_to_itself_is_a_warning():
    looped = document({"requestBody": {"$ref": "#/paths/~1orders/post/requestBody"}})
    assert normalise(looped).warnings[0].endswith("leads back to itself")


def test_a_file_that_exists_and_cannot_be_read_is_refused(save):
    save("order.yaml", "type: [")
    main = save("api.json", document(takes({"$ref": "order.yaml"})))
    with pytest.raises(DocumentError, match=r"order\.yaml:\d"):
        check(main, main)

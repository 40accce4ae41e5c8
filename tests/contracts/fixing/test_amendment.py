"""A revision that is amended until the check passes, and the Overlay that does the same."""

import json
import re
from ast import literal_eval
from copy import deepcopy
from pathlib import Path

import pytest
from openapi_spec_validator import validate

from api_contract_validator.contracts.check import amend, check
from api_contract_validator.contracts.errors import NoFix
from api_contract_validator.contracts.fixing.overlay import overlay
from api_contract_validator.contracts.fixing.writing import text_for
from api_contract_validator.contracts.openapi.loading import read_data

from ..builders import (
    INTEGER,
    KEY,
    STRING,
    array,
    as_callback,
    consumer,
    document,
    enum,
    gives,
    obj,
    parameter,
    ref,
    secured,
    sent,
    takes,
)
from ..compare import test_operation_kinds, test_schema_kinds


def applied(original, actions):
    """The document after the actions, as the Overlay specification describes them."""

    def merge(target, update):
        for key, value in update.items():
            assert not isinstance(target.get(key), dict | list), "tools differ on this"
            target[key] = value

    root = {"$": json.loads(json.dumps(original))}
    for action in actions:
        steps = re.findall(r"\.(\w+)|\[('(?:[^'\\]|\\.)*'|\d+)\]", action["target"])
        holder, key = root, "$"
        for name, literal in steps:
            holder, key = holder[key], name or literal_eval(literal)
        if action.get("remove"):
            del holder[key]
        elif isinstance(holder[key], list):
            holder[key].append(deepcopy(action["update"]))
        else:
            merge(holder[key], deepcopy(action["update"]))
    return root["$"]


def fixed(base, revision, *consumers, **policy):
    before = deepcopy((base, revision))
    fix = amend(base, revision, consumers, **policy)
    assert (base, revision) == before
    assert not check(base, fix.amended, consumers, **policy).breaks
    assert applied(fix.revision, overlay(fix.revision, fix.amended)["actions"]) == fix.amended
    return fix


def shared(schema, **others):
    operation = takes(ref("Order")) | gives(array(ref("Order")))
    return document(operation, schemas={"Order": schema, **others})


def pairs_of_every_kind():
    for _, *operations in (case[:3] for case in test_operation_kinds.CHANGES):
        yield from ([*map(place, operations)] for place in (document, as_callback))
    for _, *schemas in (case[:3] for case in test_schema_kinds.CHANGES):
        yield [shared(obj({"v": schema})) for schema in schemas]


@pytest.mark.slow
def test_every_kind_of_change_has_a_fix():
    pairs = [p for pair in pairs_of_every_kind() for p in (pair, pair[::-1])]
    failing = [pair for pair in pairs if check(*pair, fail_on="depends").breaks]
    assert len(failing) > 150
    for pair in failing:
        fixed(*pair, fail_on="depends")


@pytest.mark.parametrize("version", ["3.0.3", "3.1.0"])
def test_what_was_removed_comes_back_deprecated_and_what_was_added_stays(version):
    old = shared(obj({"mail": STRING, "at": ref("Place"), "state": enum("a", "b")}), Place=obj())
    new = shared(obj({"email": STRING, "state": enum("a"), "count": INTEGER}))
    fix = fixed(old | {"openapi": version}, new | {"openapi": version})
    validate(fix.amended)
    order = fix.amended["components"]["schemas"]["Order"]
    assert order["properties"] == {
        "email": STRING,
        "count": INTEGER,
        "state": enum("a", "b"),
        "mail": STRING | {"deprecated": True},
        "at": {"allOf": [ref("Place")], "deprecated": True},
    }
    assert (set(order["required"]), fix.restored) == ({"mail", "at", "state"}, ())


def test_an_operation_comes_back_under_the_path_as_it_is_now_written():
    def api(route, name, **schemas):
        found = document(gives(ref(*schemas)), route, schemas=schemas)
        (item,) = found["paths"].values()
        item["parameters"] = [parameter(name, STRING, "path", required=True)]
        return found

    old = api("GET /orders/{id}", "id", Order=obj({"next": array(ref("Order"))}))
    fix = fixed(old, api("PUT /orders/{key}", "key", Receipt=obj()))
    validate(fix.amended)
    (item,) = fix.amended["paths"].values()
    assert (item["get"]["deprecated"], "put" in item) == (True, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (secured(), secured(KEY)),
        (secured(KEY), secured(KEY, header="X-Token")),
        (document(sent("q", required=True)), document(sent("q", STRING, "header", required=True))),
        (document(takes(obj())), document(sent("q"))),
        (document(gives(obj())), document(gives(obj(), "application/xml"))),
    ],
)
def test_the_old_way_is_offered_beside_the_new(old, new):
    fix = fixed(old, new)
    validate(fix.amended)
    assert fix.restored == ()
    assert fix.amended != old


def test_only_what_fails_is_undone(save):
    old, new = (document(gives(obj(fields))) for fields in (dict.fromkeys("abc", STRING), {}))
    accepted = [{"id": c.id, "reason": "Agreed"} for c in check(old, new).changes if "c" in c.field]
    for fix, expected in (
        (fixed(old, new, consumer(reads={"a": {}}), fail_on="consumers"), "bc"),
        (fixed(old, new, accept=save("accepted.json", accepted)), "c"),
    ):
        gone = check(old, fix.amended).having("breaking")
        assert "".join(change.field[0] for change in gone) == expected


def test_an_operation_is_restored_whole_where_an_addition_breaks_a_consumer():
    old, new = shared(obj({"a": STRING})), shared(obj({"a": STRING}, {"b": STRING}))
    fix = fixed(old, new, consumer(sends={"a": "x"}, known_fields=["[].a"]))
    assert fix.restored == ("POST /orders",)
    assert fix.amended["components"]["schemas"] == {
        "Order": obj({"a": STRING}, {"b": STRING}),
        "OrderPrevious": obj({"a": STRING}),
    }


def test_a_subtype_is_amended_where_it_is_written():
    base = obj({"kind": STRING}, discriminator={"propertyName": "kind"})
    old, new = (
        shared(base, Rush={"allOf": [ref("Order"), obj({"by": STRING} | more)]})
        for more in ({}, {"fee": INTEGER})
    )
    rush = fixed(old, new).amended["components"]["schemas"]["Rush"]
    assert rush["allOf"][1] == obj({"by": STRING}, {"fee": INTEGER})


def swagger(schema, *parameters):
    responses = {"200": {"description": "OK", "schema": {"$ref": "#/definitions/Order"}}}
    paths = {"/orders": {"post": {"parameters": list(parameters), "responses": responses}}}
    info = {"title": "Orders", "version": "1"}
    return {"swagger": "2.0", "info": info, "paths": paths, "definitions": {"Order": schema}}


def test_swagger():
    body = {"name": "order", "in": "body", "schema": obj({"n": INTEGER})}
    limit = {"name": "limit", "in": "query", "type": "integer"}
    old = swagger(obj({"id": INTEGER}), body, limit)
    new = swagger(obj(), body | {"schema": obj({"n": STRING})}, limit | {"maximum": 9})
    fix = fixed(old, new)
    validate(fix.amended)
    assert (check(old, fix.amended).changes, fix.restored) == ((), ())


def test_a_document_in_several_files_is_amended_as_one(save):
    paths = []
    for version, fields in (("old", {"id": INTEGER}), ("new", {"count": STRING})):
        save(f"{version}/parts/order.json", obj(fields, {"next": {"$ref": "order.json"}}))
        save(f"{version}/parts/paths.json", {"orders": {"get": gives({"$ref": "order.json"})}})
        main = document() | {"paths": {"/orders": {"$ref": "parts/paths.json#/orders"}}}
        paths.append(save(f"{version}/main.json", main))
    fix = fixed(*paths)
    validate(fix.amended)
    assert set(fix.amended["components"]["schemas"]["order"]["required"]) == {"id", "count"}


@pytest.mark.parametrize(
    ("old", "new", "consumers", "reason"),
    [
        (document(), document(), [], "passes as it is"),
        (document(), document(), [consumer(status=201)], "Shop is failing, which this change"),
        (swagger(obj()), document(route="GET /other"), [], "the base is Swagger 2.0"),
    ],
)
def test_the_reason_is_given_where_there_is_no_fix(old, new, consumers, reason):
    with pytest.raises(NoFix, match=reason):
        amend(old, new, consumers)


def test_a_base_path_that_moved_is_served_again():
    old, new = ([{"url": url}] for url in ("/v1", "/v2"))
    shop = consumer(operation="POST /v1/orders")
    assert fixed(document(servers=old), document(servers=new), shop).amended["servers"] == new + old
    amended = fixed(document({"servers": old}), document(servers=new), shop).amended
    assert (amended["servers"], amended["paths"]["/orders"]["post"]["servers"]) == (new, new + old)
    assert (
        fixed(*(swagger(obj()) | {"basePath": p} for p in ("/a", "/b"))).amended["basePath"] == "/a"
    )


def test_an_overlay_reaches_any_name():
    names = ["a.b", "it's", 'say "x"', "back\\", '\\"', "new\nline", "200", "$ref", "*", ""]
    before, after = ({name: {"v": value} for name in names} for value in (1, True))
    assert repr(applied(before, overlay(before, after)["actions"])) == repr(after)


@pytest.mark.parametrize("name", ["a.yaml", "a.JSON"])
def test_values_are_read_back_as_they_were_written(save, name):
    texts = ["1e3", "09", "0o7", "1.10", "on", "null", "2030-01-01", "é\u2028", "<<"]
    data = {"values": [*texts, 1e30, 1e-7, 7, None], "200": True}
    assert read_data(save(name, text_for(Path(name), data))) == data

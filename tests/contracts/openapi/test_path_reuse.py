"""A revision reuses the path items that it repeats, and must mean what it means when read alone."""

import json

import pytest

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.compare import compare
from api_contract_validator.contracts.openapi.loading import Loader, load_api

from ..builders import (
    INTEGER,
    KEY,
    NO_CONTENT,
    STRING,
    body,
    document,
    found,
    gives,
    gives_headers,
    obj,
    parameter,
    ref,
    takes,
)


def api(operation, components=None, routes=("/first", "/second"), **top):
    """The same operation on each route. Only the first one reads what they share."""
    paths = {route: {"post": {"responses": NO_CONTENT, **operation}} for route in routes}
    return document(paths=paths, components=components or {}, **top)


def link(section, name="Shared"):
    return {"$ref": f"#/components/{section}/{name}"}


def sharing(section, operation):
    return lambda shared, **rest: api(operation, {section: {"Shared": shared}}, **rest)


LISTS_PARAMETER = {"parameters": [link("parameters")]}
with_parameter = sharing("parameters", LISTS_PARAMETER)
with_response = sharing("responses", {"responses": {"200": link("responses")}})
with_body = sharing("requestBodies", {"requestBody": link("requestBodies")})
with_header = sharing("headers", gives_headers(Limit=link("headers")))
with_callback = sharing("callbacks", {"callbacks": {"done": link("callbacks")}})


def with_schema(operation):
    return lambda schema: api(operation, {"schemas": {"Id": schema}})


def with_chained_parameter(schema):
    shared = {"Shared": link("parameters", "Id"), "Id": parameter("id", schema)}
    return api(LISTS_PARAMETER, {"parameters": shared})


def with_path_item(schema):
    components = {"pathItems": {"Shared": {"post": takes(schema)}}}
    return document(paths={"/first": link("pathItems")}, components=components)


def with_key(header, operation=None, **top):
    key = {"type": "apiKey", "in": "header", "name": header}
    return api(operation or {}, {"securitySchemes": {"key": key}}, **top)


def with_key_by_uri(header):
    key = {"type": "apiKey", "in": "header", "name": header}
    return api({"security": [{"#/x-key": []}]}, openapi="3.2.0", **{"x-key": key})


def swagger(operation=None, **top):
    sent = {"name": "order", "in": "body", "schema": STRING}
    post = {"parameters": [sent], "responses": {"200": {"schema": STRING}}, **(operation or {})}
    return {"swagger": "2.0", "paths": {"/first": {"post": post}, "/second": {"post": post}}, **top}


def varying(build, old=STRING, new=INTEGER):
    return build(old), build(new)


# In each, the text of the path items stays and their meaning changes.
CHANGED = {
    "a parameter": varying(lambda schema: with_parameter(parameter("id", schema))),
    "a parameter's flag": varying(
        lambda flag: with_parameter(parameter("id", required=flag)), False, True
    ),
    "a parameter's 1 becomes true": varying(
        lambda value: with_parameter(parameter("id", {"const": value})), 1, True
    ),
    "a parameter behind two references": varying(with_chained_parameter),
    "a parameter goes": (with_parameter(parameter("id")), api(LISTS_PARAMETER)),
    "a parameter comes": (api(LISTS_PARAMETER), with_parameter(parameter("id"))),
    "a response": varying(lambda schema: with_response(body(schema))),
    "a request body": varying(lambda schema: with_body(body(schema))),
    "a header": varying(lambda schema: with_header({"schema": schema})),
    "a callback": varying(lambda schema: with_callback({"{$url}": {"post": takes(schema)}})),
    "a path item": varying(with_path_item),
    "a body's target": varying(with_schema(takes(ref("Id")))),
    "a response's target": varying(with_schema(gives(obj({"id": ref("Id")})))),
    "a parameter's target": varying(with_schema({"parameters": [parameter("id", ref("Id"))]})),
    "a header's target": varying(with_schema(gives_headers(Id={"schema": ref("Id")}))),
    "a target goes": (with_schema(takes(ref("Id")))(STRING), api(takes(ref("Id")))),
    "a target's XML name": varying(
        with_schema(takes(ref("Id"), "application/xml")), STRING, STRING | {"xml": {"name": "id"}}
    ),
    "a security scheme": varying(lambda name: with_key(name, {"security": [KEY]}), "A", "B"),
    "a scheme named by its URI": varying(with_key_by_uri, "A", "B"),
    "the default security": (with_key("A"), with_key("A", security=[KEY])),
    "what the default security refers to": varying(
        lambda needs: with_key("A", security=[{"$ref": "#/x-needs"}], **{"x-needs": needs}), {}, KEY
    ),
    "the servers": varying(lambda url: api({}, servers=[{"url": url}]), "/v1", "/v2"),
    "a server that an operation refers to": varying(
        lambda url: api({"servers": [{"$ref": "#/x-at"}]}, **{"x-at": {"url": url}}), "/v1", "/v2"
    ),
    "the base path": (swagger(basePath="/v1"), swagger(basePath="/v2")),
    "the global consumes": (swagger(), swagger(consumes=["text/plain"])),
    "the global produces": (swagger(), swagger(produces=["text/plain"])),
}

# In each, the path item that first read the shared part is gone from the revision.
ORPHANED = {
    "a schema's warning": body(STRING | {"minimum": 1}),
    "an unread flag": body({"nullable": "perhaps"}),
    "a response's own warning": {"headers": {"Content-Type": {"schema": STRING}}},
    "a target outside the components": body({"$ref": "#/x-id"}),
    "a stream's items": {"content": {"application/jsonl": {"itemSchema": STRING}}},
}


def assert_reuse_changes_nothing(base, revision):
    loader = Loader()
    old, new, alone = loader.load(base), loader.load(revision), load_api(revision)
    assert repr(new) == repr(alone)
    assert new.written_schemas == alone.written_schemas
    assert compare(old, new) == compare(load_api(base), alone)
    assert check(base, revision) == check(load_api(base), alone)


@pytest.mark.parametrize("name", CHANGED)
def test_a_change_outside_a_path_item_reaches_its_operations(save, name):
    base, revision = save("old.json", CHANGED[name][0]), save("new.json", CHANGED[name][1])
    assert_reuse_changes_nothing(base, revision)
    assert check(base, revision).changes


@pytest.mark.parametrize("name", ORPHANED)
def test_a_shared_part_outlives_its_first_user(save, name):
    base, revision = (
        save(
            f"{len(routes)}.json", with_response(ORPHANED[name], routes=routes, **{"x-id": STRING})
        )
        for routes in (("/first", "/second"), ("/second",))
    )
    assert_reuse_changes_nothing(base, revision)


def test_a_change_to_another_file_reaches_the_operations(save):
    main = json.dumps(api({"parameters": [{"$ref": "id.json"}]}))
    save("old/id.json", parameter("id", STRING))
    save("new/id.json", parameter("id", INTEGER))
    base, revision = save("old/api.json", main), save("new/api.json", main)
    assert_reuse_changes_nothing(base, revision)
    assert check(base, revision).breaks


def test_only_what_relies_on_a_change_is_read_again(save):
    def version(schema):
        paths = {
            f"/{name}": {"post": {"parameters": [link("parameters", name)], **gives(ref("Id"))}}
            for name in ("kept", "edited")
        }
        shared = {"kept": parameter("id"), "edited": parameter("id", schema)}
        return document(paths=paths, components={"parameters": shared, "schemas": {"Id": schema}})

    loader = Loader()
    old, new = (loader.load(save("api.json", version(s))).operations for s in (STRING, INTEGER))
    assert old["POST /kept"] is new["POST /kept"]
    assert old["POST /edited"] != new["POST /edited"]


def test_a_schema_that_json_and_xml_share_is_judged_as_both():
    base, revision = (
        swagger({"responses": {"200": {"schema": schema}}}, produces=["text/json", "text/xml"])
        for schema in (STRING, INTEGER | {"xml": {"name": "id"}})
    )
    assert set(found(base, revision)) == {("type-changed", "breaking"), ("undecidable", "depends")}

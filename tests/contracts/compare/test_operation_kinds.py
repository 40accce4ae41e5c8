"""Changes to endpoints, parameters, bodies, headers and security."""

import pytest

from api_contract_validator.contracts.check import check

from ..builders import (
    FORM,
    INTEGER,
    KEY,
    NUMBER,
    READ,
    STRING,
    WRITE,
    array,
    as_callback,
    as_webhook,
    body,
    document,
    found,
    gives,
    gives_headers,
    obj,
    parameter,
    secured,
    sent,
    statuses,
    takes,
)

B, D, S = "breaking", "depends", "safe"
OK = {"description": "OK"}
ORDER = obj({"id": INTEGER})
BOTH = {"content": body(ORDER)["content"] | body(ORDER, "application/xml")["content"]}
HEADER, NEEDED = {"schema": STRING}, {"schema": STRING, "required": True}
TAGS = array(STRING)


def form(media_type=FORM, **encoding):
    fields = {"schema": obj({"tags": TAGS}), "encoding": {"tags": encoding}}
    return {"requestBody": {"content": {media_type: fields}}}


def upload(content_type):
    return form("multipart/form-data", contentType=content_type)


# The kind, both operations, and the verdict for an endpoint and for a webhook or callback.
CHANGES = [
    ("deprecated", {}, {"deprecated": True}, S, S),
    ("success-status-removed", statuses("200", "202"), statuses("200"), B, B),
    ("success-status-changed", statuses("200"), statuses("201"), B, B),
    ("error-status-added", statuses("200"), statuses("200", "404"), S, S),
    ("error-status-removed", statuses("200", "404"), statuses("200"), S, S),
    ("status-widened", statuses("200"), statuses("2XX"), D, S),
    ("required-parameter-added", {}, sent("q", required=True), B, S),
    ("required-parameter-added", {}, sent("q", STRING | {"default": "a"}, required=True), B, S),
    ("optional-parameter-added", {}, sent("q"), S, S),
    ("parameter-became-required", sent("q"), sent("q", required=True), B, S),
    ("parameter-became-optional", sent("q", required=True), sent("q"), S, B),
    ("optional-parameter-removed", sent("q"), {}, D, D),
    ("required-parameter-removed", sent("q", required=True), {}, D, B),
    ("optional-parameter-renamed", sent("page_size"), sent("pageSize"), D, D),
    ("parameter-moved", sent("q"), sent("q", place="header"), B, B),
    ("type-widened", sent("q", INTEGER), sent("q", NUMBER), S, B),
    ("type-widened", sent("q", INTEGER), sent("q", STRING), S, B),
    ("type-widened", sent("q", array(INTEGER)), sent("q", TAGS), S, B),
    ("type-widened", takes(ORDER, FORM), takes(obj({"id": STRING}), FORM), S, B),
    ("type-changed", takes(ORDER), takes(obj({"id": STRING})), B, B),
    ("type-narrowed", sent("q", STRING), sent("q", INTEGER), B, S),
    ("serialisation-changed", sent("q", TAGS), sent("q", TAGS, explode=False), B, B),
    ("serialisation-changed", sent("q", ORDER), sent("q", ORDER, style="deepObject"), B, B),
    ("serialisation-changed", takes(obj({"tags": TAGS}), FORM), form(explode=False), B, B),
    ("media-type-removed", upload("image/png, image/gif"), upload("image/png"), B, B),
    ("media-type-added", upload("image/png"), upload("image/*"), S, S),
    ("allowance-removed", sent("q", allowEmptyValue=True), sent("q"), B, S),
    ("body-became-required", takes(ORDER), takes(ORDER, required=True), B, S),
    ("body-became-optional", takes(ORDER, required=True), takes(ORDER), S, B),
    ("body-added", {}, takes(ORDER), S, S),
    ("required-body-added", {}, takes(ORDER, required=True), B, S),
    ("body-removed", gives(ORDER), statuses("200"), B, B),
    ("body-added", statuses("200"), gives(ORDER), S, S),
    ("media-type-removed", {"requestBody": BOTH}, takes(ORDER), B, B),
    ("media-type-added", takes(ORDER), {"requestBody": BOTH}, S, S),
    ("media-type-removed", {"responses": {"200": BOTH}}, gives(ORDER), B, B),
    ("media-type-added", gives(ORDER), {"responses": {"200": BOTH}}, S, S),
    ("media-type-widened", takes(ORDER), takes(ORDER, "*/*"), S, D),
    ("required-header-removed", gives_headers(A=NEEDED), statuses("200"), B, D),
    ("optional-header-removed", gives_headers(A=HEADER), statuses("200"), D, D),
    ("header-became-optional", gives_headers(A=NEEDED), gives_headers(A=HEADER), B, S),
    ("required-header-added", statuses("200"), gives_headers(A=NEEDED), S, B),
]

RESPELLINGS = [
    (sent("q", TAGS), sent("q", TAGS, style="form", explode=True)),
    (sent("q"), sent("q", explode=False, required=False)),
    (sent("q", example="a"), sent("q", example="b")),
    (sent("X-Trace", place="header"), sent("x-trace", place="header")),
    (gives_headers(ETag=NEEDED), gives_headers(etag=NEEDED)),
    ({"parameters": [*map(parameter, "ab")]}, {"parameters": [*map(parameter, "ba")]}),
    (gives(ORDER), gives(ORDER, "Application/JSON; charset=UTF-8")),
    (statuses("200"), statuses(200)),
    (takes(obj({"tags": TAGS}), FORM), form(style="form", explode=True)),
    (sent("q", required=True, explode=False), sent("q", required="yes", explode="false")),
    ({"operationId": "a", "tags": ["a"]}, {"operationId": "b", "summary": "B"}),
]


@pytest.mark.parametrize(("kind", "old", "new", "inbound", "outbound"), CHANGES)
def test_webhooks_and_callbacks_reverse_the_direction(kind, old, new, inbound, outbound):
    assert found(document(old), document(new)) == [(kind, inbound)]
    assert found(as_webhook(old), as_webhook(new)) == [(kind, outbound)]
    assert found(as_callback(old), as_callback(new)) == [(kind, outbound)]


@pytest.mark.parametrize(("old", "new"), RESPELLINGS)
def test_another_spelling_is_no_change(old, new):
    assert found(document(old), document(new)) == []


@pytest.mark.parametrize("route", ["PUT /orders", "POST /purchases"])
def test_a_moved_operation_is_a_removed_one(route):
    expected = [("operation-removed", B), ("operation-added", S)]
    assert found(document(), document(route=route)) == expected


def test_a_removed_webhook_or_callback_breaks_its_subscribers():
    for base in (as_webhook({}), as_callback({})):
        assert found(base, document()) == [("operation-removed", B)]


def test_an_error_that_moves_under_default_keeps_its_promises():
    base, revision = (
        document({"responses": {"200": OK, status: body(schema)}})
        for status, schema in (("404", ORDER), ("default", obj()))
    )
    assert found(base, revision) == [("required-property-removed", B), ("error-status-removed", S)]


def by_id(name, schema=STRING):
    return document(sent(name, schema, "path", required=True), f"GET /orders/{{{name}}}")


def test_a_template_variable_is_known_by_its_position():
    assert found(by_id("id"), by_id("order")) == []
    assert found(by_id("id"), by_id("order", INTEGER)) == [("type-narrowed", B)]


def test_a_parameter_may_move_to_its_path():
    moved = document()
    moved["paths"]["/orders"] |= sent("q")
    assert found(document(sent("q")), moved) == []


def test_a_prefix_may_move_between_the_server_and_the_paths():
    base = document(sent("q"), servers=[{"url": "https://shop.example/v1"}])
    revision = document(sent("q", required=True), "POST /v1/orders")
    assert found(base, revision) == [("parameter-became-required", B)]
    assert found(revision, base) == [("parameter-became-optional", S)]
    assert check(base, revision).warnings == ()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (secured(), secured(KEY), [("authentication-required", B)]),
        (secured(), secured(KEY, {}), []),
        (secured(KEY), secured(), [("authentication-waived", S)]),
        (secured(KEY, READ), secured(KEY), [("security-alternative-removed", B)]),
        (secured(KEY), secured(KEY, READ), [("security-alternative-added", S)]),
        (secured(KEY), secured(READ), [("security-scheme-changed", B)]),
        (secured(KEY), secured(KEY, header="X-Token"), [("security-scheme-changed", B)]),
        (secured(KEY), secured(KEY | READ), [("security-alternative-removed", B)]),
        (secured(KEY), secured({"alias": []}), []),
        (secured(READ), secured(WRITE), [("security-scope-added", B)]),
        (secured(WRITE), secured(READ), [("security-scope-removed", S)]),
        (document(), document(security=[KEY]), [("authentication-required", B)]),
        (secured(), secured() | {"security": [KEY]}, []),
    ],
)
def test_security(old, new, expected):
    assert found(old, new) == expected


def test_swagger_and_openapi_can_say_the_same():
    form = [
        {"name": "note", "in": "formData", "type": "string", "required": True},
        {"name": "tags", "in": "query", "type": "array", "items": STRING},
    ]
    responses = {200: OK | {"schema": ORDER | {"x-nullable": True}}}
    swagger = {
        "swagger": "2.0",
        "basePath": "/v1",
        "paths": {"/orders": {"post": {"parameters": form, "responses": responses}}},
    }
    operation = (
        sent("tags", TAGS, explode=False)
        | takes(obj({"note": STRING}), "application/x-www-form-urlencoded", required=True)
        | gives(ORDER | {"type": ["object", "null"]})
    )
    report = check(swagger, document(operation, servers=[{"url": "/v1"}]))
    assert report.changes == report.warnings == ()

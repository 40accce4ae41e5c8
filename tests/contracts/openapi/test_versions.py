"""What each version of OpenAPI adds, spells in its own way, or says is ignored."""

import pytest

from api_contract_validator.contracts.check import check

from ..builders import (
    FORM,
    INTEGER,
    STRING,
    array,
    document,
    enum,
    found,
    gives,
    gives_headers,
    obj,
    parameter,
    ref,
    secured,
    sent,
    statuses,
    takes,
)

B, D, S = "breaking", "depends", "safe"
V30, V31, V32 = ({"openapi": version} for version in ("3.0.3", "3.1.1", "3.2.0"))
BINARY = STRING | {"format": "binary"}
MULTIPART = "multipart/form-data"


def media(media_type, side="request", **fields):
    content = {"content": {media_type: fields}}
    return {"requestBody": content} if side == "request" else {"responses": {"200": content}}


@pytest.mark.parametrize("name", ["Accept", "content-type", "AUTHORIZATION"])
def test_three_request_headers_are_ignored_in_openapi_3_alone(name):
    needed = sent(name, place="header", required=True)
    report = check(document(), document(needed))
    assert report.changes == ()
    assert f"ignores a request header named {name.title()}" in report.warnings[0]
    swagger = ({"swagger": "2.0", "paths": {"/a": {"get": op}}} for op in ({}, needed))
    assert found(*swagger) == [("required-parameter-added", B)]
    assert found(document(), document(sent(name, required=True))) != []


def test_a_content_type_among_response_headers_is_ignored():
    headers = gives_headers(**{"Content-Type": {"required": True}, "Accept": {"required": True}})
    (change,) = check(document(headers), document(statuses("200"))).changes
    assert change.field == ("Accept",)


@pytest.mark.parametrize("sibling", [{"maxLength": 3}, {"type": "integer"}, {"enum": ["a"]}])
def test_what_stands_beside_a_reference_counts_from_3_1(sibling):
    def using(extra, top):
        return document(takes(ref("Name") | extra), schemas={"Name": STRING}, **top)

    report = check(using({}, V30), using(sibling, V30))
    assert report.changes == ()
    assert "has no effect beside $ref" in report.warnings[0]
    assert check(using({}, V31), using(sibling, V31)).breaks
    assert check(using(sibling, V30), using(sibling, V31)).breaks
    draft_7 = "http://json-schema.org/draft-07/schema#"
    assert found(using({}, V31), using(sibling, V31 | {"jsonSchemaDialect": draft_7})) == []
    assert found(using({}, V31), using(sibling | {"$schema": draft_7}, V31)) == []


NULLABLE = [
    (STRING, STRING | {"nullable": True}, {"type": ["string", "null"]}),
    (enum("a"), enum("a") | {"nullable": True}, {"enum": ["a", None]}),
    (obj(), {"allOf": [obj()], "nullable": True}, {"anyOf": [obj(), {"type": "null"}]}),
]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (takes(BINARY, "image/png"), media("image/png")),
        (gives(BINARY, "text/csv"), gives(STRING | {"contentMediaType": "text/csv"}, "text/csv")),
        (gives(BINARY, "image/png"), gives({"contentMediaType": "image/png"}, "image/png")),
        (takes(STRING | {"format": "byte"}), takes(STRING | {"contentEncoding": "base64"})),
        (
            takes(obj({"files": array(BINARY)}), MULTIPART),
            takes(
                obj({"files": array({"contentMediaType": "application/octet-stream"})}), MULTIPART
            ),
        ),
        (
            media(
                MULTIPART, schema=obj({"f": BINARY}), encoding={"f": {"contentType": "image/png"}}
            ),
            takes(obj({"f": {"contentMediaType": "image/png"}}), MULTIPART),
        ),
    ],
)
def test_bytes_are_the_same_in_the_words_of_3_0_and_3_1(old, new):
    pair = document(old, **V30), document(new, **V31)
    assert found(*pair) == found(*reversed(pair)) == []


def test_other_content_is_still_a_change():
    for old, new in (
        (BINARY, STRING | {"contentEncoding": "base64"}),
        ({"contentMediaType": "image/png"}, {"contentMediaType": "image/gif"}),
    ):
        for operation in (lambda s: takes(s, "*/*"), lambda s: takes(obj({"f": s}), MULTIPART)):
            assert found(document(operation(old)), document(operation(new)))[0][1] != S


def test_keywords_outside_their_places_have_no_effect():
    tags = obj({"tags": array(STRING)})
    for old, new in (
        (
            sent("X", place="header", allowEmptyValue=True, allowReserved=True),
            sent("X", place="header"),
        ),
        (
            takes(tags, MULTIPART),
            media(MULTIPART, schema=tags, encoding={"tags": {"explode": False}}),
        ),
        (
            takes(tags),
            media("application/json", schema=tags, encoding={"tags": {"explode": False}}),
        ),
        (
            takes(tags, FORM),
            media(FORM, schema=tags, encoding={"tags": {"headers": {"A": {"required": True}}}}),
        ),
    ):
        assert found(document(old, **V30), document(new, **V30)) == []
    styled = media(MULTIPART, schema=tags, encoding={"tags": {"explode": False}})
    assert check(document(takes(tags, MULTIPART)), document(styled)).breaks


def test_further_methods_are_operations():
    def api(schema):
        item = {"query": takes(schema), "additionalOperations": {"COPY": gives(schema)}}
        return document(paths={"/orders": item}, **V32)

    changes = check(api(obj({"id": STRING})), api(obj({"id": INTEGER}))).changes
    assert {(c.path, c.verdict) for c in changes} == {
        ("QUERY /orders.id", B),
        ("COPY /orders.id", B),
    }


def query_string(name, schema, media_type=FORM, **rest):
    content = {media_type: {"schema": schema, **rest}}
    declared = {"name": name, "in": "querystring", "required": True, "content": content}
    return document({"parameters": [declared]}, **V32)


def test_a_query_string_is_its_fields():
    form = obj({"q": STRING}, {"tags": array(STRING)})
    loose = document(
        {"parameters": [parameter("q", required=True), parameter("tags", array(STRING))]}
    )
    assert found(loose, query_string("a", form)) == found(query_string("a", form), loose) == []
    assert found(query_string("a", form), query_string("b", form)) == []
    joined = query_string("a", form, encoding={"tags": {"explode": False}})
    for base in (loose, query_string("a", form)):
        assert found(base, joined) == [("serialisation-changed", B)]
    assert check(query_string("a", form), query_string("a", form, "application/json")).breaks
    assert check(query_string("a", form), query_string("a", obj({"q": INTEGER}))).breaks


@pytest.mark.parametrize("media_type", ["application/jsonl", "text/event-stream"])
def test_the_items_of_a_stream_are_compared(media_type):
    def stream(**fields):
        return document(media(media_type, "response", **fields), **V32)

    event = obj({"id": INTEGER})
    (change,) = check(stream(itemSchema=event), stream(itemSchema=obj({"id": STRING}))).changes
    assert (change.path, change.verdict) == ("POST /orders[].id", B)
    assert found(stream(schema=array(event)), stream(itemSchema=event)) == []
    assert found(stream(schema=event), stream(itemSchema=event)) == []


def test_a_media_type_or_a_security_scheme_may_be_a_reference():
    def api(schema):
        shared = document(media("application/json", **{"$ref": "#/components/mediaTypes/A"}), **V32)
        return shared | {"components": {"mediaTypes": {"A": {"schema": schema}}}}

    assert found(api(STRING), api(INTEGER)) == [("type-changed", B)]
    by_uri = {"#/components/securitySchemes/key": []}
    assert found(secured({"key": []}), secured(by_uri) | V32) == []
    assert check(secured(by_uri) | V32, secured(by_uri, header="X-Other") | V32).breaks


@pytest.mark.parametrize("side", ["request", "response"])
def test_parts_may_be_known_by_their_position(side):
    def api(first, rest):
        encodings = {
            "prefixEncoding": [{"contentType": first}],
            "itemEncoding": {"contentType": rest},
        }
        return document(media("multipart/mixed", side, schema=array({}), **encodings), **V32)

    base = api("text/html", "image/png")
    assert found(base, api("text/csv", "image/png")) == [("media-type-removed", B)]
    assert found(base, api("text/html", "image/gif")) == [("media-type-removed", B)]


def test_one_harmless_keyword_is_one_warning():
    listed = [
        parameter(name, {"type": name, "uniqueItems": True}) for name in ("string", "integer")
    ]
    (warning,) = check(*[document({"parameters": listed})] * 2).warnings
    assert warning.endswith(
        "0/schema/uniqueItems: has no effect on type string (and in 1 more place)"
    )


def test_an_operation_under_an_unknown_key_is_never_safely_changed():
    base, revision = (document(paths={"/a": {"copy": gives(s)}}) for s in (STRING, INTEGER))
    assert check(base, base).warnings == (
        "both: #/paths/~1a/copy: ignored, because it is no method",
    )
    assert found(base, revision)[0] == ("undecidable", D)
    assert "no operations" in check(*[document(paths={})] * 2).warnings[0]

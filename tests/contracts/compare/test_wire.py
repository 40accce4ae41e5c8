"""Declarations are compared by what they put on the wire."""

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
    sent,
    takes,
)

B, D, S = "breaking", "depends", "safe"
SKIP, TAKE = parameter("skip", INTEGER, required=True), parameter("take", INTEGER)
WINDOW = obj({"skip": INTEGER}, {"take": INTEGER})


def having(*parameters):
    return document({"parameters": list(parameters)})


def window(schema=WINDOW, name="window", required=True, **rest):
    return parameter(name, schema, required=required, **rest)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([SKIP, TAKE], [window()]),
        ([SKIP, TAKE], [window(name="skip")]),
        ([window()], [window(name="page")]),
        (
            [window(obj(additionalProperties=STRING))],
            [window(obj(additionalProperties=STRING), "b")],
        ),
        ([window()], [window(obj({"skip": INTEGER})), TAKE]),
        (
            [parameter("window[skip]", INTEGER, required=True), parameter("window[take]", INTEGER)],
            [window(style="deepObject")],
        ),
    ],
)
def test_an_exploded_object_is_its_members(old, new):
    assert found(having(*old), having(*new)) == found(having(*new), having(*old)) == []


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (window(obj({"skip": INTEGER, "take": INTEGER})), ("parameter-became-required", B)),
        (
            window(obj({"skip": INTEGER | {"minimum": 1}}, {"take": INTEGER})),
            ("minimum-tightened", B),
        ),
        (window(obj({"skip": INTEGER})), ("optional-parameter-removed", D)),
        (window(WINDOW | {"maxProperties": 1}), ("undecidable", D)),
        (window(required=False), ("undecidable", D)),
        (window(explode=False), ("required-parameter-added", B)),
        (window(style="deepObject"), ("required-parameter-added", B)),
    ],
)
def test_a_change_among_the_members_still_shows(new, expected):
    assert found(having(SKIP, TAKE), having(new))[0] == expected


def or_null(schema):
    return {"anyOf": [schema, {"type": "null"}]}


@pytest.mark.parametrize(
    ("one", "many", "verdict"),
    [
        (STRING, or_null(array(STRING)), S),
        (or_null(STRING), or_null(array(STRING)), S),
        ({"type": ["integer", "null"]}, array(INTEGER) | {"type": ["array", "null"]}, S),
        (enum("a", "b") | {"default": "a"}, array(enum("a", "b"), default=["a"]), S),
        (or_null(STRING) | {"default": "a"}, or_null(array(STRING)) | {"default": ["a"]}, S),
        (STRING | {"default": "a"}, array(STRING, default=["b"]), D),
        (STRING | {"default": "a"}, array(STRING, default=["a", "b"]), D),
        (STRING | {"default": "a"}, array(STRING), D),
        (STRING, array(enum("a")), B),
        (STRING, array(STRING, minItems=2), B),
    ],
)
def test_one_value_is_a_list_of_one_for_the_receiver(one, many, verdict):
    for place in (lambda s: sent("q", s), lambda s: takes(obj(None, {"q": s}), FORM)):
        assert found(document(place(one)), document(place(many)))[0][1] == verdict
        assert check(document(place(many)), document(place(one))).breaks


def test_a_response_header_may_become_one_value_but_not_a_list():
    one, many = (document(gives_headers(A={"schema": s})) for s in (STRING, array(STRING)))
    assert (found(many, one), found(one, many)) == ([("type-narrowed", S)], [("type-changed", B)])


def upload(**headers):
    part = {"schema": obj({"file": STRING}), "encoding": {"file": {"headers": headers}}}
    return document({"requestBody": {"content": {"multipart/form-data": part}}})


def test_the_headers_of_a_part_are_compared():
    optional, needed = {"schema": STRING}, {"schema": STRING, "required": True}
    assert found(upload(), upload(A=optional)) == [("optional-header-added", S)]
    assert found(upload(), upload(A=needed)) == [("required-header-added", B)]
    assert found(upload(A=optional), upload(a=needed)) == [("header-became-required", B)]
    assert found(upload(A=optional), upload(A={"schema": INTEGER})) == [("type-narrowed", B)]
    assert found(upload(), upload(**{"Content-Type": needed})) == []


@pytest.mark.parametrize(
    ("old", "new", "in_request", "in_response"),
    [
        ("text/csv; charset=utf-8", "text/csv; charset=latin1", [B], [D]),
        ("text/csv; charset=utf-16", "text/csv; charset=utf-8", [B], [D]),
        ("application/json", "application/json; charset=utf-16", [B], [D]),
        ('text/csv; Charset="UTF-16"', "text/csv;charset = utf-16", [], []),
        ("text/csv; charset=utf8", "text/csv", [], []),
        ("text/csv", "text/csv; charset=us-ascii", [B], [S]),
        ("application/hal+json", "application/*+json", [S], [D]),
    ],
)
def test_media_types_and_their_character_sets(old, new, in_request, in_response):
    for place, verdicts in ((takes, in_request), (gives, in_response)):
        changes = found(document(place(STRING, old)), document(place(STRING, new)))
        assert [verdict for _, verdict in changes] == verdicts


def test_the_layout_of_xml_counts_only_in_xml():
    def api(media_type, name="Order", **xml):
        schemas = {name: obj({"id": INTEGER | {"xml": xml}})}
        return document(gives(ref(name), media_type), schemas=schemas)

    xml = "application/xml"
    for revision in (api(xml, attribute=True), api(xml, namespace="urn:a"), api(xml, "Sale")):
        assert found(api(xml), revision) == [("undecidable", D)]
    assert found(api(xml, attribute=True), api(xml, nodeType="attribute")) == []
    assert found(api("application/json"), api("application/json", "Sale", attribute=True)) == []


def served(*urls, **variables):
    return document(servers=[{"url": url, "variables": variables} for url in urls])


def by_operation(url):
    return document({"servers": [{"url": url}]}, servers=[{"url": "/v1"}])


@pytest.mark.parametrize(
    ("old", "new", "verdicts"),
    [
        (served("/v1"), served("/v2"), [B]),
        (served("v1"), served("v2"), [B]),
        (served("https://a.example"), served("https://a.example/v1"), [B]),
        (served("https://a.example/v1"), served("https://a.example"), [B]),
        (served("/v1", "/v2"), served("/v2"), [B]),
        (served("/{v}", v={"default": "v1"}), served("/{v}", v={"default": "v2"}), [B]),
        (served("/v1"), by_operation("/v2"), [B]),
        (*({"swagger": "2.0", "basePath": p, "paths": {"/a": {"get": {}}}} for p in "xy"), [B]),
        (document(), served("/v1"), [D]),
        (served("//a.example/v1", "//mock.example/x"), served("//a.example/v1"), [D]),
        (served("/v1"), served("/{v}", v={"default": "v2", "enum": ["v1", "v2"]}), []),
        (served("/v1"), served("/v2", "./v1/"), []),
        (served("/v1"), by_operation("/v1"), []),
        (served("a.example/v1"), served("https://b.example:8443/v1"), []),
    ],
)
def test_base_paths(old, new, verdicts):
    assert [verdict for _, verdict in found(old, new)] == verdicts


def test_a_host_that_goes_is_warned_of():
    (warning,) = check(served("https://a.example"), served("https://b.example")).warnings
    assert warning.endswith("no longer names a.example")


def twins(**types):
    def item(name, schema):
        return {"get": sent(name, schema, "path", required=True) | gives(obj({"id": schema}))}

    return document(paths={f"/orders/{{{name}}}": item(name, s) for name, s in types.items()})


def test_twin_routes_are_told_apart_by_their_variables_types():
    base = twins(a=INTEGER, b=STRING)
    assert found(base, twins(z=INTEGER, b=STRING)) == found(base, twins(b=INTEGER, a=STRING)) == []
    assert found(twins(b=STRING), base) == [("operation-added", S)]
    (change,) = check(base, twins(b=STRING)).changes
    assert (change.path, change.kind) == ("GET /orders/{a}", "operation-removed")

"""Each Pact matcher, against a change that it survives and one that it does not."""

import pytest

from api_contract_validator.contracts.check import check, verify

from ...builders import (
    BOOLEAN,
    INTEGER,
    NUMBER,
    STRING,
    array,
    document,
    enum,
    gives,
    gives_headers,
    obj,
    ref,
    sent,
    statuses,
    takes,
)

NULLABLE = {"type": ["string", "null"]}
TYPE = {"match": "type"}


def rule(*matchers, combine="AND"):
    named = [{"match": matcher} if isinstance(matcher, str) else matcher for matcher in matchers]
    return {"combine": combine, "matchers": named}


def regex(expression):
    return {"match": "regex", "regex": expression}


def text(**keywords):
    return STRING | keywords


def values(schema, **keywords):
    return {"type": "object", "additionalProperties": schema, **keywords}


def contains(*rules):
    variants = [{"index": index, "rules": found} for index, found in enumerate(rules)]
    return rule({"match": "arrayContains", "variants": variants})


@pytest.fixture
def pact(save):
    def write(response=None, request=None, **rest):
        request = {"method": "POST", "path": "/orders", **(request or {})}
        interaction = {"request": request, "response": response or {"status": 204}, **rest}
        return save("shop.json", {"consumer": {"name": "Shop"}, "interactions": [interaction]})

    return write


def states(path, base, *revisions):
    """How the consumer stands with the base itself, and after each revision."""
    return [check(base, revision, path).consumers[0].state for revision in (base, *revisions)]


SURVIVES_THEN_BREAKS = ["works", "works", "broken"]
ACTION = obj({"name": enum("pay", "cancel")})

# The example and rules of the field `v`, and its schema: at first, changed harmlessly, and broken.
BODIES = {
    "no rule": (5, {}, INTEGER, NUMBER, INTEGER | {"minimum": 6}),
    "type": ("a", rule("type"), STRING, enum("b"), NULLABLE),
    "type of a number": (1, rule("type"), INTEGER, NUMBER, STRING),
    "integer": (1, rule("integer"), INTEGER, {"const": 7}, NUMBER),
    "integer as text": ("1", rule("integer"), text(pattern="^[0-9]+$"), enum("2"), STRING),
    "decimal": (1.5, rule("decimal"), NUMBER, NUMBER | {"minimum": 2}, INTEGER),
    "number": (1.5, rule("number"), NUMBER, INTEGER, BOOLEAN),
    "boolean": (True, rule("boolean"), BOOLEAN, {"const": False}, enum("yes")),
    "null": (None, rule("null"), NULLABLE, {"type": ["integer", "null"]}, STRING),
    "regex": ("ab", rule(regex("[a-z]+")), STRING, enum("x"), text(pattern="^[0-9]+$")),
    "regex and a length": ("abc", rule(regex("...")), STRING, text(maxLength=3), text(maxLength=2)),
    "regex in Ruby": ("a", rule(regex(r"\A(a|b)\z")), enum("a"), enum("b"), enum("a", "ab")),
    "regex that searches": ("a-1", rule(regex("^a")), enum("a-1"), enum("a-2"), enum("b")),
    "regex of a number": (12, rule(regex(r"\d+")), INTEGER, {"enum": [3]}, NUMBER),
    "regex with lookahead": ("ab", rule(regex("(?=a).*")), STRING, enum("ax"), text(pattern="^b")),
    "include": ("a.b", rule({"match": "include", "value": "."}), STRING, enum("x."), enum("xy")),
    "semver": ("1.0.0", rule("semver"), STRING, enum("2.1.0-rc.1"), enum("2.1")),
    "date": (
        *("31/01/2030", rule({"match": "date", "format": "dd/MM/yyyy"})),
        *(STRING, enum("01/02/2031"), text(format="date")),
    ),
    "time": (
        *("10:30", rule({"match": "time", "time": "HH:mm[:ss]"})),
        *(enum("10:30"), enum("11:00:05"), enum("10:30", "noon")),
    ),
    "timestamp": (
        "2030-01-31T10:30:00.000Z",
        rule({"match": "timestamp", "format": "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"}),
        *(text(format="date-time"), enum("2031-01-01T00:00:00.000+01:00"), STRING),
    ),
    "datetime without a format": (
        *("2030-01-31T10:30:00Z", rule("datetime")),
        *(STRING, text(format="date-time"), text(format="date")),
    ),
    "contentType": (
        *("aGk=", rule({"match": "contentType", "value": "image/png"}), STRING),
        *(text(contentMediaType="image/*"), text(contentMediaType="image/gif")),
    ),
    "notEmpty text": ("a", rule("notEmpty"), text(minLength=2), text(minLength=1), STRING),
    "notEmpty array": (
        *([1], rule("notEmpty"), array(INTEGER, minItems=1)),
        *(array(INTEGER, minItems=2), array(INTEGER)),
    ),
    "notEmpty object": (
        *({"a": 1}, rule("notEmpty", "values"), values(INTEGER)),
        *(values(INTEGER, maxProperties=1), values(INTEGER, maxProperties=0)),
    ),
    "OR": (
        *("a", rule(regex("a|b"), "null", combine="OR")),
        *(enum("a"), {"enum": ["b", None]}, enum("a", "c")),
    ),
    "OR of two expressions": (
        *("a", rule(regex("a"), regex("b"), combine="OR")),
        *(enum("a"), enum("a", "b"), enum("a", "c")),
    ),
    "AND": ("ab", rule(regex("a.*"), regex(".*b")), enum("ab"), enum("axb"), enum("ab", "ax")),
    "min": (
        *([1, 1], rule(TYPE | {"min": 2}), array(INTEGER)),
        *(array(INTEGER, maxItems=2), array(INTEGER, maxItems=1)),
    ),
    "min that was promised": (
        *([1], rule({"min": 1}), array(INTEGER, minItems=2)),
        *(array(INTEGER, minItems=1), array(INTEGER)),
    ),
    "max": (
        *([1], rule(TYPE | {"max": 3}), array(INTEGER, maxItems=2)),
        *(array(INTEGER, maxItems=3), array(INTEGER, maxItems=4)),
    ),
    "max out of reach": (
        *([1], rule(TYPE | {"max": 3}), array(INTEGER)),
        *(array(INTEGER, minItems=3), array(INTEGER, minItems=4)),
    ),
    "an array without a rule keeps its length": (
        *([1, 2], {}, array(INTEGER)),
        *(array(INTEGER, maxItems=2), array(INTEGER, minItems=3)),
    ),
    "a tuple": (
        [1, "a"],
        {},
        *(array(False, prefixItems=[INTEGER, last]) for last in (STRING, enum("a"), INTEGER)),
    ),
    "min does not cascade": (
        *([[1], [1]], rule(TYPE | {"min": 2}), array(array(INTEGER))),
        *(array(array(INTEGER, maxItems=1)), array(array(STRING))),
    ),
    "equality ends a cascade": (
        {"a": "x", "b": "y"},
        {"": rule("type"), ".b": rule("equality")},
        *(obj({"a": enum(a), "b": enum(b)}) for a, b in ("xy", "zy", "xz")),
    ),
    "a name outweighs a star": (
        {"a": "x", "b": "y"},
        {".*": rule("type"), "['b']": rule(regex("y"))},
        *(obj({"a": enum(a), "b": enum(b)}) for a, b in ("xy", "zy", "xz")),
    ),
    "an index outweighs a star": (
        ["x", "y"],
        {"[*]": rule("type"), "[1]": rule("equality")},
        *(array(enum(*listed)) for listed in ("xy", "yz", "xz")),
    ),
    "values": (
        *({"eu": 1}, {"": rule("values"), ".*": rule("integer")}),
        *(obj({"eu": INTEGER}), values(INTEGER), values(NUMBER)),
    ),
    "values, and a key that is added": (
        *({"eu": 1}, rule("values"), obj({"eu": INTEGER})),
        *(obj({"us": INTEGER}), obj({"eu": INTEGER, "note": STRING})),
    ),
    "eachValue of a map": (
        *({"eu": "a"}, rule({"match": "eachValue", "rules": [regex("a|b")]})),
        *(obj({"eu": enum("a")}), values(enum("b")), values(enum("a", "c"))),
    ),
    "eachValue of an array": (
        *(["a"], rule({"match": "eachValue", "rules": [regex("a|b")]})),
        *(array(enum("a")), array(enum("b"), minItems=2), array(enum("a", "c"))),
    ),
    "eachKey": (
        *({"eu": 1}, rule({"match": "eachKey", "rules": [regex("[a-z]+")]}), obj({"eu": INTEGER})),
        values(INTEGER, propertyNames={"pattern": "^[a-z]{2}$"}),
        values(INTEGER, propertyNames={"pattern": "^[A-Z]{2}$"}),
    ),
    "eachKey, and a key that is added": (
        *({"eu": 1}, rule({"match": "eachKey", "rules": [regex("[a-z]+")]}), obj({"eu": INTEGER})),
        *(obj({"us": INTEGER}), obj({"eu": INTEGER, "US": INTEGER})),
    ),
    "arrayContains": (
        *([{"name": "pay"}], contains({}), array(ACTION)),
        *(array({"anyOf": [ACTION, STRING]}), array(obj({"name": enum("cancel")}))),
    ),
    "arrayContains with rules": (
        *([{"name": "x"}, {"name": "pay"}], contains({"$.name": rule("type")}, {}), array(ACTION)),
        *(array(obj({"name": enum("pay", "ship")})), array(obj({"title": STRING}))),
    ),
    "the branch that a fixed tag selects": (
        {"kind": "a", "n": 1},
        {},
        *(
            {"oneOf": [obj({"kind": enum("a")} | a), obj({"kind": enum("b")} | b)]}
            for a, b in (
                ({"n": INTEGER},) * 2,
                ({"n": INTEGER}, {"n": STRING}),
                ({}, {"n": INTEGER}),
            )
        ),
    ),
}


@pytest.mark.parametrize("case", BODIES)
def test_a_matcher_of_the_body(pact, case):
    example, rules, *schemas = BODIES[case]
    rules = {"": rules} if "matchers" in rules else rules
    body = {f"$.v{path}": found for path, found in rules.items()}
    path = pact({"body": {"v": example}, "matchingRules": {"body": body}})
    documents = [document(gives(obj({"v": schema}))) for schema in schemas]
    assert states(path, *documents) == SURVIVES_THEN_BREAKS
    assert verify(documents[2], path).consumers[0].state != "works" or case in UNSTATED


# After these breaks the document only fails to promise something, which a provider state can.
UNSTATED = {
    "integer as text",
    "regex of a number",
    "timestamp",
    "notEmpty text",
    "notEmpty array",
    "min that was promised",
}


@pytest.mark.parametrize("key", ["header", "$.headers.X-Left", "$.header['x-left']"])
@pytest.mark.parametrize(
    ("example", "matcher", "schemas"),
    [
        ("high", regex("high|low"), (STRING, enum("low"), enum("HW"))),
        ("high", regex("high|low"), (enum("high"), enum("low"), enum("high", "slack"))),
        ("50", regex(r"\d+"), (INTEGER, text(pattern="^[0-9]$"), STRING)),
        ("50", {"match": "integer"}, (INTEGER, {"enum": [1, 2]}, BOOLEAN)),
        ("50", {"match": "equality"}, (INTEGER, STRING, INTEGER | {"maximum": 10})),
        ("a, b", regex("[ab]"), (array(enum("a")), array(enum("b")), array(enum("a", "c")))),
    ],
)
def test_a_matcher_of_a_header(pact, key, example, matcher, schemas):
    rules = {key: {"X-LEFT": rule(matcher)} if key == "header" else matcher}
    path = pact({"headers": {"X-Left": example}, "matchingRules": rules})
    documents = [document(gives_headers(**{"x-left": {"schema": s}})) for s in schemas]
    assert states(path, *documents) == SURVIVES_THEN_BREAKS


@pytest.mark.parametrize(
    ("example", "rules", "media_types"),
    [
        (
            "application/json;charset=utf-8",
            {"header": {"Content-Type": rule(regex("application/.*json; ?charset=utf-8"))}},
            ("application/json", "application/hal+json", "application/xml"),
        ),
        (
            "application/octet-stream",
            {"body": {"$": rule({"match": "contentType", "value": "image/png"})}},
            ("image/png", "image/*", "image/gif"),
        ),
    ],
)
def test_a_matcher_of_the_media_type(pact, example, rules, media_types):
    path = pact({"headers": {"Content-Type": example}, "body": {}, "matchingRules": rules})
    assert states(path, *(document(gives(obj(), m)) for m in media_types)) == SURVIVES_THEN_BREAKS


@pytest.mark.parametrize("wrap", [lambda found: found, lambda found: {"$": found}])
@pytest.mark.parametrize(
    ("matcher", "codes"),
    [
        ({"match": "statusCode", "status": [200, 201]}, ("200", "201", "202")),
        ({"match": "statusCode", "status": [200, 201]}, ("201", "2XX", "204")),
        ({"match": "statusCode", "status": "success"}, ("200", "204", "303")),
        ({"match": "statusCode", "status": "nonError"}, ("200", "303", "410")),
        (regex("20[01]"), ("200", "201", "202")),
    ],
)
def test_a_matcher_of_the_status(pact, wrap, matcher, codes):
    path = pact({"status": 200, "matchingRules": {"status": wrap(rule(matcher))}})
    assert states(path, *(document(statuses(code)) for code in codes)) == SURVIVES_THEN_BREAKS


def field(schema):
    return document(takes(obj({"v": schema})))


def in_path(schema):
    return document(sent("id", schema, "path"), "POST /orders/{id}")


LISTS = (enum("a", "b", "c"), enum("a", "b"), enum("a"))
LIMITS = [INTEGER | {"maximum": limit} for limit in (100, 50, 49)]
UP_TO_50 = {"type": "RandomInt", "min": 1, "max": 50}
FROM_STATE = {"type": "ProviderState", "expression": "${id}"}
UUID = text(format="uuid")

REQUESTS = {
    "query": (
        {"query": {"q": ["a"]}, "matchingRules": {"query": {"q": rule(regex("a|b"))}}},
        [document(sent("q", schema)) for schema in LISTS],
    ),
    "query in version 2": (
        {"query": "q=a", "matchingRules": {"$.query.q[0]": {"regex": "a|b"}}},
        [document(sent("q", schema)) for schema in LISTS],
    ),
    "header": (
        {"headers": {"Q": "a"}, "matchingRules": {"header": {"Q": rule(regex("a|b|z"))}}},
        [document(sent("q", schema, "header")) for schema in LISTS],
    ),
    "path": (
        {"path": "/orders/a", "matchingRules": {"path": rule(regex("/orders/(a|b)"))}},
        [*map(in_path, LISTS)],
    ),
    "an open-ended rule leaves the example": (
        {"body": {"v": 50}, "matchingRules": {"body": {"$.v": rule("integer")}}},
        [*map(field, LIMITS)],
    ),
    "max": (
        {"body": {"v": [1]}, "matchingRules": {"body": {"$.v": rule(TYPE | {"max": 5})}}},
        [field(array(INTEGER, maxItems=most)) for most in (9, 5, 4)],
    ),
    "null or text": (
        {
            "body": {"v": "a"},
            "matchingRules": {"body": {"$.v": rule("type", "null", combine="OR")}},
        },
        [*map(field, ({}, NULLABLE, STRING))],
    ),
    "RandomInt": (
        {"body": {"v": 1}, "generators": {"body": {"$.v": UP_TO_50}}},
        [*map(field, LIMITS)],
    ),
    "RandomInt in a query": (
        {"query": {"q": ["1"]}, "generators": {"query": {"q": UP_TO_50}}},
        [document(sent("q", schema)) for schema in LIMITS],
    ),
    "RandomString": (
        {"body": {"v": "a"}, "generators": {"body": {"$.v": {"type": "RandomString", "size": 8}}}},
        [field(text(maxLength=most)) for most in (9, 8, 7)],
    ),
    "Uuid": (
        {"body": {"v": "a"}, "generators": {"body": {"$.v": {"type": "Uuid"}}}},
        [*map(field, (STRING, text(maxLength=36), text(maxLength=20)))],
    ),
    "ProviderState": (
        {"body": {"v": "a"}, "generators": {"body": {"$.v": FROM_STATE}}},
        [*map(field, (STRING, UUID, INTEGER))],
    ),
    "ProviderState in a query": (
        {"query": {"q": ["1"]}, "generators": {"query": {"q": FROM_STATE}}},
        [document(sent("q", INTEGER)), document(sent("q", UUID)), document()],
    ),
    "ProviderState in a path": (
        {"path": "/orders/1", "generators": {"path": FROM_STATE | {"expression": "/orders/${id}"}}},
        [in_path(INTEGER), in_path(UUID), document()],
    ),
}


@pytest.mark.parametrize("case", REQUESTS)
def test_a_matcher_or_generator_of_the_request(pact, case):
    request, documents = REQUESTS[case]
    path = pact(request=request)
    assert states(path, *documents) == SURVIVES_THEN_BREAKS
    (result,) = check(documents[0], documents[2], path).consumers
    assert (result.calls, len(result.reasons)) == (1, 1)


def fleet(place, barge, mapping=None):
    discriminator = {"propertyName": "kind"} | ({"mapping": mapping} if mapping else {})
    schemas = {"Vessel": obj({"kind": STRING}, discriminator=discriminator)}
    schemas |= {"Barge": {"allOf": [ref("Vessel"), barge]}} if barge else {}
    return document(place(obj({"fleet": array(ref("Vessel"))})), schemas=schemas)


@pytest.mark.parametrize(("tag", "mapping"), [("Barge", None), ("flat", {"flat": "Barge"})])
@pytest.mark.parametrize(
    ("place", "broken"),
    [
        (takes, obj({"tonnes": INTEGER, "flag": STRING})),
        (takes, obj({"tonnes": INTEGER | {"maximum": 3}})),
        (takes, obj(None, {"tons": INTEGER})),
        (takes, None),
        (gives, obj({"tonnes": STRING})),
        (gives, obj(None, {"tonnes": INTEGER})),
        (gives, None),
    ],
)
def test_a_body_is_held_to_the_subtype_that_it_names(pact, tag, mapping, place, broken):
    message = {"body": {"fleet": [{"kind": tag, "tonnes": 4}]}}
    path = pact(request=message) if place is takes else pact(message)
    barges = (obj({"tonnes": INTEGER}), obj({"tonnes": NUMBER}, {"flag": STRING}), broken)
    documents = (fleet(place, barge, mapping if barge else None) for barge in barges)
    assert states(path, *documents) == SURVIVES_THEN_BREAKS


@pytest.mark.parametrize(
    "parts",
    [
        *(
            {"response": {"body": {"v": "a"}, "matchingRules": {"body": {"$.v": rule(matcher)}}}}
            for matcher in (
                "palindrome",
                "regex",
                regex("(a"),
                {"match": "date", "format": "yyyy-bb"},
                {"match": "type", "min": "few"},
                {"match": "arrayContains"},
                {"match": "arrayContains", "variants": [{"index": 3}]},
                {"match": "eachValue", "rules": [{"match": "palindrome"}]},
                7,
            )
        ),
        {"response": {"matchingRules": {"status": rule({"match": "statusCode", "status": "ok"})}}},
        {"response": {"matchingRules": {"trailer": {"a": rule("type")}}}},
        {"response": {"headers": {"Content-Type": "application/xml"}, "body": "<v/>"}},
        {"response": {"status": 200}, "request": {"matchingRules": {"path": rule("odd")}}},
        {"response": {"status": 200}, "request": {"generators": {"path": {"type": "Odd"}}}},
    ],
)
def test_what_is_not_understood_is_never_said_to_work(pact, parts):
    api = document(gives(obj({"v": STRING}), "application/*"))
    assert verify(api, pact(**parts)).consumers[0].state == "unchecked"
    assert not check(api, api, pact(**parts)).breaks
    assert check(api, api, pact(**parts), fail_on="depends").breaks


def test_a_pending_interaction_is_told_and_does_not_fail(pact):
    base, revision = document(gives(obj(None, {"v": STRING}))), document(gives(obj({"w": STRING})))
    for pending, state in ((False, "broken"), (True, "pending")):
        path = pact({"body": {"v": "a"}}, description="an order", pending=pending)
        report = check(base, revision, path, fail_on="consumers")
        ((problem,),) = (result.problems for result in report.consumers)
        assert (problem.kind, report.breaks, bool(report.strategies)) == (state, *[not pending] * 2)
        assert problem.reason.startswith('"an order" (POST /orders): it reads v')
        assert verify(revision, path, strict=True).breaks != pending
    assert not verify(document(route="GET /other"), path).breaks

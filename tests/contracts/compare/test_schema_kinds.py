"""Every kind of change to a schema, in every place that a schema can stand."""

import pytest
from jsonschema import Draft202012Validator

from api_contract_validator.contracts.check import check
from api_contract_validator.contracts.compare import RULES

from ..builders import (
    BOOLEAN,
    INTEGER,
    NUMBER,
    STRING,
    array,
    as_callback,
    as_webhook,
    document,
    enum,
    found,
    gives,
    gives_headers,
    obj,
    parameter,
    ref,
    takes,
)

B, D, S = "breaking", "depends", "safe"
ID = {"id": INTEGER}
CAT = obj({"kind": {"const": "cat"}, "lives": INTEGER})
DOG = obj({"kind": {"const": "dog"}, "breed": STRING})
BIRD = obj({"kind": {"const": "bird"}, "span": NUMBER})
FORMATS = Draft202012Validator.FORMAT_CHECKER
CLOSED = {"additionalProperties": False}


def text(**keywords):
    return STRING | keywords


def whole(**keywords):
    return INTEGER | keywords


# The kind, both schemas, and the verdict in what consumers send and in what they receive.
CHANGES = [
    ("type-narrowed", NUMBER, INTEGER, B, S),
    ("type-changed", INTEGER, BOOLEAN, B, B),
    ("type-changed", obj(ID), array(STRING), B, B),
    ("type-narrowed", array(NUMBER), array(INTEGER), B, S),
    ("type-narrowed", obj(additionalProperties=NUMBER), obj(additionalProperties=INTEGER), B, S),
    ("type-narrowed", {"type": ["integer", "boolean"]}, INTEGER, B, S),
    ("null-refused", text(**{"x-nullable": True}), STRING, B, S),
    ("null-refused", {"anyOf": [obj(ID), {"type": "null"}]}, obj(ID), B, S),
    ("format-tightened", STRING, text(format="uuid"), B, S),
    ("format-tightened", whole(format="int64"), whole(format="int32"), B, S),
    ("format-changed", text(format="date"), text(format="date-time"), B, B),
    ("enum-value-removed", enum("a", "b"), enum("a"), B, S),
    ("enum-value-removed", enum("a", "b"), {"const": "a"}, B, S),
    ("enum-added", STRING, enum("a"), B, S),
    ("known-value-removed", *(text(**{"x-extensible-enum": [*v]}) for v in ("ab", "a")), D, S),
    ("minimum-tightened", whole(minimum=0), whole(minimum=1), B, S),
    ("minimum-tightened", whole(minimum=0), whole(minimum=0, exclusiveMinimum=True), B, S),
    ("maximum-tightened", NUMBER, NUMBER | {"exclusiveMaximum": 9.5}, B, S),
    ("multiple-of-tightened", whole(multipleOf=5), whole(multipleOf=10), B, S),
    ("multiple-of-changed", whole(multipleOf=2), whole(multipleOf=3), B, D),
    ("min-length-tightened", STRING, text(minLength=1), B, S),
    ("max-length-tightened", text(maxLength=500), text(maxLength=499), B, S),
    ("pattern-tightened", STRING, text(pattern="^[a-z]+$"), B, S),
    ("pattern-tightened", text(pattern="^[0-9a-f]+$"), text(pattern=r"^\d+$"), B, S),
    ("pattern-changed", text(pattern="^a"), text(pattern="^b"), B, D),
    ("min-items-tightened", array(STRING), array(STRING, minItems=1), B, S),
    ("max-items-tightened", array(STRING, maxItems=50), array(STRING, maxItems=20), B, S),
    ("unique-items-tightened", array(STRING), array(STRING, uniqueItems=True), B, S),
    ("contains-tightened", array(STRING), array(STRING, contains=enum("a")), B, S),
    ("min-properties-tightened", obj(None, ID), obj(None, ID, minProperties=1), B, S),
    ("max-properties-tightened", obj(ID), obj(ID, maxProperties=2), B, S),
    ("property-names-tightened", obj(), obj(propertyNames={"maxLength": 2}), B, S),
    ("pattern-properties-tightened", obj(), obj(patternProperties={"^x": INTEGER}), B, S),
    ("dependent-required-tightened", obj(), obj(dependentRequired={"a": ["b"]}), B, S),
    ("condition-tightened", STRING, text(**{"not": {"const": "a"}}), B, S),
    ("additional-properties-tightened", obj(ID), obj(ID, **CLOSED), B, S),
    ("required-property-added", obj(ID), obj(ID | {"note": STRING}), B, S),
    ("required-property-added", obj(ID), obj(ID | {"note": text(default="")}), B, S),
    ("required-property-added", obj(ID), {"allOf": [obj(ID), obj({"note": STRING})]}, B, S),
    ("optional-property-removed", obj(ID, {"note": STRING}), obj(ID), D, D),
    ("optional-property-forbidden", obj(ID, {"n": STRING}, **CLOSED), obj(ID, **CLOSED), B, D),
    ("required-property-forbidden", obj(ID | {"n": STRING}, **CLOSED), obj(ID, **CLOSED), B, B),
    ("property-became-required", obj(None, ID), obj(ID), B, S),
    ("required-property-renamed", obj(ID | {"mail": STRING}), obj(ID | {"email": STRING}), B, B),
    ("optional-property-renamed", obj(ID, {"mail": STRING}), obj(ID, {"email": STRING}), D, D),
    ("max-length-tightened", STRING, {"allOf": [STRING, {"maxLength": 3}]}, B, S),
    ("branch-removed", {"oneOf": [CAT, DOG, BIRD]}, {"oneOf": [CAT, DOG]}, B, S),
    ("branch-removed", {"anyOf": [CAT, DOG]}, CAT, B, S),
    ("default-changed", whole(default=10), whole(default=20), D, S),
    ("undecidable", text(contentEncoding="base16"), text(contentEncoding="base32"), D, D),
]

RESPELLINGS = [
    (whole(exclusiveMinimum=0), whole(minimum=1)),
    (NUMBER | {"minimum": 0, "exclusiveMinimum": True}, NUMBER | {"exclusiveMinimum": 0}),
    (text(**{"x-nullable": True}), {"type": ["string", "null"]}),
    (text(**{"x-nullable": True}), {"oneOf": [{"type": "null"}, STRING]}),
    ({"allOf": [obj(ID)], "x-nullable": True}, {"anyOf": [obj(ID), {"type": "null"}]}),
    (obj(ID | {"note": STRING}), {"allOf": [obj({"note": STRING}), obj(ID)]}),
    ({"oneOf": [CAT, DOG, BIRD]}, {"oneOf": [BIRD, CAT, DOG]}),
    ({"oneOf": [CAT, DOG]}, {"anyOf": [CAT, DOG]}),
    (enum("a", "b"), enum("b", "a")),
    (enum("a", "b"), {"oneOf": [{"const": "a", "title": "A"}, {"const": "b"}]}),
    (obj(ID), obj(ID, additionalProperties=True)),
    (obj(ID, additionalProperties={}), obj(ID, additionalProperties=True)),
    (array(STRING), array(STRING, minItems=0, uniqueItems=False)),
    (text(pattern="^[0-9]+$"), text(pattern=r"^\d+$")),
    (STRING, text(pattern=".*", minLength=0)),
    (text(example="a", description="Old"), text(examples=["b"], title="New")),
]

# Where a schema can stand, and whether that is in the request of its operation.
PLACES = {
    "request body": (takes, True),
    "+json body": (lambda s: takes(s, "application/vnd.shop+json"), True),
    "form": (lambda s: takes(obj({"x": s}), "application/x-www-form-urlencoded"), True),
    "query": (lambda s: {"parameters": [parameter("x", s)]}, True),
    "header": (lambda s: {"parameters": [parameter("X", s, "header")]}, True),
    "cookie": (lambda s: {"parameters": [parameter("x", s, "cookie")]}, True),
    "response body": (gives, False),
    "error body": (lambda s: gives(s, "application/problem+json", "404"), False),
    "response header": (lambda s: gives_headers(X={"schema": s}), False),
}
NESTINGS = {
    "property": lambda s: obj({"a": obj(None, {"b": s})}),
    "items": lambda s: array(array(s)),
    "map": lambda s: {"type": "object", "additionalProperties": s},
    "allOf": lambda s: {"allOf": [obj(ID), obj({"a": s})]},
    "oneOf": lambda s: {"oneOf": [CAT, obj({"kind": {"const": "fox"}, "a": s})]},
    "nullable": lambda s: {"anyOf": [obj({"a": s}), {"type": "null"}]},
    "recursive": lambda s: obj({"a": s}, {"children": array(ref("Root"))}),
}
WRAPPERS = ((document, False), (as_webhook, True), (as_callback, True))


@pytest.mark.parametrize("place", PLACES)
def test_a_change_and_its_mirror_are_judged_by_who_sends_the_value(place):
    operation, in_request = PLACES[place]
    wrong = []
    for wrap, outbound in WRAPPERS:
        role = "request" if in_request != outbound else "response"
        for kind, old, new, *verdicts in CHANGES:
            base, revision = wrap(operation(old)), wrap(operation(new))
            mirror = RULES[RULES[kind].mirror]
            expected = [(kind, verdicts[role == "response"])], [(mirror.kind, mirror.verdict(role))]
            if (actual := (found(base, revision), found(revision, base))) != expected:
                wrong.append((wrap.__name__, old, new, actual))
    assert wrong == []


@pytest.mark.parametrize("nesting", NESTINGS)
def test_a_nested_change_has_a_witness_that_another_validator_confirms(nesting):
    confirmed = 0
    for kind, *schemas, sent, received in CHANGES:
        operation = takes(ref("Root")) | gives(ref("Root"))
        base, revision = (
            document(operation, schemas={"Root": NESTINGS[nesting](s)}) for s in schemas
        )
        changes = sorted(check(base, revision).changes, key=lambda change: change.side)
        assert [(c.kind, c.verdict) for c in changes] == [(kind, sent), (kind, received)]
        if sent == B and not any(word in str(schemas) for word in ("nullable", "int32", "True")):
            old, new = (
                Draft202012Validator(d | ref("Root"), format_checker=FORMATS)
                for d in (base, revision)
            )
            assert old.is_valid(changes[0].witness), kind
            assert not new.is_valid(changes[0].witness), kind
            confirmed += 1
    assert confirmed > 35


@pytest.mark.parametrize("place", PLACES)
def test_another_spelling_is_no_change(place):
    operation, _ = PLACES[place]
    for old, new in RESPELLINGS:
        base, revision = document(operation(old)), document(operation(new))
        assert found(base, revision) == found(revision, base) == [], (old, new)


@pytest.mark.parametrize(
    ("old", "new", "sent", "received"),
    [
        (obj(ID), obj(ID | {"at": text(readOnly=True)}), S, S),
        (obj(ID | {"pin": text(writeOnly=True)}), obj(ID), D, S),
        (obj(ID | {"pin": STRING}), obj(ID | {"pin": text(writeOnly=True)}), None, B),
        (obj(ID | {"at": text(readOnly=True)}), obj(ID | {"at": STRING}), B, None),
        (obj(ID | {"mail": STRING}), obj(ID | {"mail": STRING}, {"email": STRING}), S, S),
        (obj(ID | {"a": STRING}), obj({"data": obj(ID | {"a": STRING})}), B, B),
        (obj(ID | {"city": STRING}), obj(ID | {"address": obj({"city": STRING})}), B, B),
        (array(obj(ID)), obj({"items": array(obj(ID))}), B, B),
        (enum("a", "b") | {"format": "uuid"}, enum("a") | {"format": "uuid"}, D, S),
        (whole(enum=["a"]), whole(enum=["a", "b"]), S, D),
        (text(pattern=r"^(?=.*\d)"), text(pattern=r"^(?=.*[0-9])"), D, D),
    ],
)
def test_the_worst_verdict_on_each_side(old, new, sent, received):
    changes = check(*(document(takes(s) | gives(s)) for s in (old, new))).changes
    worst = {change.side: change.verdict for change in reversed(changes)}
    assert (worst.get("request"), worst.get("response")) == (sent, received)


def pets(name="kind", cat="Cat", tag="cat"):
    mapping = {tag: ref(cat)["$ref"], "dog": ref("Dog")["$ref"]}
    pet = {
        "oneOf": [ref(cat), ref("Dog")],
        "discriminator": {"propertyName": name, "mapping": mapping},
    }
    tags = {"kind": STRING, "sort": STRING}
    schemas = {cat: obj(tags | {"lives": INTEGER}), "Dog": obj(tags | {"breed": STRING})}
    return document(takes(pet) | gives(pet), schemas=schemas)


@pytest.mark.parametrize("revision", [pets(name="sort"), pets(tag="feline")])
def test_a_changed_discriminator_breaks_both_sides(revision):
    assert found(pets(), revision) == [("discriminator-changed", B)] * 2
    assert all(change.accepted_by for change in check(pets(), revision).changes)


def test_a_change_in_a_subtype_is_found_through_its_base():
    def api(lives):
        pet = obj({"kind": STRING}, discriminator={"propertyName": "kind"})
        cat = {"allOf": [ref("Pet"), obj({"lives": lives})]}
        return document(gives(ref("Pet")), schemas={"Pet": pet, "Cat": cat})

    assert found(api(INTEGER), api(STRING)) == [("type-changed", B)]


def test_a_component_may_be_renamed_if_its_wire_values_stay():
    assert found(pets(), pets(cat="Feline")) == []


def test_an_inline_schema_may_move_to_a_component():
    moved = document(gives(ref("Order")), schemas={"Order": obj(ID)})
    assert found(document(gives(obj(ID))), moved) == []


def test_a_condition_is_seen_beside_an_unevaluated_keyword():
    base, revision = (
        document(takes({"unevaluatedItems": STRING, "not": {"const": n}})) for n in (1, 2)
    )
    assert found(base, revision)[0] == ("condition-changed", B)


def test_every_rule_has_a_mirror_that_points_back():
    assert all(RULES[rule.mirror].mirror == rule.kind for rule in RULES.values())


def test_what_breaks_senders_is_never_safe_for_readers_when_undone():
    # Undoing it lets the provider send what the stricter version refused. Readers ignore an
    # addition, and the remaining exceptions are about a body that was not there before.
    exempt = {"operation-removed", "success-status-removed", "body-removed", "media-type-removed"}
    exempt |= {"required-body-removed"}
    for rule in RULES.values():
        if rule.request == B and rule.kind not in exempt:
            assert RULES[rule.mirror].response != S, rule.kind


def test_an_edit_beside_a_union_makes_no_branches_overlap():
    def analysis(*languages):
        either = [{"required": ["repositories"]}, {"required": ["owners"]}]
        lists = {"repositories": array(STRING), "owners": array(STRING)}
        return document(takes(obj({"language": enum(*languages)}, lists, oneOf=either)))

    assert found(analysis("go", "ruby"), analysis("go", "ruby", "rust")) == [
        ("enum-value-added", S)
    ]

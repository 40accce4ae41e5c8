"""The five strategies, given a patch by hand."""

import pytest

from api_contract_validator.contracts.consumers.release import assess
from api_contract_validator.contracts.migration import (
    STRATEGIES,
    PatchFaultError,
    left_broken,
    passing_patch,
    read_patch,
)
from api_contract_validator.contracts.openapi.normalise import normalise

from ..builders import INTEGER, STRING, array, consumer, document, enum, gives, obj, takes

BASE = document(
    takes(obj({"state": enum("open", "void")})) | gives(obj({"mail": STRING, "id": INTEGER}))
)
REVISION = document(
    takes(obj({"state": enum("open")})) | gives(obj({"email": STRING, "id": INTEGER})),
    version="2.0.0",
)
PINNED, FROZEN = {"pinned_version": "v1"}, {"can_redeploy": False}
READER = consumer("Reader", facts=PINNED, reads={"mail": {"type": "string"}})
SENDER = consumer("Sender", facts=FROZEN, sends={"state": "void"})
STRICT = consumer("Strict", reads={"email": {}}, known_fields=["id", "email"])


def release(*consumers, revision=REVISION):
    return assess(normalise(BASE), normalise(revision), consumers or (READER, SENDER, STRICT))


@pytest.mark.parametrize(
    ("strategy", "patch", "left"),
    [
        ("field_alias", {"aliases": {"mail": "email"}}, ["Sender"]),
        ("field_alias", {"aliases": {"post /orders.mail": "$.email"}}, ["Sender"]),
        ("dual_write", {"emit_fields": ["mail", "email"]}, ["Sender", "Strict"]),
        ("dual_write", {"emit_fields": ["email", "state"]}, ["Reader", "Sender"]),
        ("deprecation_window", {"deprecated_enum_values": ["void"]}, ["Reader"]),
        ("deprecation_window", {"deprecated_fields": ["mail", "state"]}, ["Strict"]),
        ("version_bump", {"versions": ["v2.0", "1"]}, ["Sender"]),
        ("consumer_patch", {"consumers_to_migrate": ["reader", "Sender"]}, ["Sender"]),
    ],
)
def test_who_a_patch_leaves_broken(strategy, patch, left):
    incident = release()
    assert list(incident.affected) == ["Reader", "Sender"]
    assert list(left_broken(incident, read_patch(incident, strategy, patch))) == left


@pytest.mark.parametrize(
    ("strategy", "patch", "words"),
    [
        ("field_alias", {}, "takes only aliases"),
        ("field_alias", {"aliases": {"mail": "id"}}, "was not renamed"),
        ("field_alias", {"aliases": ["mail"]}, "must be an object"),
        ("dual_write", {"emit_fields": ["id"]}, "not something that the change touched"),
        ("dual_write", {"emit_fields": "mail"}, "list of strings"),
        ("deprecation_window", {"deprecated_enum_values": ["open"]}, "not an enum value"),
        ("deprecation_window", {"deprecated_fields": []}, "is empty"),
        ("version_bump", {"versions": ["1", "3"]}, "two documents' own"),
        ("consumer_patch", {"consumers_to_migrate": ["Nobody"]}, "not one of the consumers"),
    ],
)
def test_a_faulty_patch_is_refused_with_the_cause(strategy, patch, words):
    with pytest.raises(PatchFaultError, match=words):
        read_patch(release(), strategy, patch)


def test_each_strategy_finds_its_own_patch():
    assert {name: passing_patch(release(READER), name) for name in STRATEGIES} == {
        "field_alias": {"aliases": {"mail": "email"}},
        "dual_write": {"emit_fields": ["mail", "email"]},
        "deprecation_window": {"deprecated_fields": ["mail"], "deprecated_enum_values": ["void"]},
        "version_bump": {"versions": ["1.0.0", "2.0.0"]},
        "consumer_patch": {"consumers_to_migrate": ["Reader"]},
    }


def test_an_alias_cannot_mend_a_changed_type():
    retyped = document(gives(obj({"email": array(STRING), "id": INTEGER})))
    incident = release(READER, revision=retyped)
    assert passing_patch(incident, "field_alias") is None
    assert passing_patch(incident, "dual_write") == {"emit_fields": ["mail", "email"]}


def test_a_migrated_consumer_that_pins_the_old_version_breaks_on_it():
    early = consumer("Early", facts=PINNED, reads={"email": {}})
    assert passing_patch(release(READER, early), "version_bump") is None


def test_migrating_a_safe_consumer_is_needless():
    patch = {"consumers_to_migrate": ["Reader", "Strict"]}
    assert read_patch(release(), "consumer_patch", patch).needless == ("Strict",)


def test_no_strategy_changes_the_apis_that_it_is_given():
    incident = release()
    for name in STRATEGIES:
        passing_patch(incident, name)
    assert (incident.base, incident.revision) == (normalise(BASE), normalise(REVISION))

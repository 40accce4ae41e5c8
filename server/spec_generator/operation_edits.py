"""Edits to an operation as a whole between two versions of an API."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ...contracts.model import Json
from ..dice import Dice
from ..material.drafts import Draft
from ..material.templates import Template
from ..material.writing import OperationDraft


@dataclass(slots=True)
class Pair:
    old: OperationDraft
    new: OperationDraft
    scope: str
    alone_on_path: bool
    removed: bool = False
    spent: tuple[str, ...] = ()  # the sides on which no other edit could be told apart


@dataclass(frozen=True, slots=True)
class OperationEdit:
    name: str
    breaks: bool
    weight: float
    fits: Callable[[Pair], object]
    apply: Callable[[Pair, Dice], None]


def security_schemes(scope: str) -> dict[str, Json]:
    scopes = {f"{scope}:{right}": f"{right.title()} access" for right in ("use", "admin")}
    flow = {"tokenUrl": "/oauth/token", "scopes": scopes}
    return {
        "oauth": {"type": "oauth2", "flows": {"clientCredentials": flow}},
        "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    }


def _remove(pair: Pair, rng: Dice) -> None:
    pair.removed, pair.spent = True, ("request", "response")


def _move(pair: Pair, rng: Dice) -> None:
    pair.new.path = rng.choice(("/v2", "/internal", "/core")) + pair.new.path
    pair.spent = ("request", "response")


def _rename_variable(pair: Pair, rng: Dice) -> None:
    name = rng.choice(("id", "uid", "key"))
    pair.new.path = re.sub(r"\{[^{}]*\}", f"{{{name}}}", pair.new.path, count=1)


def _change_status(pair: Pair, rng: Dice) -> None:
    pair.new.status = "200" if pair.old.status == "201" else "202"
    pair.spent = ("response",)


def _document_error(pair: Pair, rng: Dice) -> None:
    errors = {"404": "Not found", "409": "Conflict", "429": "Too many requests"}
    status = rng.choice(list(errors))
    pair.new.errors[status] = errors[status]


def _drop_response_body(pair: Pair, rng: Dice) -> None:
    pair.new.response, pair.spent = None, ("response",)


def _add_response_body(pair: Pair, rng: Dice) -> None:
    pair.old.response, pair.spent = None, ("response",)


def _add_optional_body(pair: Pair, rng: Dice) -> None:
    pair.old.request, pair.new.body_required, pair.spent = None, False, ("request",)


def _wrap(pair: Pair, rng: Dice) -> None:
    inner = pair.new.response
    assert inner is not None
    inner.name, inner.required = rng.choice(("data", "result")), True
    pair.new.response = Draft(Template(""), "", {}, children=[inner])
    pair.spent = ("response",)


def _both_ways(
    name: str,
    fits: Callable[[Pair], object],
    narrow: Callable[[Pair, OperationDraft, OperationDraft], None],
) -> tuple[OperationEdit, OperationEdit]:
    """`narrow` makes its first operation stricter than its second."""
    return (
        OperationEdit(f"{name} narrowed", True, 1, fits, lambda p, _: narrow(p, p.new, p.old)),
        OperationEdit(f"{name} widened", False, 1, fits, lambda p, _: narrow(p, p.old, p.new)),
    )


def _security(strict: str, lax: str) -> Callable[[Pair, OperationDraft, OperationDraft], None]:
    def narrow(pair: Pair, stricter: OperationDraft, laxer: OperationDraft) -> None:
        use, admin = f"{pair.scope}:use", f"{pair.scope}:admin"
        ways: dict[str, Json] = {
            "anonymous": {},
            "key": {"apiKey": []},
            "token": {"oauth": [use]},
            "admin": {"oauth": [use, admin]},
        }
        stricter.keywords["security"] = [ways[way] for way in strict.split()]
        laxer.keywords["security"] = [ways[way] for way in lax.split()]

    return narrow


def _always(pair: Pair) -> bool:
    return True


def _sends(pair: Pair) -> object:
    return pair.old.request


def _answers(pair: Pair) -> object:
    return pair.old.response


def _one_variable(pair: Pair) -> bool:
    return pair.alone_on_path and pair.old.path.count("{") == 1


OPERATION_EDITS = (
    OperationEdit("removed", True, 1.2, _always, _remove),
    OperationEdit("moved", True, 0.5, _always, _move),
    OperationEdit("variable renamed", False, 3, _one_variable, _rename_variable),
    OperationEdit(
        "deprecated", False, 0.7, _always, lambda p, _: p.new.keywords.update(deprecated=True)
    ),
    OperationEdit("status changed", True, 0.7, _always, _change_status),
    OperationEdit("error documented", False, 1, _always, _document_error),
    OperationEdit("response body removed", True, 0.3, _answers, _drop_response_body),
    OperationEdit("response body added", False, 0.2, _answers, _add_response_body),
    OperationEdit("optional body added", False, 0.2, _sends, _add_optional_body),
    OperationEdit("wrapped", True, 0.5, _answers, _wrap),
    OperationEdit(
        "scheme changed",
        True,
        0.5,
        _always,
        lambda p, _: _security("token", "key")(p, p.new, p.old),
    ),
    *_both_ways("body", _sends, lambda p, strict, lax: setattr(lax, "body_required", False)),
    *_both_ways("request media", _sends, lambda p, strict, lax: lax.also_csv.add("request")),
    *_both_ways("response media", _answers, lambda p, strict, lax: lax.also_csv.add("response")),
    *_both_ways("authentication", _always, _security("token", "anonymous token")),
    *_both_ways("alternatives", _always, _security("token", "token key")),
    *_both_ways("scopes", _always, _security("admin", "token")),
)

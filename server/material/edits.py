"""Edits to a draft that both the breaking-change task and the incidents make."""

import re

from ..dice import Dice
from .drafts import Draft
from .templates import Endpoint, pascal_case


def rename(old: Draft, new: Draft) -> None:
    """Give the new draft its other name. Both keep one description, as after a real rename."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", old.name).lower()
    old.notes["description"] = new.notes["description"] = f"The {words}."
    new.name = new.template.aka


def change_type(field: Draft) -> None:
    """Numbers and flags turn into strings, and a string into a list of them."""
    assert field.scalar is not None
    if field.kind == "string":
        field.array = {}
        return
    sample = field.scalar.sample

    def as_text(rng: Dice) -> str:
        return str(sample(rng)).lower()

    field.schema = {"type": "string"}
    field.scalar = field.scalar._replace(sample=as_text)


def body_title(endpoint: Endpoint, side: str) -> str:
    """A component name of the operation's own, such as `PutOrdersResponse`."""
    words = re.findall(r"[A-Za-z]+", re.sub(r"\{[^{}]*\}", "", endpoint.path))[-2:]
    by_id = "ById" if endpoint.path.endswith("}") else ""
    return pascal_case("_".join([endpoint.method.lower(), *words, by_id, side]))

"""Properties, parameters and headers that were added, removed or renamed."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..model import Schema
from .versions import Versions

# Above this many pairs, names are not compared for likeness, which takes quadratic time.
_MAX_PAIRS = 2_500
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    required: bool
    schema: Schema
    description: str

    @property
    def presence(self) -> str:
        return "required" if self.required else "optional"


def find_renames(
    gone: Sequence[Member], arrived: Sequence[Member], versions: Versions
) -> dict[str, Member]:
    """For each removed name, the added one that is probably the same thing renamed.

    The tests run from the most reliable to the least. Each pairs only unambiguous matches.
    """

    def same_schema(old: Member, new: Member) -> bool:
        alike = versions.old.shape(old.schema) == versions.new.shape(new.schema)
        return alike and not _described_differently(old, new)

    def nested(old: Member, new: Member) -> bool:
        inside = versions.new.notes(new.schema).get("properties", ())
        return old.name in inside and old.name not in versions.old.notes(old.schema).get(
            "properties", ()
        )

    renames: dict[str, Member] = {}
    tests: list[Callable[[Member, Member], bool]] = [
        lambda old, new: _same_description(old, new) and _similar_names(old, new),
        _same_description,
        lambda old, new: _words(old.name) == _words(new.name),
        _similar_names,
        same_schema,
    ]
    for test in tests if len(gone) * len(arrived) <= _MAX_PAIRS else [_same_description]:
        pairs = [(o, n) for o in gone for n in arrived if test(o, n) and not nested(o, n)]
        olds, news = Counter(o.name for o, _ in pairs), Counter(n.name for _, n in pairs)
        renames |= {o.name: n for o, n in pairs if olds[o.name] == news[n.name] == 1}
        taken = {member.name for member in renames.values()}
        gone = [member for member in gone if member.name not in renames]
        arrived = [member for member in arrived if member.name not in taken]
    return renames


def _same_description(old: Member, new: Member) -> bool:
    return bool(old.description) and old.description == new.description


def _described_differently(old: Member, new: Member) -> bool:
    return bool(old.description and new.description) and old.description != new.description


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)] or [name]


def _similar_names(old: Member, new: Member) -> bool:
    first, second = _words(old.name), _words(new.name)
    if _described_differently(old, new):
        return "".join(first).rstrip("s") == "".join(second).rstrip("s")
    if set(first) <= set(second) or set(second) <= set(first):
        return True
    a, b = sorted(("".join(first), "".join(second)))  # the ratio is not quite symmetric
    return SequenceMatcher(a=a, b=b).ratio() >= 0.8

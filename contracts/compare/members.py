"""Properties, parameters and headers that were added, removed or renamed."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from ..model import Schema
from ..schema.schemas import values_of
from .pairing import related_pairs
from .versions import Version, Versions

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_AFFIX = 4  # letters at either end of a name, by which like names are found among many


class Member(NamedTuple):
    name: str
    required: bool
    schema: Schema
    description: str

    @property
    def presence(self) -> str:
        return "required" if self.required else "optional"


class _Traits(NamedTuple):
    """What a member is recognised by under another name."""

    member: Member
    words: tuple[str, ...]
    types: frozenset[str]
    holds_scalars: bool  # one, or a list of them
    shape: int
    is_distinctive: bool  # an object or an enum, which two unrelated fields seldom share
    inner_names: frozenset[str]

    @classmethod
    def of(cls, member: Member, version: Version) -> "_Traits":
        flat = version.notes(member.schema)
        held = version.notes(flat["items"]) if "items" in flat else flat
        return cls(
            member,
            tuple(word.lower() for word in _WORD.findall(member.name)) or (member.name,),
            frozenset(version.cases(member.schema)),
            version.cases(held).keys().isdisjoint(("object", "array")),
            version.shape(member.schema),
            bool(held.get("properties")) or len(values_of(held) or ()) > 1,
            frozenset(flat.get("properties", ())),
        )


def find_renames(
    gone: Sequence[Member], arrived: Sequence[Member], versions: Versions
) -> dict[str, Member]:
    """For each removed name, the added one that is probably the same thing renamed.

    The tests run from the most reliable to the least. Each pairs only unambiguous matches.
    A consumer may be given the new field under the old name, so a shared type is not evidence.
    """
    olds = [_Traits.of(member, versions.old) for member in gone]
    news = [_Traits.of(member, versions.new) for member in arrived]
    features = ({i: _features(found) for i, found in enumerate(side)} for side in (olds, news))
    candidates = [(i, j) for i, j in related_pairs(*features) if not _is_nested(olds[i], news[j])]
    renames: dict[int, int] = {}
    for test in _TESTS:
        pairs = [(i, j) for i, j in candidates if test(olds[i], news[j])]
        old_uses, new_uses = Counter(i for i, _ in pairs), Counter(j for _, j in pairs)
        renames |= {i: j for i, j in pairs if old_uses[i] == new_uses[j] == 1}
        taken = set(renames.values())
        candidates = [(i, j) for i, j in candidates if i not in renames and j not in taken]
    return {gone[i].name: arrived[j] for i, j in renames.items()}


def _features(traits: _Traits) -> Iterable[Hashable]:
    words, letters = traits.words, "".join(traits.words)
    shorter = (words[:index] + words[index + 1 :] for index in range(len(words)))
    ends = letters[:_AFFIX], letters[-_AFFIX:]
    return (traits.member.description, traits.shape, letters, words, *words, *shorter, *ends)


def _is_nested(old: _Traits, new: _Traits) -> bool:
    return old.member.name in new.inner_names and old.member.name not in old.inner_names


def _same_description(old: _Traits, new: _Traits) -> bool:
    return bool(old.member.description) and old.member.description == new.member.description


def _described_differently(old: _Traits, new: _Traits) -> bool:
    before, after = old.member.description, new.member.description
    return bool(before and after) and before != after


def _same_words(old: _Traits, new: _Traits) -> bool:
    return "".join(old.words) == "".join(new.words)


def _plural(old: _Traits, new: _Traits) -> bool:
    return "".join(old.words).removesuffix("s") == "".join(new.words).removesuffix("s")


def _words_added(old: _Traits, new: _Traits) -> bool:
    return set(old.words) <= set(new.words) or set(new.words) <= set(old.words)


def _spelled_alike(old: _Traits, new: _Traits) -> bool:
    from difflib import SequenceMatcher  # slow to import, and seldom needed

    numbers = [[word for word in side.words if word.isdecimal()] for side in (old, new)]
    a, b = sorted(("".join(old.words), "".join(new.words)))  # the ratio is not quite symmetric
    return numbers[0] == numbers[1] and SequenceMatcher(a=a, b=b).ratio() >= 0.8


def _same_schema(old: _Traits, new: _Traits) -> bool:
    return old.shape == new.shape and not _described_differently(old, new)


def _like_types(old: _Traits, new: _Traits) -> bool:
    are_scalars = old.holds_scalars and new.holds_scalars
    return (old.types == new.types or are_scalars) and not _described_differently(old, new)


_TESTS: tuple[Callable[[_Traits, _Traits], bool], ...] = (
    lambda a, b: _same_description(a, b) and (_words_added(a, b) or _spelled_alike(a, b)),
    _same_description,
    _same_words,
    _plural,
    lambda a, b: _same_schema(a, b) and _words_added(a, b),
    lambda a, b: _same_schema(a, b) and a.is_distinctive,
    lambda a, b: _like_types(a, b) and _words_added(a, b),
    lambda a, b: _like_types(a, b) and _spelled_alike(a, b),
)

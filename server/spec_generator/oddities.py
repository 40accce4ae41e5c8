"""Ways for a payload's field to catch the eye.

Each oddity comes in two forms that look alike in the payload: one that the schema refuses and one
that it allows. Which form a field gets is drawn afterwards, so only the schema tells them apart.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from ...contracts.model import Json, Schema
from ...contracts.paths import FieldPath
from ..dice import Dice
from ..material.drafts import Draft, draft_scalar


class Site(NamedTuple):
    """One occurrence of a scalar field, or of an array of scalars, in a payload."""

    draft: Draft
    owner: Draft
    holder: dict[str, Json]
    path: FieldPath
    repeated: bool  # other values in the payload answer to the same schema

    @property
    def schema(self) -> Schema:
        return self.draft.schema

    @property
    def value(self) -> Json:
        """The field's value or, of an array, its last item."""
        value = self.holder[self.draft.name]
        return value if self.draft.array is None else value[-1]

    def put(self, value: Json, rng: Dice) -> None:
        if self.draft.array is None:
            self.holder[self.draft.name] = value
        else:
            items = self.holder[self.draft.name]
            items[-1] = value
            rng.shuffle(items)


@dataclass(frozen=True, slots=True)
class Oddity:
    keyword: str  # that the field's schema must have
    weight: float
    fits: Callable[[Site], object]
    apply: Callable[[Site, Dice, bool], None]  # the flag: whether the schema is to refuse it
    structural: bool = False  # about presence or type, rather than the value


def _absent(site: Site, rng: Dice, faulty: bool) -> None:
    del site.holder[site.draft.name]
    site.draft.required = faulty


def _null(site: Site, rng: Dice, faulty: bool) -> None:
    site.holder[site.draft.name] = None
    site.draft.nullable = not faulty


def _quoted(site: Site, rng: Dice, faulty: bool) -> None:
    site.put(str(site.value).lower(), rng)
    if not faulty:
        site.schema["type"] = [site.schema["type"], "string"]


def _fractional(site: Site, rng: Dice, faulty: bool) -> None:
    site.put(site.value + 0.5, rng)
    if not faulty:
        site.schema["type"] = "number"


def _unlisted(site: Site, rng: Dice, faulty: bool) -> None:
    if faulty and site.draft.scalar:
        site.put(rng.choice(site.draft.scalar.spare), rng)


def _shouted(site: Site, rng: Dice, faulty: bool) -> None:
    site.put(site.value.upper(), rng)
    if not faulty:
        site.schema["enum"] = [value.upper() for value in site.schema["enum"]]


def _near_the_limit(site: Site, rng: Dice, faulty: bool) -> None:
    step = site.schema.get("multipleOf", 1)
    low, high = site.schema.get("minimum", 0), site.schema["maximum"]
    margin = step * rng.randint(1, max(int((high - low) / step / 12), 1))
    if low > step and rng.random() < 0.3:
        value = low - step if faulty else low
    else:
        value = high + margin if faulty else max(high - rng.choice((0, margin)), low)
    site.put(round(value, 4), rng)


def _on_the_limit(site: Site, rng: Dice, faulty: bool) -> None:
    site.put(site.schema["maximum"], rng)
    if faulty:
        site.schema["exclusiveMaximum"] = site.schema.pop("maximum")
    elif rng.random() < 0.5:
        step = site.schema.get("multipleOf", 1)
        site.schema["exclusiveMaximum"] = site.schema.pop("maximum") + step


def _off_step(site: Site, rng: Dice, faulty: bool) -> None:
    step = site.schema["multipleOf"]
    finer = next(step // parts for parts in range(2, step + 1) if step % parts == 0)
    site.put(site.value + finer, rng)
    if not faulty:
        site.schema["multipleOf"] = finer


def _long_text(site: Site, rng: Dice, faulty: bool) -> None:
    # Wide enough a margin that judging it does not come down to counting characters.
    margin = rng.randint(3, 6)
    site.schema["maxLength"] = len(site.value) + (-margin if faulty else margin)


def _crowded(site: Site, rng: Dice, faulty: bool) -> None:
    assert site.draft.array is not None
    count = len(site.holder[site.draft.name])
    if count > 2 and rng.random() < 0.6:
        site.draft.array["maxItems"] = count - faulty
    else:
        site.draft.array["minItems"] = count + faulty


def _repeated_item(site: Site, rng: Dice, faulty: bool) -> None:
    assert site.draft.array is not None
    items = site.holder[site.draft.name]
    items.append(items[0])
    site.draft.array["uniqueItems"] = faulty


_SEPARATOR = re.compile(r"[-_](?![^[]*\])")  # outside any character class


def _miswritten_codes(value: str) -> list[str]:
    slips = [value.lower(), value.upper(), _SEPARATOR.sub("", value, 1)]
    if len(value) <= 16:
        slips += [value[:-1], value + value[-1:]] * 2
    return slips


def _code_slips(site: Site) -> list[str]:
    return list(filterfalse(_matcher(site.schema["pattern"]), _miswritten_codes(site.value)))


def _miswritten_code(site: Site, rng: Dice, faulty: bool) -> None:
    if not (slips := _code_slips(site)):
        return  # the pattern lets every slip through
    slip = rng.choice(slips)
    if not faulty:
        allowing = next((p for p in _lenient(site.schema["pattern"]) if _matcher(p)(slip)), None)
        if allowing is None:
            return  # a wrong length looks like nothing, so the right one is its twin
        site.schema["pattern"] = allowing
    site.put(slip, rng)


@lru_cache(maxsize=4096)  # `re` keeps too few
def _matcher(pattern: str) -> Callable[[str], object]:
    try:
        return re.compile(pattern).search
    except re.error:  # a user's pattern may not survive being made lenient
        return lambda text: False


@lru_cache(maxsize=4096)
def _lenient(pattern: str) -> tuple[str, str]:
    """`^INV-[A-Z]{2}$` as `^(INV|inv)-[A-Za-z]{2}$`, and as `^INV-?[A-Z]{2}$`."""
    any_case = pattern.replace("[A-Z]", "[A-Za-z]").replace("[0-9a-f]", "[0-9a-fA-F]")
    any_case = re.sub(r"^\^([A-Za-z]+)", lambda m: f"^({m[1]}|{m[1].swapcase()})", any_case)
    return any_case, _SEPARATOR.sub(r"\g<0>?", pattern, count=1)


# Slips that no reading of the format would accept.
_FORMAT_SLIPS: dict[str, tuple[Callable[[str], str], ...]] = {
    "date": (lambda v: f"{v[8:]}/{v[5:7]}/{v[:4]}", lambda v: v.replace("-", "/")),
    "date-time": (lambda v: v[:10], lambda v: f"{v[:10]} {v[11:16]}"),
    "email": (lambda v: v.partition("@")[0], lambda v: v.replace("@", ".")),
    "uuid": (lambda v: v[:8], lambda v: v[:23]),
    "uri": (lambda v: v.partition("://")[2] or "not a link",),
    "ipv4": (lambda v: v.rpartition(".")[0], lambda v: f"{v}:443"),
}


def _miswritten_format(site: Site, rng: Dice, faulty: bool) -> None:
    site.put(rng.choice(_FORMAT_SLIPS[site.schema["format"]])(site.value), rng)
    if not faulty:
        del site.schema["format"]


def _end_of_month(site: Site, rng: Dice, faulty: bool) -> None:
    days = ("02-30", "04-31", "06-31", "09-31", "11-31")
    day = rng.choice(days if faulty else ("02-28", "03-31", "07-31", "08-31", "11-30"))
    site.put(site.value[:5] + day + site.value[10:], rng)


def _stranger(site: Site, rng: Dice, faulty: bool) -> None:
    """An undeclared field turns up beside this one."""
    extra = draft_scalar(rng.choice(site.owner.unused()), rng)
    members = list(site.holder.items())
    members.insert(rng.randint(0, len(members)), (extra.name, extra.sample(rng)))
    site.holder.clear()
    site.holder.update(members)
    site.owner.schema["additionalProperties"] = not faulty


def _is_unlisted(site: Site) -> bool:
    """A null or a number in an enum breaks two keywords at once, so no oddity puts one there."""
    return "enum" not in site.schema


def _has_room_above(site: Site) -> bool:
    raised = site.value + site.schema.get("multipleOf", 1)
    return bool(raised <= site.schema.get("maximum", raised))


def _is_plain_integer(site: Site) -> bool:
    plain = site.draft.kind == "integer" and not site.schema.keys() & {"multipleOf", "format"}
    return plain and _has_room_above(site)


STRANGER = Oddity("type", 1, lambda s: s.owner.unused(), _stranger, structural=True)
ODDITIES = (
    Oddity("type", 1, lambda s: not s.draft.template.essential, _absent, structural=True),
    Oddity("type", 0.5, _is_unlisted, _null, structural=True),
    Oddity("type", 1.2, lambda s: s.draft.kind != "string", _quoted, structural=True),
    Oddity("type", 0.4, _is_plain_integer, _fractional, structural=True),
    Oddity("items", 1.5, lambda s: len(s.path) == 1, _crowded),
    Oddity("items", 0.7, lambda s: True, _repeated_item),
    Oddity("enum", 6, lambda s: s.draft.scalar and s.draft.scalar.spare, _unlisted),
    Oddity("enum", 0.5, lambda s: not s.repeated and s.value.islower(), _shouted),
    Oddity("maximum", 3, lambda s: True, _near_the_limit),
    Oddity("maximum", 0.6, lambda s: not s.repeated, _on_the_limit),
    Oddity("multipleOf", 2, _has_room_above, _off_step),
    Oddity("maxLength", 3, lambda s: not s.repeated and len(s.value) > 11, _long_text),
    Oddity("pattern", 4, lambda s: True, _miswritten_code),
    Oddity("format", 2, lambda s: s.schema["format"] in _FORMAT_SLIPS, _miswritten_format),
    Oddity("format", 2, lambda s: s.schema["format"] in ("date", "date-time"), _end_of_month),
)

"""The day from which an operation may be gone. OpenAPI has no field for it, so extensions do."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from ..model import Json
from ..schema.references import Source, child

# In lower case, without hyphens or underscores. `x-github` holds GitHub's `removalDate`.
_NAMES = frozenset(
    {"sunset", "sunsetdate", "sunsetat", "sunseton", "removaldate", "endoflife", "eol"}
)
_HOLDERS = frozenset({"deprecation", "deprecated", "lifecycle", "github"})


def sunset_of(operation: Mapping[str, Json], location: str, source: Source) -> date | None:
    """The date in `x-sunset` or the like. Of several, the latest, which promises the most."""
    stated = []
    for key in filter(_may_hold_date, operation):
        value, at = operation[key], child(location, key)
        if _plain(key)[1:] in _NAMES:
            stated.append((value, at))
        elif isinstance(value, Mapping):
            stated += [(v, child(at, k)) for k, v in value.items() if _plain(k) in _NAMES]
    days = []
    for value, at in stated:
        if day := _day(value):
            days.append(day)
        elif value is not None:
            source.warn(at, "ignored, because it is not a date such as 2030-12-31")
    return max(days) if days else None


@lru_cache(maxsize=512)
def _may_hold_date(key: object) -> bool:
    return (name := _plain(key))[:1] == "x" and name[1:] in _NAMES | _HOLDERS


@lru_cache(maxsize=512)
def _plain(key: object) -> str:
    return str(key).lower().replace("-", "").replace("_", "")


def _day(value: Json) -> date | None:
    """An ISO 8601 date or time, or an HTTP date as in the `Sunset` header."""
    text = str(value.get("date") if isinstance(value, Mapping) else value).strip()
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).date()
    return None

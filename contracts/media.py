"""Media types, and which of them stands for which."""

from collections.abc import Iterable

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
FORMS = (URLENCODED, MULTIPART)


def canonical(media_type: str) -> str:
    """Lower case, and without `charset=utf-8`, which is what is assumed anyway."""
    name, *parameters = (part.strip() for part in media_type.lower().split(";"))
    kept = sorted(p for p in parameters if p and p.replace('"', "") != "charset=utf-8")
    return ";".join([name, *kept])


def essence(media_type: str) -> str:
    return media_type.partition(";")[0]


def is_json(media_type: str) -> bool:
    return essence(media_type).endswith(("/json", "+json"))


def within(media_type: str, wider: str) -> bool:
    family = media_type.partition("/")[0]
    return wider != media_type and wider in ("*/*", f"{family}/*", essence(media_type))


def select(media_type: str, offered: Iterable[str]) -> str | None:
    """The entry of a document that a consumer's media type, or range of them, meets."""
    wanted, offered = canonical(media_type), sorted(offered, key=lambda n: (not is_json(n), n))
    if wanted in offered:
        return wanted
    narrower = (name for name in offered if within(name, wanted))
    return next(narrower, max((name for name in offered if within(wanted, name)), default=None))

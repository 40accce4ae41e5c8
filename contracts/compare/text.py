"""Values that travel as text: parameters, headers and the fields of a form."""

from ..model import Schema
from ..schema import keywords as kw
from .changes import Claim, Finding
from .levels import type_names
from .versions import Version, Versions


def retyped_as_text(old: Schema, new: Schema, versions: Versions) -> Finding | None:
    """A free string takes numbers and booleans too, where those are only text."""
    detail = f"from {type_names(old, versions.old)} to {type_names(new, versions.new)}"
    if _is_free_text(new, versions.new) and _is_other_scalar(old, versions.old):
        return Finding(
            "type-widened", detail, gained=Claim(({"type": "string"},), old), keywords=("type",)
        )
    if _is_free_text(old, versions.old) and _is_other_scalar(new, versions.new):
        return Finding(
            "type-narrowed", detail, lost=Claim(({"type": "string"},), new), keywords=("type",)
        )
    return None


def _is_free_text(schema: Schema, version: Version) -> bool:
    flat = version.flat(schema)
    return flat.get("type") == "string" and kw.ASSERTIONS & flat.keys() == {"type"}


def _is_other_scalar(schema: Schema, version: Version) -> bool:
    families = version.cases(schema).keys()
    return bool(families) and families <= {"number", "boolean"}

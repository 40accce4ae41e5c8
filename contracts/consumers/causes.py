"""The causes of failures: keys that are equal whenever the same thing goes wrong."""

from typing import TypeAlias

from ..model import Schema
from ..schema.fields import Located
from ..schema.schemas import NOTHING, other_properties, types_of

Fault: TypeAlias = tuple[str, str]  # a cause, and the reason in words

# Joins a cause to a milder case of it. A field that was missing and becomes optional is then
# not counted as a new failure.
MILDER = " > "
# Ends a cause where the document names the offending value, and does not just fail to rule it out.
STATED = f"{MILDER}stated"
# Ends the cause of a field that is sent in an object whose fields are not described at all.
FREE_FORM = f"{MILDER}free-form"

_ABSENCES = ("missing", "undocumented", "optional", "only sometimes there")
UNDOCUMENTED = MILDER.join(_ABSENCES[:2])
NOT_FOUND = Located((), False)


def absence(found: Located = NOT_FOUND, undocumented: bool = False) -> Fault:
    """The fault of a field that is not always there. An `undocumented` one may still be sent."""
    degree = 3 + found.promised if found.options else 1 + undocumented
    reason = "may be absent" if found.options else "is not in the response"
    return MILDER.join(_ABSENCES[:degree]), reason


def is_certain(cause: str) -> bool:
    """Whether the call fails every time, and not only with some of the provider's data."""
    return cause.startswith(("refused", "never")) or cause == "missing"


def is_free_form(flat: Schema) -> bool:
    """Whether a schema leaves open what an object or array holds."""
    described = flat.get("properties") or "items" in flat or other_properties(flat) is NOTHING
    return not described and not types_of(flat).isdisjoint(("object", "array"))

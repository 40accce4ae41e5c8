"""What surrounds the code that handles the field: flags, dead code, and fallbacks."""

from dataclasses import dataclass
from enum import Enum, auto

from ..vocabulary import FieldType
from .idiom import Idiom, Style


class Rescue(Enum):
    """What is done when the parse raises."""

    SKIP = auto()  # The value is not used.
    REFETCH = auto()  # It is read from the producer's archive, which never changes.
    REFETCH_IN_DOLLARS = auto()


@dataclass(frozen=True, kw_only=True, eq=False)
class Guard(Idiom):
    """`$read` and `$use` stand for the statements that it surrounds, and `$both` for all."""

    runs: bool = True
    rescue: Rescue | None = None
    catches_only_key_errors: bool = False


_ANY = frozenset(Style)
_IF_ENABLED = """
    if settings["${feature}_details"]:
        $both
"""
_UNLESS_BRIEF = """
    if not settings.get("${feature}_brief", $fallback):
        $both
"""
_IF_OLD_LAYOUT = """
    if LAYOUT < 3:
        $both
"""
_HELPER = """
    def _add_details($record, row):
        $both
"""
_REFETCH = """
    try:
        $read
    except $errors:
        archived = await http.get("$producer", f"$archive/{$record['id']}")
        $value = archived.json().get("$subject", $default)$scale
    $use
"""


def _refetch(errors: str, scale: str = "") -> str:
    return _REFETCH.replace("$errors", errors).replace("$scale", scale)


UNGUARDED = Guard(name="unguarded", styles=_ANY, weight=5, code="$both")

GUARD_IDIOMS = (
    UNGUARDED,
    Guard(
        name="flag_on",
        styles=_ANY,
        level=2,
        settings=(("${feature}_details", "true"),),
        code=_IF_ENABLED,
    ),
    Guard(
        name="flag_off",
        styles=_ANY,
        level=2,
        weight=0.4,
        runs=False,
        settings=(("${feature}_details", "false"),),
        code=_IF_ENABLED,
    ),
    Guard(
        name="opt_out_overridden",
        styles=_ANY,
        level=2,
        held_out=True,
        settings=(("${feature}_brief", "false"),),
        code=_UNLESS_BRIEF.replace("$fallback", "True"),
    ),
    Guard(
        name="opt_out_by_default",
        styles=_ANY,
        level=2,
        weight=0.4,
        held_out=True,
        runs=False,
        code=_UNLESS_BRIEF.replace("$fallback", "True"),
    ),
    Guard(name="live_branch", styles=_ANY, top="LAYOUT = 2", code=_IF_OLD_LAYOUT),
    Guard(
        name="dead_branch",
        styles=_ANY,
        weight=0.3,
        runs=False,
        top="LAYOUT = 3",
        code=_IF_OLD_LAYOUT,
    ),
    Guard(name="called_helper", top=_HELPER, code="_add_details($record, row)"),
    Guard(name="uncalled_helper", weight=0.3, runs=False, top=_HELPER),
    Guard(
        name="swallows_errors",
        rescue=Rescue.SKIP,
        weight=1.5,
        code="""
            try:
                $read
            except Exception:
                log.warning("Could not read $noun %s in full", $record["id"])
            else:
                $use
        """,
    ),
    Guard(
        name="refetches",
        level=2,
        rescue=Rescue.REFETCH,
        weight=1.5,
        code=_refetch("(KeyError, TypeError, ValueError)"),
    ),
    Guard(
        name="refetches_on_key_error",
        level=3,
        rescue=Rescue.REFETCH,
        catches_only_key_errors=True,
        code=_refetch("KeyError"),
    ),
    Guard(
        name="refetches_in_dollars",
        types=frozenset({FieldType.MONEY}),
        level=3,
        rescue=Rescue.REFETCH_IN_DOLLARS,
        code=_refetch("(KeyError, TypeError, ValueError)", " / 100"),
    ),
)

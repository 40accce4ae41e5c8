"""What surrounds the code that handles the field: flags, dead code, and fallbacks."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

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

    constant: str = ""  # a further definition at the top of the module
    runs: bool = True
    rescue: Rescue | None = None
    catches_only_key_errors: bool = False
    discards: bool = False  # The statements run, and what they add to the row is dropped.
    # They run in a second handler of the topic, which has no outcome, before or after the first.
    other_handler: Literal["before", "after"] | None = None


_ANY = frozenset(Style)
_IF_ENABLED = """
    if settings["${feature}_$flag"]:
        $both
"""
_UNLESS_BRIEF = """
    if not settings.get("${feature}_brief", $fallback):
        $both
"""
_IF_OLD_LAYOUT = """
    if $Layout < 3:
        $both
"""
_HELPER = """
    def $helper($record, row):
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


_CONSTANTS_FROM_SETTINGS = """
    for name, value in settings["${feature}_tuning"].items():
        setattr($feature, name.upper(), value)
"""
_IF_ENABLED_IN_PROFILE = """
    if settings["${feature}_$flag"].get(settings["${feature}_profile"], $fallback):
        $both
"""
_RUN_PLUGINS = """
    for plugin in PLUGINS:
        plugin($record, row)
"""
_ADD_PLUGINS = """
    $feature.PLUGINS += [getattr($feature, "_" + name) for name in settings["${feature}_plugins"]]
"""
_INTO_A_PREVIEW = """
    row["extra"] = {}
    preview = $copy
    $helper($record, preview["extra"])
    log.debug("Preview: %s", preview)
"""
_THEN_REDACT = """
    $both
    row = {name: each for name, each in row.items() if name not in settings["${feature}_redact"]}
"""


def _refetch(errors: str, scale: str = "") -> str:
    return _REFETCH.replace("$errors", errors).replace("$scale", scale)


_ORDERS: tuple[Literal["before", "after"], ...] = ("before", "after")

UNGUARDED = Guard(name="unguarded", styles=_ANY, weight=5, code="$both")

GUARD_IDIOMS = (
    UNGUARDED,
    Guard(
        name="flag_on",
        styles=_ANY,
        level=2,
        settings=(("${feature}_$flag", "true"),),
        code=_IF_ENABLED,
    ),
    Guard(
        name="flag_off",
        styles=_ANY,
        level=2,
        weight=0.4,
        runs=False,
        settings=(("${feature}_$flag", "false"),),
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
    Guard(name="live_branch", styles=_ANY, top="$Layout = 2", code=_IF_OLD_LAYOUT),
    Guard(
        name="dead_branch",
        styles=_ANY,
        weight=0.3,
        runs=False,
        top="$Layout = 3",
        code=_IF_OLD_LAYOUT,
    ),
    Guard(name="called_helper", top=_HELPER, code="$helper($record, row)"),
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
    Guard(
        name="suppresses_key_errors",
        held_out=True,
        level=3,
        rescue=Rescue.SKIP,
        catches_only_key_errors=True,
        code="""
            with suppress(KeyError):
                $both
        """,
    ),
    # From here on a module does not say by itself what it does. Each has a twin that looks alike.
    Guard(
        name="flag_in_quotes",
        styles=_ANY,
        level=4,
        settings=(("${feature}_$flag", '"false"'),),
        code=_IF_ENABLED,
    ),
    Guard(
        name="flag_spelled_off",
        styles=_ANY,
        level=4,
        weight=0.3,
        runs=False,
        held_out=True,
        settings=(("${feature}_$flag", "off"),),
        code=_IF_ENABLED,
    ),
    *(
        Guard(
            name=f"flag_{'on' if runs else 'off'}_outside_its_profiles",
            styles=_ANY,
            level=4,
            weight=1 if runs else 0.3,
            runs=runs,
            held_out=True,
            settings=(
                ("${feature}_profile", "prod"),
                ("${feature}_$flag", f"{{production: {not runs}, staging: {runs}}}".lower()),
            ),
            code=_IF_ENABLED_IN_PROFILE.replace("$fallback", str(runs)),
        )
        for runs in (True, False)
    ),
    *(
        Guard(
            name=f"branch_{'opened' if runs else 'closed'}_at_start_up",
            styles=_ANY,
            level=5,
            weight=3 if runs else 0.6,
            runs=runs,
            settings=(("${feature}_tuning", f"{{$layout: {2 if runs else 3}}}"),),
            wiring=_CONSTANTS_FROM_SETTINGS,
            top=f"$Layout = {3 if runs else 2}",
            code=_IF_OLD_LAYOUT,
        )
        for runs in (True, False)
    ),
    *(
        Guard(
            name=f"plugin_{'added' if runs else 'left_out'}_at_start_up",
            level=5,
            weight=2 if runs else 0.6,
            runs=runs,
            settings=(("${feature}_plugins", "[$plugin]" if runs else "[]"),),
            wiring=_ADD_PLUGINS,
            constant="PLUGINS = []",
            top=_HELPER,
            code=_RUN_PLUGINS,
        )
        for runs in (True, False)
    ),
    *(
        Guard(
            name=f"writes_to_a_{'fresh' if discards else 'shallow'}_copy",
            level=5,
            weight=1 if discards else 2,
            discards=discards,
            top=_HELPER,
            code=_INTO_A_PREVIEW.replace(
                "$copy", 'row | {"extra": {}}' if discards else "dict(row)"
            ),
        )
        for discards in (True, False)
    ),
    *(
        Guard(
            name=f"redacts_{'it' if discards else 'another_name'}",
            level=4,
            discards=discards,
            settings=(
                ("${feature}_redact", "[notes, $column]" if discards else "[notes, $unused]"),
            ),
            code=_THEN_REDACT,
        )
        for discards in (True, False)
    ),
    *(
        Guard(
            name=f"metrics_handler_runs_{order}",
            styles=frozenset({Style.EVENT}),
            level=5,
            weight=3 if order == "before" else 1,
            discards=True,
            other_handler=order,
            top=_HELPER,
        )
        for order in _ORDERS
    ),
)

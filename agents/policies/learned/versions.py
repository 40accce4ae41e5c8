"""The partial views of a breaking change: the edit without its side, and the reverse.

The edit's view has no name, method or depth, and the side's view has no keyword's value, since
either would bring the other half back in.
"""

from collections import Counter

from ....contracts.model import Json
from ....server.families.detection.differences import Difference
from ..lazy.readers import differences
from ..lazy.scene import Scene
from .features import Features, Views, is_number, magnitude, of_name, of_position

_SENT = ("request", "parameter")


def views(scene: Scene) -> Views:
    found = scene.read(differences)
    edits = [_of_edit(difference, found) for difference in found]
    sides = [_of_side(difference) for difference in found]
    for rows, key in ((edits, "edit"), (sides, "kind with side"), (sides, "operation")):
        counts = Counter(row[key] for row in rows)
        for row in rows:
            row[f"others of its {key}"] = counts[row[key]]
    names = [of_name(difference.address[2:]) for difference in found]
    positions = [_of_position(difference, found) for difference in found]
    return {
        "edit": edits,
        "side": [side | name for side, name in zip(sides, names, strict=True)],
        "position": positions,
        "names": names,
    }


def _of_edit(difference: Difference, found: list[Difference]) -> Features:
    was, now = difference.was, difference.now
    features: Features = {"type": str((was or now).get("type"))}
    if was and now:
        moves = {key: _direction(was.get(key), now.get(key)) for key in difference.changed}
        features["edit"] = str(moves)
        features["directions"] = str(sorted(set(moves.values())))
        features["growth"] = len(repr(now)) - len(repr(was))
        for key in moves:
            if is_number(was.get(key)) and is_number(now.get(key)):
                features["step"] = magnitude(now[key]) - magnitude(was[key])
                features["new limit"] = magnitude(now[key])
    else:
        siblings = [d for d in found if d.address[:-1] == difference.address[:-1]]
        # A rename shows as one field removed and a like one added.
        renamed = any(d.was == now and d.now == was for d in siblings)
        required = (was or now).get("required")
        features["edit"] = f"{'removed' if was else 'added'} {required=} {renamed=}"
        features["opposite edits beside it"] = sum(not (d.was if was else d.now) for d in siblings)
        features["has a default"] = "default" in (was or now)
        features["deprecated"] = bool((was or now).get("deprecated"))
    return features | {"edit with type": f"{features['edit']} {features['type']}"}


def _direction(was: Json, now: Json) -> str:
    if was is None or now is None:
        return "added" if was is None else "removed"
    if is_number(was) and is_number(now):
        return "up" if now > was else "down"
    if isinstance(was, list) or isinstance(now, list):
        old, new = ({*map(repr, v if isinstance(v, list) else [v])} for v in (was, now))
        return f"gains {bool(new - old)}, loses {bool(old - new)}"
    if max(len(str(was)), len(str(now))) < 10:
        return f"{was} to {now}"
    return "longer" if len(str(now)) > len(str(was)) else "shorter"


def _of_side(difference: Difference) -> Features:
    was, now, part = difference.was, difference.now, difference.part
    kind = str(difference.changed) if was and now else f"field {(was or now).get('required')}"
    side = "sent" if part in _SENT else "whole" if part == "operation" else "received"
    return {
        "side": side,
        "part": part,
        "kind": kind,
        "kind with side": f"{kind} {side}",
        "kind with part": f"{kind} {part}",
        "method": difference.path.partition(" ")[0],
        "operation": str(difference.address[0]),
        "depth": len(difference.address),
    }


def _of_position(difference: Difference, found: list[Difference]) -> Features:
    operations = list(dict.fromkeys(d.address[0] for d in found))
    beside = [d for d in found if d.address[0] == difference.address[0]]
    return {
        **of_position("operation", operations.index(difference.address[0]), len(operations)),
        "differences in the operation": len(beside),
        "depth": len(difference.address),
        "path's length": len(difference.path),
        "position": difference.position,
    }

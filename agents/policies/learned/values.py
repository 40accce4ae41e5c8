"""Features of a place in a payload, from the payload alone: its value, siblings and rows."""

from collections import Counter

from ....contracts.model import Json
from ....contracts.paths import FieldPath
from ....server.families.detection.places import ABSENT, value_at
from ..lazy.surface import shape
from .features import Features, is_number, kind_of, of_name, of_position, of_value, rank

_MAX_ROWS = 12


def of_place(payload: Json, path: FieldPath) -> Features | None:
    """None if the payload gives no sign of the place: it is absent here and in the other rows."""
    value, rows = value_at(payload, path), _in_other_rows(payload, path)
    if value is ABSENT and all(other is ABSENT for other in rows):
        return None
    features = of_name(path) | _among_rows(value, rows)
    if value is ABSENT:
        return features | {"kind": "absent"}
    features |= of_value(value) | _among_siblings(payload, path) | position(payload, path)
    # A value can be odd for its name, such as a text under `quantity`.
    for part in ("name", "name's last word"):
        for trait in ("kind", "shape", "value"):
            features[f"{part} with {trait}"] = f"{features[part]} {features[trait]}"
    return features


def position(payload: Json, path: FieldPath) -> Features:
    """Where a value stands and how much room it takes."""
    holder = value_at(payload, path[:-1])
    index = list(holder).index(path[-1]) if isinstance(holder, dict) else int(path[-1])
    outermost = list(payload).index(path[0]) if isinstance(payload, dict) else int(path[0])
    return {
        **of_position("position", index, len(holder)),
        **of_position("outermost position", outermost, len(payload)),
        "siblings": len(holder),
        "depth": len(path),
        "row": next((segment for segment in reversed(path) if isinstance(segment, int)), -1),
        "length": len(repr(holder[path[-1]])),
    }


def _in_other_rows(payload: Json, path: FieldPath) -> list[Json]:
    """What the other items of the nearest array hold at the same place."""
    cut = max((i for i, segment in enumerate(path) if isinstance(segment, int)), default=None)
    if cut is None:
        return []
    rows = value_at(payload, path[:cut])[:_MAX_ROWS]
    return [value_at(row, path[cut + 1 :]) for index, row in enumerate(rows) if index != path[cut]]


def _among_rows(value: Json, rows: list[Json]) -> Features:
    if not rows:
        return {}
    present = [other for other in rows if other is not ABSENT]
    features: Features = {"rows": len(rows), "rows that have it": len(present) / len(rows)}
    if value is ABSENT or not present:
        return features
    for trait, of in (("kind", kind_of), ("shape", shape), ("value", repr), ("size", _size)):
        own, others = of(value), Counter(map(of, present))
        features[f"rows of the same {trait}"] = others[own] / len(present)
        features[f"{trait}s in other rows"] = len(others)
    sizes = [_size(other) for other in present]
    features["rank among rows"] = rank(_size(value), sizes)
    features["gap to other rows"] = min(_gap(_size(value), size) for size in sizes)
    return features


def _among_siblings(payload: Json, path: FieldPath) -> Features:
    holder = value_at(payload, path[:-1])
    if not isinstance(holder, dict):
        return {}
    value = holder[path[-1]]
    alike = [v for name, v in holder.items() if type(v) is type(value) and name != path[-1]]
    return {
        "siblings of its type": len(alike),
        "siblings of its value": alike.count(value),
        "rank among siblings": rank(_size(value), map(_size, alike)),
    }


def _size(value: Json) -> float:
    if is_number(value):
        return float(min(max(value, -1e30), 1e30))
    return len(value) if isinstance(value, str | list | dict) else 0


def _gap(first: float, second: float) -> float:
    return abs(first - second) / (abs(first) + abs(second) or 1)

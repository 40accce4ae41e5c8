"""The partial views of the cross-field task: a rule without the payload, and the reverse."""

import re
from collections import Counter
from itertools import combinations

from ....contracts.model import Json
from ....contracts.paths import FieldPath
from ....server.families.detection.places import ABSENT, RuleTarget, value_at
from ..lazy.readers import targets
from ..lazy.scene import Scene
from ..lazy.surface import rule_form
from . import values
from .features import Features, Views, is_number, magnitude, of_name, of_position, of_text

_OPERATOR = re.compile(r"[<>=!]=|&&|\|\||[-+*/%<>!?]|\bin\b|\w+(?=\()")
_NEAREST = 4  # how many fields on each side count as a value's neighbours


def views(scene: Scene) -> Views:
    payload, places = scene.observation["payload"], scene.read(targets)
    rules = {target.position: target for target in places}
    forms = Counter(rule_form(target.rule["rule"]) for target in rules.values())
    count = max(rules) + 1
    of_rule = {position: _of_rule(target, count, forms) for position, target in rules.items()}
    return {
        "rule": [of_rule[target.position] for target in places],
        "value": [_of_value(payload, target.path) for target in places],
        "position": [_of_position(payload, target, count) for target in places],
        "names": [of_name(target.path) for target in places],
    }


def _of_rule(target: RuleTarget, rules: int, forms: Counter[str]) -> Features:
    text = target.rule["rule"]
    features: Features = {
        **of_name(target.path),
        **of_position("rule position", target.position, rules),
        **of_text("description", target.rule.get("description", "")),
        "form": rule_form(text),
        "form with constants": re.sub(r"\b[a-z]\w*(\.\w+)+", "_", text),
        "rules of its form": forms[rule_form(text)],
        "rule's length": len(text),
        "for each row": "[]" in target.rule["field"],
    }
    features |= {f"uses {word}": n for word, n in Counter(_OPERATOR.findall(text)).items()}
    for index, digits in enumerate(re.findall(r"\b\d+\b", text)[:3]):
        features[f"constant {index}"] = magnitude(int(digits))
        features[f"constant {index} ends"] = digits[-1]
    return features


def _of_position(payload: Json, target: RuleTarget, rules: int) -> Features:
    features = of_position("rule position", target.position, rules)
    features["rule's length"] = len(target.rule["rule"])
    if value_at(payload, target.path) is not ABSENT:
        features |= values.position(payload, target.path)
    return features


def _of_value(payload: Json, path: FieldPath) -> Features:
    features = values.of_place(payload, path) or of_name(path)
    holder = value_at(payload, path[:-1])
    if path[-1] not in holder:
        return features | {"kind": "absent"}
    value, listed, at = holder[path[-1]], list(holder.values()), list(holder).index(path[-1])
    for offset in (-2, -1, 1, 2):
        if 0 <= at + offset < len(listed):
            features |= _against(f"neighbour {offset}", value, listed[at + offset])
    near = [*listed[max(at - _NEAREST, 0) : at], *listed[at + 1 : at + 1 + _NEAREST]]
    lists = [other for other in listed if isinstance(other, list)]
    features["is in a list"] = any(value in other for other in lists)
    if is_number(value):
        for name, results in _arithmetic(near, lists).items():
            miss = min((value - result for result in results), key=abs, default=1e9)
            features[f"off the nearest {name}"] = magnitude(miss)
    return features


def _against(label: str, value: Json, other: Json) -> Features:
    if is_number(value) and is_number(other):
        ratio = magnitude(value) - magnitude(other)
        return {f"{label} ratio": ratio, f"{label} gap": magnitude(value - other)}
    if isinstance(value, str) and isinstance(other, str):
        return {f"{label} order": f"{(value > other) - (value < other)} {len(value) == len(other)}"}
    return {f"{label} order": str(other) if isinstance(other, bool) else type(other).__name__}


def _arithmetic(near: list[Json], lists: list[list[Json]]) -> dict[str, list[float]]:
    """What a reader of the payload alone might expect a number to equal."""
    numbers = [other for other in near if is_number(other)]
    columns: Counter[tuple[int, str]] = Counter()
    for index, rows in enumerate(lists):
        for row in rows:
            cells = row.items() if isinstance(row, dict) else [("", row)]
            columns.update({(index, name): cell for name, cell in cells if is_number(cell)})
    return {
        "sum": [sum(terms) for size in (2, 3) for terms in combinations(numbers, size)],
        "difference": [abs(a - b) for a, b in combinations(numbers, 2)],
        "product": [a * b for a, b in combinations(numbers, 2)],
        "count": [len(rows) for rows in lists],
        "column total": list(columns.values()),
    }

"""The partial views of a fix: the change, the constraints or the consumers, each on its own.

The candidates are the strategies that no constraint forbids, so every view knows that much.
"""

import json
from collections import Counter
from collections.abc import Sequence

from ..lazy.graph import Consumer, Graph, changes_in
from ..lazy.guessing import candidates
from ..lazy.scene import Scene
from .features import Features, Views, of_text


def views(scene: Scene, traced: Sequence[str]) -> Views:
    """In the cascade, `traced` holds the consumers that tracing has shown to be affected."""
    graph, allowed = scene.observation["service_graph"], scene.read(candidates)
    consumers = _of_consumers("all", graph["consumers"])
    if traced:
        consumers |= _of_consumers("traced", [c for c in graph["consumers"] if c["name"] in traced])
    wholes = {
        "change": _of_change(graph),
        "constraints": of_text("constraints", " ".join(scene.observation["constraints"])),
        "consumer": consumers,
    }
    return {
        view: [_for_strategy(strategy, allowed, features) for strategy in allowed]
        for view, features in wholes.items()
    }


def _for_strategy(strategy: str, allowed: list[str], features: Features) -> Features:
    """A category means something else for each strategy, and for each set of allowed ones."""
    categories = {key: value for key, value in features.items() if isinstance(value, str)}
    whole = {**features, "allowed": str(allowed), "strategy": "", "strategies": len(allowed)}
    whole |= {f"{key} with allowed": f"{value} {allowed}" for key, value in categories.items()}
    return {
        key: f"{strategy} {value}" if isinstance(value, str) else value
        for key, value in whole.items()
    } | {f"is {strategy}": 1}


def _of_change(graph: Graph) -> Features:
    changes = changes_in(graph)
    methods = sorted(change["field_path"].partition(" ")[0] for change in changes)
    kinds = sorted(change.get("kind", "") for change in changes)
    return {
        **Counter(f"{kind} changes" for kind in kinds),
        "kinds": str(sorted(set(kinds))),
        "kinds with methods": f"{kinds} {methods}",
        "changes": len(changes),
        "renames": sum("to" in change for change in changes) / len(changes),
        "reads only": set(methods) == {"GET"},
        "descriptions' length": sum(len(change["description"]) for change in changes),
    }


def _of_consumers(label: str, consumers: list[Consumer]) -> Features:
    traits: Counter[str] = Counter()
    for consumer in consumers:
        text = json.dumps(consumer["spec_excerpt"])
        calls = bool(consumer["spec_excerpt"].get("calls"))
        traits.update(w for w in ("known_fields", "sends", "feeds", "enum") if f'"{w}"' in text)
        traits["unpinned"] += calls and consumer.get("pinned_version") is None
        traits["frozen"] += calls and not consumer.get("can_redeploy", True)
    features: Features = {f"{label} {trait}": n / len(consumers) for trait, n in traits.items()}
    present = " ".join(
        sorted(trait for trait in ("unpinned", "frozen", "known_fields", "sends") if traits[trait])
    )
    return features | {label: len(consumers), f"{label} traits": present}

"""The partial views of tracing: each consumer among its peers, without the change or v2."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ....contracts.model import Json
from ..lazy.graph import Consumer
from ..lazy.scene import Scene
from .features import Features, Views, of_name, of_position, of_text, rank


@dataclass(frozen=True, slots=True)
class Use:
    """One field that one call reads or sends."""

    operation: str
    field: str
    way: str  # `reads` or `sends`
    form: str  # how it is read or sent, without the names and values
    detail: str  # the same with them
    breadth: int  # how many types and values it allows


def views(scene: Scene) -> Views:
    graph = scene.observation["service_graph"]
    consumers = graph["consumers"]
    lengths = [len(json.dumps(consumer["spec_excerpt"])) for consumer in consumers]
    positions: list[Features] = [
        {
            **of_position("position", index, len(consumers)),
            "consumers": len(consumers),
            "length": length,
            "rank by length": rank(length, lengths),
        }
        for index, length in enumerate(lengths)
    ]
    names = [of_name((c["name"],)) | of_text("description", c["description"]) for c in consumers]
    traffic = _of_traffic(consumers, json.dumps(graph["producer_spec_v1"]))
    return {
        "consumer": [own | position for own, position in zip(traffic, positions, strict=True)],
        "position": positions,
        "names": names,
    }


def _of_traffic(consumers: list[Consumer], v1: str) -> list[Features]:
    uses = {consumer["name"]: list(_uses(consumer)) for consumer in consumers}
    peers = defaultdict(list)
    for use in (use for own in uses.values() for use in own):
        peers[use.field].append(use)
    # The fields that most consumers use are likely to be the changed ones.
    popular = sorted(peers, key=lambda field: (f'"{field}"' not in v1, -len(peers[field]), field))
    own = {
        c["name"]: _of_calls(c) | _of_uses(uses[c["name"]], peers, popular[:2], v1)
        for c in consumers
    }
    for key in ("calls", "uses", "forms", "operations"):
        counts = Counter(features[key] for features in own.values())
        for features in own.values():
            features[f"peers with its {key}"] = counts[features[key]] / len(own)
    feeds = {c["name"]: c["spec_excerpt"].get("feeds", ()) for c in consumers}
    dependants = Counter(feed["service"] for fed in feeds.values() for feed in fed)
    return [
        own[name] | _of_source(name, feeds, own) | {"dependants": dependants[name]} for name in own
    ]


def _uses(consumer: Consumer) -> Iterator[Use]:
    for call in consumer["spec_excerpt"].get("calls", ()):
        for path, read in call.get("reads", {}).items():
            types = read.get("type", [])
            breadth = len(read.get("enum", ())) + (len(types) if isinstance(types, list) else 1)
            form = f"{sorted(read)} {types} {'known_fields' in call} {'optional' in call}"
            field = path.rpartition(".")[2]
            yield Use(call["operation"], field, "reads", form, json.dumps(read), breadth)
        for field, value in _leaves(call.get("sends")) + _leaves(call.get("query")):
            yield Use(call["operation"], field, "sends", type(value).__name__, repr(value), 0)


def _leaves(value: Json, name: str = "") -> list[tuple[str, Json]]:
    if isinstance(value, dict):
        return [leaf for key, inner in value.items() for leaf in _leaves(inner, key)]
    if isinstance(value, list):
        return [leaf for item in value for leaf in _leaves(item, name)]
    return [(name, value)] if name else []


def _of_calls(consumer: Consumer) -> Features:
    calls = consumer["spec_excerpt"].get("calls", ())
    operations = [call["operation"] for call in calls]
    counts = Counter(f"calls with {key}" for call in calls for key in call if call[key])
    counts.update(f"{operation.partition(' ')[0]} calls" for operation in operations)
    return {
        **counts,
        "calls": len(calls),
        "repeated calls": len(operations) - len(set(operations)),
        "operations": str(sorted(operations)),
        "known fields": sum(len(call.get("known_fields") or ()) for call in calls),
        "fields consumed": len(consumer["fields_consumed"]),
        "pinned": consumer.get("pinned_version") is not None,
        "can redeploy": consumer.get("can_redeploy", True),
    }


def _of_uses(
    own: list[Use], peers: Mapping[str, list[Use]], popular: list[str], v1: str
) -> Features:
    features: Features = {
        "uses": len(own),
        "forms": str(sorted({use.form for use in own})),
        "fields that v1 lacks": sum(f'"{use.field}"' not in v1 for use in own),
    }
    for word in ("optional", "fallback", "enum", "null", "pattern"):
        features[f"uses with {word}"] = sum(f'"{word}"' in use.detail for use in own)
    compared = [_among_peers(use, peers[use.field]) for use in own]
    for key in compared[0] if compared else ():
        measures = [float(entry[key]) for entry in compared]
        features |= {f"least {key}": min(measures), f"most {key}": max(measures)}
    for place, field in enumerate(popular):
        found = [(u, entry) for u, entry in zip(own, compared, strict=True) if u.field == field]
        features[f"field {place} uses"] = len(found)
        features[f"field {place} forms"] = str(sorted(use.form for use, _ in found))
        # Its use on the operation where most others use the field too.
        for use, entry in sorted(found, key=lambda pair: pair[1]["peers on its operation"])[-1:]:
            features[f"field {place} form"] = f"{use.way} {use.form}"
            features |= {f"field {place} {key}": measure for key, measure in entry.items()}
    return features


def _among_peers(use: Use, peers: list[Use]) -> dict[str, float]:
    same_call = [p for p in peers if (p.operation, p.way) == (use.operation, use.way)]
    return {
        "peers": len(peers),
        "peers on its operation": len(same_call) / len(peers),
        "peers with its form": sum(p.form == use.form for p in same_call) / len(same_call),
        "peers with its detail": sum(p.detail == use.detail for p in same_call) / len(same_call),
        "rank by breadth": rank(use.breadth, (p.breadth for p in same_call)),
        "rank by length": rank(len(use.detail), (len(p.detail) for p in same_call)),
    }


def _of_source(name: str, feeds: Mapping[str, Json], own: Mapping[str, Features]) -> Features:
    """A consumer that reads a feed is judged by the one at the start of that chain."""
    chain = [name]
    while feeds.get(chain[-1]) and feeds[chain[-1]][0]["service"] not in chain:
        chain.append(feeds[chain[-1]][0]["service"])
    if len(chain) == 1:
        return {}
    source = {f"source's {k}": v for k, v in own.get(chain[-1], {}).items() if "field 0" in k}
    reads = sum(len(feed["reads"]) for feed in feeds[name])
    return source | {"hops": len(chain) - 1, "feeds": len(feeds[name]), "fields fed": reads}

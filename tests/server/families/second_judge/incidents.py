"""A judge of tracing and fixing that follows the briefings. It imports nothing from the package."""

import copy
import re

from jsonschema import Draft202012Validator


def operations(document):
    """By name, each operation's request and response schemas, with references spelled out."""

    def inline(schema):
        if not isinstance(schema, dict):
            return copy.deepcopy(schema)
        if "$ref" in schema:
            return inline(document["components"]["schemas"][schema["$ref"].split("/")[-1]])
        return {key: inline(value) for key, value in schema.items()}

    def body(message):
        return inline(message.get("content", {}).get("application/json", {}).get("schema"))

    return {
        f"{method.upper()} {path}": {
            "request": body(operation.get("requestBody", {})),
            "response": body(next(iter(operation["responses"].values()))),
        }
        for path, item in document["paths"].items()
        for method, operation in item.items()
    }


def holder_of(schema, path):
    """The object that would hold the field, and the field's name."""
    *steps, name = re.findall(r"\[\]|[^.\[\]]+", path)
    for step in steps:
        schema = schema["items"] if step == "[]" else schema["properties"][step]
    return schema, name


def listed(types):
    return [types] if isinstance(types, str) else types


def read_works(response, path, read):
    found = []
    for each in filter(None, (path, read.get("fallback"))):
        holder, name = holder_of(response, each)
        found += [holder["properties"][name]] if name in holder["properties"] else []
        if name in holder["required"]:
            break
    else:
        if not read.get("optional"):
            return False
    return all(
        set(listed(schema["type"])) <= set(listed(read["type"]))
        and ("enum" not in read or set(schema["enum"]) - {None} <= set(read["enum"]))
        for schema in found
    )


def failing_reads(call, served):
    """None if the call works. A refused call that reads nothing gives an empty set."""
    reads, operation = call.get("reads", {}), served.get(call["operation"])
    if operation is None:
        return None if call.get("optional") else set(reads)
    if "sends" in call and not Draft202012Validator(operation["request"]).is_valid(call["sends"]):
        return set(reads)
    if known := call.get("known_fields"):
        holder, _ = holder_of(operation["response"], known[0])
        if not holder["properties"].keys() <= {path.split(".")[-1] for path in known}:
            return set(reads)
    return {
        p for p, read in reads.items() if not read_works(operation["response"], p, read)
    } or None


def broken(consumers, served_to):
    """`served_to` gives a consumer's operations, or None for one that has moved to v2."""
    failing, spoiled = set(), set()
    for consumer in consumers:
        served = served_to(consumer)
        for call in consumer["spec_excerpt"]["calls"] if served else ():
            if (reads := failing_reads(call, served)) is not None:
                failing.add(consumer["name"])
                forwards = call.get("forwards", {})
                spoiled |= {(consumer["name"], forwards[path]) for path in reads & forwards.keys()}
    feeds = [(c["name"], feed) for c in consumers for feed in c["spec_excerpt"].get("feeds", ())]
    for name, feed in feeds * len(feeds):
        for read in feed["reads"]:
            if (feed["service"], read) in spoiled:
                failing.add(name)
                spoiled.add((name, feed.get("forwards", {}).get(read)))
    return failing


def versions(graph):
    return [operations(graph[f"producer_spec_{version}"]) for version in ("v1", "v2")]


def affected(graph):
    old, new = versions(graph)
    assert not broken(graph["consumers"], lambda _: old)
    return broken(graph["consumers"], lambda _: new)


def amended(graph, strategy):
    """v2 after the strategy has been applied to every change that it can take."""
    old, released = versions(graph)
    new = copy.deepcopy(released)
    for change in (graph["violation"], *graph["violation"]["others"]):
        where = change["field_path"]
        if where in old:
            new |= {where: old[where]} if strategy == "deprecation_window" else {}
            continue
        name, path = re.fullmatch(r"([^.\[]+)(.*)", where).groups()
        side = next(side for side in old[name] if old[name][side] != released[name][side])
        (before, field), (after, _) = (holder_of(api[name][side], path) for api in (old, new))
        gone = field not in after["properties"]
        if strategy == "field_alias":
            if to := change.get("to"):
                after["properties"][field] = after["properties"].pop(to)
                after["required"] = [field if each == to else each for each in after["required"]]
        elif strategy == "deprecation_window" or (side == "response" and gone):
            after["properties"][field] = before["properties"][field]
            after["required"] += [field] if side == "response" else []
    return new


def passing_strategies(graph):
    """Those that keep everyone working, whatever the constraints say."""
    (old, new), consumers = versions(graph), graph["consumers"]
    pin = graph["producer_spec_v1"]["info"]["version"]
    alias, dual, window = (
        amended(graph, name) for name in ("field_alias", "dual_write", "deprecation_window")
    )
    serving = {
        "field_alias": lambda c: alias if broken([c], lambda _: new) else new,
        "dual_write": lambda c: dual,
        "deprecation_window": lambda c: window,
        "version_bump": lambda c: old if c["pinned_version"] == pin else new,
        "consumer_patch": lambda c: None if c["can_redeploy"] else new,
    }
    return {name for name, served_to in serving.items() if not broken(consumers, served_to)}


# What a reader would take each condition to rule out. The first match counts.
SUBJECTS = {
    "field_alias": r"field name|name translation",
    "dual_write": r"v1 field|old field",
    "deprecation_window": r"deprecated",
    "version_bump": r"one version|two versions|v1 deployment",
    "consumer_patch": r"ship a change|change freeze|migrates consumers",
}


def nullable_names(node):
    """The names of the properties that may be null, anywhere in a document."""
    if isinstance(node, dict):
        for name, schema in node.get("properties", {}).items():
            if "null" in schema.get("type", ()):
                yield name
        for child in node.values():
            yield from nullable_names(child)


def reading_nullable(graph):
    """Generated consumers call every operation, so a field's name is enough."""
    old_names = {
        c["to"]: c["from"] for c in (graph["violation"], *graph["violation"]["others"]) if "to" in c
    }
    names = {old_names.get(name, name) for name in nullable_names(graph["producer_spec_v2"])}
    names -= set(nullable_names(graph["producer_spec_v1"]))
    return {
        consumer["name"]
        for consumer in graph["consumers"]
        for call in consumer["spec_excerpt"]["calls"]
        if any(path.rpartition(".")[2] in names for path in call.get("reads", ()))
    }


def forbidden(sentences, graph):
    """The strategies that a generated incident's constraints rule out."""
    meant = {"If the change affects": affected(graph), "If a call of": reading_nullable(graph)}
    return {
        next(name for name, words in SUBJECTS.items() if re.search(words, sentence))
        for sentence in sentences
        for opening, names in meant.items()
        if sentence.startswith(opening) and names.intersection(re.findall(r"\w+", sentence))
    }

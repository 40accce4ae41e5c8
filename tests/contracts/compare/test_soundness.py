"""The engine against an independent validator, on generated pairs of schemas."""

import copy
import json
from contextlib import suppress
from random import Random

import pytest
from jsonschema import Draft202012Validator

from api_contract_validator.contracts.compare import compare
from api_contract_validator.contracts.errors import NoExample
from api_contract_validator.contracts.openapi.normalise import normalise
from api_contract_validator.contracts.schema.examples import example

NAMES = ["a", "b", "c", "xa"]
TYPES = ["string", "integer", "number", "boolean", "null", "object", "array"]
PATTERNS = ["^a", "^[ab]+$", "b$", "^[a-c]{1,2}$", ".*", r"\d", "^(?!a)"]
SCALARS = [
    None,
    True,
    False,
    -1,
    0,
    1,
    2,
    3,
    4,
    6,
    0.5,
    2.5,
    "",
    "a",
    "b",
    "ab",
    "abc",
    "1",
    "bbbb",
]
TREE = {"$ref": "#/components/schemas/Tree"}

KEYWORDS = {
    "type": lambda r, d: r.choice([r.choice(TYPES), r.sample(TYPES, 2)]),
    "enum": lambda r, d: r.sample(SCALARS, r.randint(1, 5)),
    "const": lambda r, d: r.choice(SCALARS),
    "multipleOf": lambda r, d: r.choice([0.5, 1, 2, 3]),
    "pattern": lambda r, d: r.choice(PATTERNS),
    "uniqueItems": lambda r, d: r.random() < 0.7,
    "required": lambda r, d: r.sample(NAMES, r.randint(0, 2)),
    "dependentRequired": lambda r, d: {r.choice(NAMES): r.sample(NAMES, 1)},
    "properties": lambda r, d: {n: schema(r, d) for n in r.sample(NAMES, r.randint(1, 3))},
    "patternProperties": lambda r, d: {r.choice(["^x", "a$"]): schema(r, d)},
    "dependentSchemas": lambda r, d: {r.choice(NAMES): schema(r, d, "object")},
    "propertyNames": lambda r, d: schema(r, 0, "string"),
}
for key in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"):
    KEYWORDS[key] = lambda r, d: r.choice([0, 0.5, 1, 2, 3])
for key in ("Length", "Items", "Properties", "Contains"):
    KEYWORDS[f"min{key}"] = KEYWORDS[f"max{key}"] = lambda r, d: r.randint(0, 3)
for key in ("items", "contains", "not", "if", "then", "else"):
    KEYWORDS[key] = lambda r, d: schema(r, d)
for key in ("additionalProperties", "unevaluatedProperties", "unevaluatedItems"):
    KEYWORDS[key] = lambda r, d: r.choice([False, False, True, schema(r, d)])
for key in ("allOf", "anyOf", "oneOf", "prefixItems"):
    KEYWORDS[key] = lambda r, d: [
        schema(r, d, kind) for kind in [r.choice([None, None, "object"])] * r.randint(1, 3)
    ]

NUMERIC = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"
COMMON = {
    "string": "minLength maxLength pattern",
    "integer": NUMERIC,
    "number": NUMERIC,
    "array": "items items items prefixItems minItems maxItems uniqueItems contains minContains "
    "maxContains unevaluatedItems",
    "object": "properties " * 6 + "required required required additionalProperties minProperties "
    "maxProperties patternProperties dependentRequired dependentSchemas propertyNames "
    "unevaluatedProperties",
    "union": "allOf anyOf oneOf",
}
RARE = ["enum", "enum", "const", "type", "not", "if", "then", "else", "allOf", "anyOf", "oneOf"]


def add_keyword(rng, node, kind, depth):
    usual = kind in COMMON and rng.random() < 0.88
    key = rng.choice(COMMON[kind].split() if usual else RARE)
    for name in (key, "then") if key == "if" else (key,):
        node[name] = KEYWORDS[name](rng, depth - 1)


def schema(rng, depth, kind=None):
    if depth < 0:
        return {"type": kind or rng.choice(TYPES)}
    kind = kind or rng.choice(TYPES + ["object", "object", "union", "union"] * (depth > 0))
    node = {"type": kind} if kind != "union" and rng.random() < 0.9 else {}
    for _ in range(rng.randint(0, 3) if kind in COMMON else rng.random() < 0.2):
        add_keyword(rng, node, kind, depth)
    if kind == "object" and "properties" in node and rng.random() < 0.1:
        node["properties"]["c"] = dict(TREE)
    return node


def nodes_in(node):
    yield node
    for key, value in node.items():
        if key in ("properties", "patternProperties", "dependentSchemas"):
            value = list(value.values())
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, dict) and key != "dependentRequired":
                yield from nodes_in(child)


def mutate(rng, root):
    node = rng.choice(list(nodes_in(root)))
    key = rng.choice(sorted(node.keys() - {"$ref"}) or [None])
    move = rng.random()
    if key is None or move < 0.3:
        add_keyword(rng, node, str(node.get("type", "union")), 1)
    elif move < 0.55:
        del node[key]
    elif key in ("allOf", "anyOf", "oneOf") and move < 0.7:
        node[rng.choice(["allOf", "anyOf", "oneOf"])] = node.pop(key)[::-1]
    elif isinstance(node[key], list) and move < 0.9:
        extra = [item for item in KEYWORDS[key](rng, 1) if item not in node[key] and key != "type"]
        node[key] = rng.choice([node[key][1:] or node[key], node[key] + extra[:1]])
    elif key == "properties" and node[key] and move < 0.9:
        node[key] = rng.choice([dict([*node[key].items()][1:]), KEYWORDS[key](rng, 0) | node[key]])
    else:
        node[key] = KEYWORDS[key](rng, 1)


def any_value(rng, depth=2):
    kind = rng.random() if depth else 0
    if kind < 0.45:
        return rng.choice(SCALARS)
    if kind < 0.6:
        return [any_value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return {name: any_value(rng, depth - 1) for name in rng.sample(NAMES, rng.randint(0, 3))}


def document(tree):
    content = {"content": {"application/json": {"schema": TREE}}}
    operation = {"requestBody": content, "responses": {"200": content}}
    return {
        "openapi": "3.1.0",
        "paths": {"/x": {"post": operation}},
        "components": {"schemas": {"Tree": tree}},
    }


def independent_check(tree):
    return Draft202012Validator({**TREE, "components": {"schemas": {"Tree": tree}}}).is_valid


def values_for(rng, api):
    values = [*SCALARS, *(any_value(rng) for _ in range(40))]
    with suppress(NoExample):
        values += [example(api.definitions["Tree"], api.definitions, rng) for _ in range(6)]
    return values


def examine(seed):
    """Check one pair, and return how many valid values met a `safe` verdict, and witnesses."""
    rng = Random(seed)
    old = schema(rng, 2)
    new = copy.deepcopy(old)
    for _ in range(rng.randint(1, 2)):
        mutate(rng, new)
    for node in (*nodes_in(old), *nodes_in(new)):
        if node.get("type") == "string" and "enum" in node:
            # The engine takes these for text that lacks its quotes, and `jsonschema` does not.
            node["enum"] = [
                json.dumps(v) if isinstance(v, int | float) else v for v in node["enum"]
            ]
    apis = {"base": normalise(document(old)), "revision": normalise(document(new))}
    accepts = {"base": independent_check(old), "revision": independent_check(new)}
    other = {"base": "revision", "revision": "base"}
    changes = compare(*apis.values())
    story = f"seed {seed}\n{json.dumps(old)}\n{json.dumps(new)}\n"
    values = witnesses = 0
    for side, sender in (("request", "base"), ("response", "revision")):
        here = [change for change in changes if change.side == side]
        if any(change.verdict != "safe" for change in here):
            continue
        # Consumers are taken not to send a property before it is declared.
        declared = [f'"{c.field[-1]}":' for c in here if c.kind == "optional-property-added"]
        for value in values_for(rng, apis[sender]):
            early = side == "request" and any(name in json.dumps(value) for name in declared)
            if not early and accepts[sender](value):
                values += 1
                assert accepts[other[sender]](value), f"{story}{side} refuses {json.dumps(value)}"
    for change in changes:
        if change.accepted_by and change.witness_field is None:
            witnesses += 1
            assert accepts[change.accepted_by](change.witness), f"{story}{change}"
            assert not accepts[other[change.accepted_by]](change.witness), f"{story}{change}"
        elif change.verdict == "breaking" and not change.accepted_by:
            assert change.kind.startswith(("branch-", "body-")), f"{story}{change}"
    return values, witnesses


@pytest.mark.parametrize(
    "seeds",
    [range(400), pytest.param(range(400, 8000), marks=pytest.mark.slow)],
    ids=["short", "long"],
)
def test_safe_changes_refuse_nothing_and_witnesses_hold(seeds):
    values, witnesses = map(sum, zip(*map(examine, seeds), strict=True))
    assert values > 5 * len(seeds)
    assert witnesses > len(seeds) / 4

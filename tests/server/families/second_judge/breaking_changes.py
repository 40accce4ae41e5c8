"""A judge of `detect_breaking_changes` that follows the briefing, by trying out values."""

from jsonschema import Draft202012Validator, FormatChecker

FORMATS = FormatChecker(())
# Stand-ins for text of each format, and for text that matches any pattern.
for _name in ("email", "uuid", "date", "date-time", "uri", "ipv4"):
    FORMATS.checks(_name)(lambda value, name=_name: not isinstance(value, str) or value == name)
for _name, _bits in (("int32", 31), ("int64", 63)):
    FORMATS.checks(_name)(lambda value, bits=_bits: not isinstance(value, int) or value < 2**bits)

HIDDEN = {"request": "readOnly", "response": "writeOnly"}


def broken_paths(observation):
    """Without `[]`, which a path may leave out."""
    old, new = (operations(observation["api_spec"][version]) for version in ("v1", "v2"))
    return {
        ".".join((name, *path))
        for name, operation in old.items()
        for path in (operation_faults(operation, new[name]) if name in new else [()])
    }


def operations(document):
    def inlined(node):
        if isinstance(node, list):
            return [inlined(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inlined(document["components"]["schemas"][node["$ref"].rpartition("/")[2]])
        if "allOf" in node:
            return {key: value for part in inlined(node["allOf"]) for key, value in part.items()}
        return {key: inlined(value) for key, value in node.items()}

    return {
        f"{method.upper()} {path}": inlined(operation)
        for path, item in document["paths"].items()
        for method, operation in item.items()
    }


def operation_faults(old, new):
    ((old_status, old_reply),), ((new_status, new_reply),) = (
        operation["responses"].items() for operation in (old, new)
    )
    old_body, new_body = old.get("requestBody", {}), new.get("requestBody", {})
    newly_required = new_body.get("required") and not old_body.get("required")
    if old_status != new_status or newly_required or refuses_a_caller(old, new):
        yield ()
    yield from faults(parameters(old), parameters(new), "request")
    yield from faults(headers(old_reply), headers(new_reply), "response", headers_of=old_reply)
    for side, before, after in ("request", old_body, new_body), ("response", old_reply, new_reply):
        for media_type, content in before.get("content", {}).items():
            successor = after.get("content", {}).get(media_type)
            if successor is None or wraps(successor["schema"], content["schema"]):
                yield ()
            else:
                yield from faults(content["schema"], successor["schema"], side)


def wraps(outer, inner):
    return inner in outer.get("properties", {}).values()


def refuses_a_caller(old, new):
    def admits(rule, caller):
        return all(s in caller and set(scopes) <= set(caller[s]) for s, scopes in rule.items())

    callers, rules = old.get("security", [{}]), new.get("security", [{}])
    return not all(any(admits(rule, caller) for rule in rules) for caller in callers)


def parameters(operation):
    return as_object({p["name"]: p for p in operation.get("parameters", ())})


def headers(reply):
    return as_object({name.lower(): header for name, header in reply.get("headers", {}).items()})


def as_object(members):
    required = [name for name, member in members.items() if member["required"]]
    return {"properties": {name: m["schema"] for name, m in members.items()}, "required": required}


def faults(old, new, side, headers_of=None):
    sent, expected = (old, new) if side == "request" else (new, old)
    if "items" in old and "items" in new and "properties" in old["items"]:
        yield from faults(old["items"], new["items"], side)
    elif "properties" in old and "properties" in new:
        spelled = {name.lower(): name for name in (headers_of or {}).get("headers", ())}
        for name, *rest in member_faults(old, new, side):
            yield (spelled.get(name, name), *rest)
    elif any(accepts(sent, value) and not accepts(expected, value) for value in tries(old, new)):
        yield ()


def member_faults(old, new, side):
    sent, expected = (old, new) if side == "request" else (new, old)
    for name, schema in expected["properties"].items():
        if schema.get(HIDDEN[side]):
            continue
        if name in expected.get("required", ()) and name not in sent.get("required", ()):
            yield (former_name(name, old, new),)
        elif name in sent["properties"]:
            for path in faults(old["properties"][name], new["properties"][name], side):
                yield (name, *path)


def former_name(name, old, new):
    gone = (n for n in old["properties"] if n not in new["properties"])
    same = (n for n in gone if old["properties"][n] == new["properties"].get(name))
    return name if name in old["properties"] else next(same, name)


def accepts(schema, value):
    return Draft202012Validator(without_patterns(schema), format_checker=FORMATS).is_valid(value)


def without_patterns(schema):
    if "items" in schema:
        return {**schema, "items": without_patterns(schema["items"])}
    if "anyOf" in schema:
        return {"anyOf": [without_patterns(option) for option in schema["anyOf"]]}
    return {**schema, "pattern": "^matching$"} if "pattern" in schema else schema


def tries(*schemas):
    """Values at and beside every limit of either schema."""
    values = [None, True, "text", "matching", 1, 0.5, 2**40]
    for schema in schemas:
        values += [*schema.get("enum", ()), schema.get("format"), "x" * schema.get("maxLength", 0)]
        for bound in (schema[key] for key in ("minimum", "maximum") if key in schema):
            values += [bound + offset for offset in (-1, -0.5, 0, 0.5, 1)]
        for branch in schema.get("oneOf", ()):
            tag = schema["discriminator"]["propertyName"]
            values.append({tag: branch["properties"][tag]["const"]})
        values += tries(*schema["anyOf"]) if "anyOf" in schema else ()
        if "items" in schema:
            values += [[item] * schema.get("maxItems", 1) for item in tries(schema["items"])]
    return values

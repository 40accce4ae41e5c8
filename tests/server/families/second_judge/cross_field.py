"""A second judge of the cross-field task. It imports nothing from the package, nor a CEL library.

The subset of CEL that the rules use is respelled as Python, parsed, and evaluated node by node.
"""

import ast
import operator
import re
from datetime import datetime

from jsonschema import Draft202012Validator

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: int(left / right),
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.LtE: operator.le,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
}
FUNCTIONS = {"size": len, "sum": sum, "timestamp": datetime.fromisoformat}
SECONDS = {"getHours": 3600, "getMinutes": 60}


def evaluate(node, names):
    def value(child):
        return evaluate(child, names)

    match node:
        case ast.Constant(constant):
            return constant
        case ast.Name(name):
            return names[name]
        case ast.Attribute(holder, name):
            return value(holder)[name]
        case ast.Subscript(ast.Dict(keys, entries), key):
            return value(entries[[*map(value, keys)].index(value(key))])
        case ast.Subscript(items, index):
            return value(items)[value(index)]
        case ast.List(items):
            return [*map(value, items)]
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            return OPERATORS[type(sign)](value(left), value(right))
        case ast.BoolOp(sign, operands):
            return (all if isinstance(sign, ast.And) else any)(map(value, operands))
    return call(node, names)


def call(node, names):
    match node:
        case ast.Call(ast.Name("has"), [ast.Attribute(holder, name)]):
            return name in evaluate(holder, names)
        case ast.Call(ast.Name(function), [argument]):
            return FUNCTIONS[function](evaluate(argument, names))
        case ast.Call(ast.Attribute(items, "map"), [ast.Name(name), result]):
            return [evaluate(result, {**names, name: item}) for item in evaluate(items, names)]
        case ast.Call(ast.Attribute(duration, unit), []):
            return int(evaluate(duration, names).total_seconds() / SECONDS[unit])
    raise ValueError(f"not in the subset: {ast.unparse(node)}")


def holds(rule, holder):
    source = rule.replace("&&", "and").replace("||", "or")
    return evaluate(ast.parse(source, mode="eval").body, {"self": holder})


def verdicts(observation):
    """For each place at which a rule can be reported, whether the rule holds there."""
    document, payload = observation["api_spec"], observation["payload"]
    ((operation,),) = (item.values() for item in document["paths"].values())
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    whole = {**schema, "components": document.get("components", {})}
    formats = Draft202012Validator.FORMAT_CHECKER
    Draft202012Validator(whole, format_checker=formats).validate(payload)

    found = {}
    for rule in schema["x-rules"]:
        if match := re.fullmatch(r"(\w+)\[\]\.(\w+)", rule["field"]):
            for index, row in enumerate(payload[match[1]]):
                found[f"{match[1]}[{index}].{match[2]}"] = holds(rule["rule"], row)
        else:
            found[rule["field"]] = holds(rule["rule"], payload)
    return found

"""Work each cross-field rule through: put the values in, and then reduce each side."""

import re

from .....contracts.model import Json
from .....contracts.paths import format_path
from .....contracts.schema.rules import evaluate
from ....core.explanation import Explanation
from ....core.family import Observation
from ...outline import compact
from ..keys import payload_key
from ..places import targets, value_at

_FIELD = r"self\.\w+"
_TEXT = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
# What is replaced by its value: a lookup, a list's column, item or size, `has`, or a field.
_TERM = re.compile(
    rf"\{{[^{{}}]*\}}\[{_FIELD}\]|{_FIELD}\.map\([^()]*\)|{_FIELD}\[[^\[\]]*\]"
    rf"|(?:has|size)\({_FIELD}\)|{_FIELD}"
)
_PIECE = re.compile(rf"{_TEXT}|[(\[{{]|[)\]}}]| (?:\|\||&&|[=!<>]=|[<>]|in) ")


def explain_rules(observation: Observation) -> list[Explanation]:
    findings = {finding.field_path: finding for finding in payload_key(observation).findings}
    found = []
    for target in targets(observation):
        path, rule = format_path(target.path), target.rule["rule"]
        holder = value_at(observation["payload"], target.path[:-1])
        reads = dict.fromkeys(name.removeprefix("self.") for name in re.findall(_FIELD, rule))
        marks = {
            "path": list(target.path),
            "rule": target.position,
            "reads": [[*target.path[:-1], name] for name in reads],
        }
        verdict = findings[path].violation_type if path in findings else "valid"
        reason = _worked(rule, holder)
        found.append(Explanation("rule", path, path in findings, verdict, reason, marks))
    return found


def _worked(rule: str, holder: Json) -> str:
    def value_of(expression: str) -> str:
        return compact(evaluate(expression, holder))

    filled = _TERM.sub(lambda term: value_of(term[0]), rule)
    pieces = _outermost_pieces(rule)
    reduced = "".join(piece if i % 2 else value_of(piece) for i, piece in enumerate(pieces))
    steps = [filled] if _bare(reduced) == _bare(filled) else [filled, reduced]
    return f"{', so '.join(steps)} is {value_of(rule)}"


def _bare(expression: str) -> str:
    return re.sub(r"""['" ]""", "", expression)


def _outermost_pieces(rule: str) -> list[str]:
    """Operands, and between them the comparisons and connectives that no bracket encloses."""
    pieces, depth, start = [], 0, 0
    for piece in _PIECE.finditer(rule):
        depth += (piece[0] in "([{") - (piece[0] in ")]}")
        if depth == 0 and piece[0].startswith(" "):
            pieces += [rule[start : piece.start()], piece[0]]
            start = piece.end()
    return [*pieces, rule[start:]]

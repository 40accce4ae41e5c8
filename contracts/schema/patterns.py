"""Regular expressions as sets of strings: drawing from one, and asking if one includes another.

Patterns are ECMA-262. Python's parser reads the same syntax for nearly all of them; the rest
raise `Undecidable`. Every string made here is still checked by the validator.
"""

import re
import string
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from random import Random
from re import _parser  # type: ignore[attr-defined]
from typing import Any, TypeAlias

_Ranges: TypeAlias = tuple[tuple[int, int], ...]
_Tree: TypeAlias = Any

_LAST = 0x10FFFF
_MAX_STATES = 3_000
_MAX_WORK = 300_000
_READABLE = string.ascii_lowercase + string.digits + string.ascii_uppercase + "-_.!@#$%&*+/: "
_SPACES = (0x20, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000, 0xFEFF)
_CATEGORIES: dict[str, _Ranges] = {
    "DIGIT": ((48, 57),),
    "WORD": ((48, 57), (65, 90), (95, 95), (97, 122)),
    "SPACE": ((9, 13), (0x2000, 0x200A), *((code, code) for code in _SPACES)),
}
_LINE_ENDS: _Ranges = ((10, 10), (13, 13), (0x2028, 0x2029))
_NAMED_GROUP = re.compile(r"\(\?<(?=\w)")
_READ_DIFFERENTLY = re.compile(r"\[\^?\]|\[\[|\[:|\{,|&&|--|~~|\|\||\(\?[a-zA-OQ-Z]")
_UNICODE_CLASS = re.compile(r"\\p\{(\w+)\}")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT")
_CHARACTERS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")


class Undecidable(Exception):
    """The pattern uses lookaround or the like, or is too large to reason about."""


@lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[[str], bool]:
    """Raises `ValueError` if the validator cannot read the pattern."""
    import jsonschema_rs  # slow to import, and many checks never need it

    return jsonschema_rs.Draft202012Validator({"pattern": pattern}).is_valid


@lru_cache(maxsize=1024)
def _parse(pattern: str) -> _Tree:
    if _READ_DIFFERENTLY.search(pattern):
        raise Undecidable(pattern)
    try:
        return _parser.parse(_NAMED_GROUP.sub("(?P<", pattern))
    except (re.error, OverflowError, RecursionError):
        raise Undecidable(pattern) from None


def _complement(ranges: Iterable[tuple[int, int]]) -> _Ranges:
    gaps, start = [], 0
    for low, high in sorted(ranges):
        if low > start:
            gaps.append((start, low - 1))
        start = max(start, high + 1)
    return (*gaps, (start, _LAST)) if start <= _LAST else tuple(gaps)


def _ranges(kind: str, argument: _Tree) -> _Ranges:
    """The code points that one character of a pattern may be."""
    match kind:
        case "LITERAL":
            return ((argument, argument),)
        case "NOT_LITERAL":
            return _complement([(argument, argument)])
        case "ANY":
            return _complement(_LINE_ENDS)
        case "RANGE":
            return (argument,)
        case "CATEGORY":
            ranges = _CATEGORIES[str(argument).rpartition("_")[2]]
            return _complement(ranges) if "NOT" in str(argument) else ranges
    parts = [r for op, item in argument if str(op) != "NEGATE" for r in _ranges(str(op), item)]
    return _complement(parts) if str(argument[0][0]) == "NEGATE" else tuple(parts)


def _holds(ranges: _Ranges, code: int) -> bool:
    return any(low <= code <= high for low, high in ranges)


@lru_cache(maxsize=1024)
def _readable(ranges: _Ranges) -> str:
    found = "".join(char for char in _READABLE if _holds(ranges, ord(char)))
    return found or "".join(chr(low) for low, _ in ranges if not 0xD800 <= low <= 0xDFFF)


def length_range(pattern: str) -> tuple[int, float]:
    """Bounds on the length of any string that matches."""
    try:
        tree = _parse(pattern)
    except Undecidable:
        return 0, float("inf")
    least, greatest = tree.getwidth()
    ends = [str(tree[index][1]) for index in (0, -1) if len(tree) and str(tree[index][0]) == "AT"]
    bounded = ends == ["AT_BEGINNING", "AT_END"] and greatest < _parser.MAXREPEAT - 1
    return least, greatest if bounded else float("inf")


def sample(pattern: str, rng: Random, length: int) -> str:
    """A string that very likely matches, as near to `length` as the pattern lets it be."""
    stand_ins = {"Lu": "A", "N": "1", "Nd": "1"}
    plain = _UNICODE_CLASS.sub(lambda match: stand_ins.get(match[1], "a"), pattern)
    tree = _parse(re.sub(r"\(\?[a-z]+\)", "", plain))
    return _Drawing(rng, max(0, length - tree.getwidth()[0])).draw(tree)


class _Drawing:
    def __init__(self, rng: Random, spare: int) -> None:
        self.rng = rng
        self.spare = spare  # characters still to spend beyond the shortest match
        self.groups: dict[int, str] = {}

    def draw(self, tree: _Tree) -> str:
        if tree.getwidth()[0] > _MAX_WORK:
            raise Undecidable("too long")
        return "".join(self.item(str(op), argument) for op, argument in tree)

    def item(self, kind: str, argument: _Tree) -> str:
        if kind in _CHARACTERS:
            return self.rng.choice(_readable(_ranges(kind, argument)) or " ")
        if kind == "BRANCH":
            return self.draw(self.rng.choice(argument[1]))
        if kind == "SUBPATTERN":
            self.groups[argument[0]] = self.draw(argument[3])
            return self.groups[argument[0]]
        if kind in _REPEATS:
            least, greatest, body = argument
            width = max(1, body.getwidth()[0])
            extra = min(greatest - least, self.spare // width)
            self.spare -= extra * width
            return "".join(self.draw(body) for _ in range(min(least + extra, _MAX_WORK)))
        return self.groups.get(argument, "") if kind == "GROUPREF" else ""


class _Automaton:
    """Accepts the strings in which a pattern finds a match. State 0 starts, and 1 accepts."""

    def __init__(self, pattern: str) -> None:
        anything = ((0, _LAST),)
        self.moves: list[list[tuple[_Ranges, int]]] = [[(anything, 0)], [(anything, 1)]]
        self.jumps: list[list[tuple[str, int]]] = [[], []]  # free, or only at "^" or "$"
        self.jumps[self.sequence(_parse(pattern), 0)].append(("", 1))

    def state(self, after: int | None = None, anchor: str = "") -> int:
        if len(self.moves) > _MAX_STATES:
            raise Undecidable("too large")
        self.moves.append([])
        self.jumps.append([])
        if after is not None:
            self.jumps[after].append((anchor, len(self.moves) - 1))
        return len(self.moves) - 1

    def sequence(self, tree: _Tree, start: int) -> int:
        start = self.state(start)
        for op, argument in tree:
            start = self.item(str(op), argument, start)
        return start

    def item(self, kind: str, argument: _Tree, start: int) -> int:
        if kind == "SUBPATTERN":
            return self.sequence(argument[3], start)
        if kind == "AT" and str(argument) in ("AT_BEGINNING", "AT_END"):
            return self.state(start, "$" if str(argument) == "AT_END" else "^")
        end = self.state()
        if kind in _CHARACTERS:
            self.moves[start].append((_ranges(kind, argument), end))
        elif kind == "BRANCH":
            for branch in argument[1]:
                self.jumps[self.sequence(branch, start)].append(("", end))
        elif kind in _REPEATS:
            self.repeat(argument, start, end)
        else:
            raise Undecidable(kind)
        return end

    def repeat(self, argument: _Tree, start: int, end: int) -> None:
        least, greatest, body = argument
        for _ in range(least):
            start = self.sequence(body, start)
        if greatest == _parser.MAXREPEAT:
            start = self.state(start)
            self.jumps[self.sequence(body, start)].append(("", start))
        else:
            for _ in range(greatest - least):
                self.jumps[start].append(("", end))
                start = self.sequence(body, start)
        self.jumps[start].append(("", end))

    def reach(self, states: Iterable[int], anchors: str) -> frozenset[int]:
        reached = set(states)
        pending = list(reached)
        while pending:
            for anchor, state in self.jumps[pending.pop()]:
                if anchor in anchors and state not in reached:
                    reached.add(state)
                    pending.append(state)
        return frozenset({1} if 1 in reached else reached)

    def step(self, states: frozenset[int], code: int) -> frozenset[int]:
        moves = (move for state in states for move in self.moves[state])
        return self.reach((target for ranges, target in moves if _holds(ranges, code)), "")


def _alphabet(automata: Sequence[_Automaton]) -> list[int]:
    """One character for each group that no pattern tells apart, the readable ones first."""
    classes = sorted({ranges for a in automata for moves in a.moves for ranges, _ in moves})
    edges = {edge for ranges in classes for low, high in ranges for edge in (low, high + 1)}
    chosen: dict[tuple[bool, ...], int] = {}
    for code in (*map(ord, _READABLE), *sorted(edges | {0xE000})):
        if code <= _LAST and not 0xD800 <= code <= 0xDFFF:
            chosen.setdefault(tuple(_holds(ranges, code) for ranges in classes), code)
    return list(chosen.values())


@lru_cache(maxsize=1024)
def counterexample(
    matching: tuple[str, ...], failing: str, least: int = 0, greatest: float = float("inf")
) -> str | None:
    """The shortest string of an allowed length that matches all of `matching` but not `failing`.

    None proves that there is no such string. Raises `Undecidable`.
    """
    automata = [_Automaton(pattern) for pattern in (*matching, failing)]
    alphabet = _alphabet(automata)
    pending = deque([("", tuple(automaton.reach([0], "^") for automaton in automata))])
    seen, work = set(), 0
    while pending:
        text, position = pending.popleft()
        pairs = list(zip(automata, position, strict=True))
        *wanted, unwanted = (1 in a.reach(states, "$" if text else "^$") for a, states in pairs)
        if len(text) >= least and all(wanted) and not unwanted:
            return text
        if len(text) >= greatest or 1 in position[-1]:
            continue
        work += len(alphabet) * sum(map(len, position))
        if work > _MAX_WORK:
            raise Undecidable("too large")
        for code in alphabet:
            following = tuple(automaton.step(states, code) for automaton, states in pairs)
            if (key := (following, min(len(text) + 1, least))) not in seen:
                seen.add(key)
                pending.append((text + chr(code), following))
    return None

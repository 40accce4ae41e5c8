"""Find where a hunk belongs in a file.

A hunk is placed by its text. Its line number only decides between several places that fit, and
its counts only between several readings of a sloppy hunk.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from .model import Hunk, PatchError, quote

# What may follow a complete hunk without being part of it: an indented line, a rule or a bullet.
_REMARK = re.compile(r"$| |--|- \S")


@dataclass(frozen=True)
class Edit:
    """A placed hunk. Positions are those of the file's lines, from 0."""

    span: range  # with its context
    removed: frozenset[int]
    added_before: dict[int, list[str]]

    def collides_with(self, other: "Edit") -> bool:
        return bool(self.removed & other.removed)

    def is_revised_by(self, other: "Edit") -> bool:
        return self.collides_with(other) or bool(
            not (self.removed or other.removed) and self.added_before.keys() & other.added_before
        )


def edited(lines: Sequence[str], edits: Sequence[Edit]) -> str:
    removed = {position for edit in edits for position in edit.removed}
    added: dict[int, list[str]] = {}
    for edit in edits:
        for position, texts in edit.added_before.items():
            added.setdefault(position, []).extend(texts)
    result: list[str] = []
    for position, line in enumerate(lines):
        result += added.get(position, ())
        if position not in removed:
            result.append(line)
    result += added.get(len(lines), ())
    # A line that was the last may be so no longer.
    return "".join([*(line.removesuffix("\n") + "\n" for line in result[:-1]), *result[-1:]])


def place(label: str, lines: Sequence[str], hunk: Hunk, earlier: Sequence[Edit]) -> Edit:
    """The first reading of the hunk that fits. If none does, the first one's fault is raised."""
    faults = []
    for body in dict.fromkeys(map(_with_line_ends, _readings(hunk, is_new_file=not lines))):
        if all(line[0] == " " for line in body):
            return Edit(range(0), frozenset(), {})
        try:
            return _edit(lines, body, _locate(label, lines, body, hunk, earlier))
        except PatchError as fault:
            faults.append(fault)
    raise faults[0]


def _readings(hunk: Hunk, *, is_new_file: bool) -> Iterator[list[str]]:
    """What the hunk may mean, the likeliest first, with a mark at the start of every line."""
    whole = list(hunk.lines)
    while whole and not whole[-1]:
        whole.pop()
    if is_new_file:  # It has no context, so a blank line can only be an added one.
        yield [line if line.strip() else "+" for line in whole]
    length = _counted_length(hunk)
    counted = [line or " " for line in hunk.lines[:length]]
    if length >= len(whole):
        yield counted
    sloppy = [[line or " " for line in whole], _blanks_like_neighbours(whole)]
    yield from sorted(sloppy, key=lambda body: _counts(body) != hunk.counts)
    if length and all(map(_REMARK.match, whole[length:])):
        yield counted


def _counted_length(hunk: Hunk) -> int:
    """How many lines git would take as the hunk, or 0 if no number of them has its counts."""
    old = new = length = 0
    for number, line in enumerate(hunk.lines, start=1):
        old += line[:1] not in ("+", "\\")
        new += line[:1] not in ("-", "\\")
        if (old, new) == hunk.counts:
            length = number
    return length


def _counts(body: Sequence[str]) -> tuple[int, int]:
    return sum(line[0] in " -" for line in body), sum(line[0] in " +" for line in body)


def _blanks_like_neighbours(lines: Sequence[str]) -> list[str]:
    """Empty lines between two added lines are added, and between two removed ones removed."""
    body: list[str] = []
    for has_text, group in groupby(lines, key=bool):
        run = list(group)
        if not has_text:
            following = lines[len(body) + len(run)][0]
            run = [following if body and body[-1][0] == following else " "] * len(run)
        body += run
    return body


def _with_line_ends(body: Sequence[str]) -> tuple[str, ...]:
    """Every line gets a line feed, unless `\\ No newline at end of file` follows it."""
    ended: list[str] = []
    for line in body:
        if line[0] != "\\":
            ended.append(f"{line}\n")
        elif ended:
            ended[-1] = ended[-1].removesuffix("\n")
    return tuple(ended)


def _locate(
    label: str, lines: Sequence[str], body: Sequence[str], hunk: Hunk, earlier: Sequence[Edit]
) -> int:
    old = [line[1:] for line in body if line[0] != "+"]
    places = _places(lines, old) or _places(_stripped(lines), _stripped(old))
    if not places:
        present = set(_stripped(lines))
        missing = next((line for line in _stripped(old) if line not in present), None)
        cause = "its lines are not together in that order"
        if missing is not None:
            cause = f"the file has no line {quote(missing)}"
        raise PatchError(f"The diff does not apply: in {label}, {cause}.")
    if len(places) == 1:
        return places[0]
    if hunk.stated_line is not None:
        # A hunk that only inserts states the line that it follows; any other, its own first line.
        stated = hunk.stated_line - bool(old)
        # Git takes a hunk with context and the right counts. One with no context after it is at
        # the end of the file, and any other at the nearest place that no earlier hunk has taken.
        git_takes_it = _counts(body) == hunk.counts and any(line[0] == " " for line in body)
        has_context_after = body[-1][0] == " "
        if git_takes_it and not has_context_after and places[-1] + len(old) == len(lines):
            return places[-1]
        if stated in places:
            return stated
        if git_takes_it and has_context_after:
            taken = {position for edit in earlier for position in edit.span}
            if free := [at for at in places if taken.isdisjoint(range(at, at + len(old)))]:
                return min(free, key=lambda at: (abs(at - stated), -at))
    raise PatchError(
        f"The diff is ambiguous: {label} fits in {len(places)} places. Add context lines."
    )


def _places(lines: Sequence[str], old: list[str]) -> list[int]:
    return [at for at in range(len(lines) - len(old) + 1) if lines[at : at + len(old)] == old]


def _stripped(lines: Sequence[str]) -> list[str]:
    return [line.rstrip() for line in lines]


def _edit(lines: Sequence[str], body: Sequence[str], start: int) -> Edit:
    # A diff that has lost a CRLF file's carriage returns must not leave it with mixed line ends.
    matched = lines[start : start + _counts(body)[0]]
    in_file, in_hunk = (any(line.endswith("\r\n") for line in side) for side in (matched, body))
    ending = "\r\n" if in_file and not in_hunk else "\n"
    position, removed, added_before = start, set(), dict[int, list[str]]()
    for line in body:
        if line[0] == "+":
            added_before.setdefault(position, []).append(line[1:].replace("\n", ending))
            continue
        if line[0] == "-":
            removed.add(position)
        position += 1
    return Edit(range(start, position), frozenset(removed), added_before)

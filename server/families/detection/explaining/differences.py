"""Say of each place where two versions differ what changed, and on which side."""

from collections import defaultdict
from collections.abc import Sequence

from .....contracts.compare import Change, compare
from .....contracts.openapi.normalise import normalise
from .....contracts.paths import FieldPath, place
from ....core.explanation import Explanation
from ....core.family import Observation
from ....spec_generator.scenario import index_findings
from ..differences import Difference, differences
from ..keys import versions_key

_SIDE_OF = {"parameter": "request", "header": "response"}
_NEVER_SENT = {"request": "readOnly", "response": "writeOnly"}


def explain_differences(observation: Observation) -> list[Explanation]:
    spec = observation["api_spec"]
    by_place = index_findings(*versions_key(observation))
    changes: dict[FieldPath, list[Change]] = defaultdict(list)
    for change in compare(normalise(spec["v1"]), normalise(spec["v2"])):
        changes[place(change.path)].append(change)
    written = {place(each.path): each for each in differences(observation)}
    renamed = {(*where[:-1], change.renamed_to) for where, at in changes.items() for change in at}

    # Branches share the names of their fields, so moving a branch looks like editing those fields.
    unions = [where for where, each in written.items() if "branch order" in each.changed]

    found = []
    for where in {**written, **changes}:
        finding = by_place.get(where)
        # The new name of a renamed field, or a place inside a fault, is no difference of its own.
        if finding and place(finding.field_path) != where:
            continue
        if where in changes:
            found.append(_judged(changes[where], breaks=finding is not None))
        elif where not in renamed and not any(_is_inside(where, union) for union in unions):
            found.append(_without_effect(written[where]))
    return found


def _is_inside(where: FieldPath, holder: FieldPath) -> bool:
    return where != holder and where[: len(holder)] == holder


def _judged(changes: Sequence[Change], *, breaks: bool) -> Explanation:
    told = [change for change in changes if change.verdict == "breaking" or not breaks]
    first = told[0]
    reason = "; ".join(dict.fromkeys(f"{c.side or 'operation'}, {c.message}" for c in told))
    marks = {
        "operation": first.operation,
        "side": first.side,
        "location": first.location,
        "path": list(first.field),
        "changes": list(dict.fromkeys(change.kind for change in told)),
    }
    verdict = "breaking_change" if breaks else "safe"
    return Explanation("difference", first.path, breaks, verdict, reason, marks)


def _without_effect(difference: Difference) -> Explanation:
    """A difference in the text for which the engine finds no change."""
    part, was, now = difference.part, difference.was, difference.now
    side = None if part == "operation" else _SIDE_OF.get(part, part)
    hidden = _NEVER_SENT.get(side or "", "")
    if was.get(hidden) or now.get(hidden):
        what = f"it is {hidden}, and so never sent"
    elif not (was and now):
        what = f"it was {'added' if now else 'removed'} with what holds it"
    elif difference.changed == ["name"]:
        what = f"it is now written {now['name']}, and a header's case does not count"
    else:
        what = f"{' and '.join(difference.changed)} changed, but it admits the same values"
    marks = {
        "operation": difference.address[0],
        "side": side,
        "location": difference.location,
        "path": list(difference.address[2:]),
        "changes": [],
    }
    reason = f"{side or 'operation'}, {what}"
    return Explanation("difference", difference.path, False, "safe", reason, marks)

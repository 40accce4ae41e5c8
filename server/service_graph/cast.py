"""The consumers of an incident.

Each one that is meant to break has safe twins with the same shape and the same words. What differs
is only which operation meets which use of the field, and which field is forwarded to whom.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from ...contracts.model import Json
from ...contracts.paths import ITEMS, FieldPath, format_path, parse_path
from ..dice import Dice
from ..material.drafts import Draft
from ..material.writing import OperationDraft
from .changes import Use, json_type
from .plots import Plot

_STRICT_SHARE = 0.3
_FED_SHARE = 0.5
_QUALIFIERS = ("source", "synced", "cached", "reported", "latest", "recorded", "current", "origin")


@dataclass(slots=True, eq=False)
class Member:
    """A consumer before it has its name."""

    calls: list[dict[str, Json]]
    fragile: bool = False
    migrated: bool = False
    feeds: list[tuple["Member", dict[str, Json]]] = field(default_factory=list)
    name: str = ""


@dataclass(frozen=True, slots=True)
class Caster:
    plot: Plot
    other_fields: int  # that each call uses beside the changed one
    spell: Callable[[str], str]
    rng: Dice

    def family(self, twins: int) -> list[Member]:
        """One consumer that the change is meant to break, and its safe twins."""
        uses, rng = self.plot.uses, self.rng
        aside = rng.choice(uses.tolerant or [{}]) if rng.random() < 0.75 else self._bait()
        fragile = self._member(rng.choice(uses.fragile), aside, fragile=True)
        return [fragile, *(self.safe(migrant=index == 0) for index in range(twins))]

    def _bait(self) -> Use:
        """A use that would break, if it were not made of the sibling."""
        return self.rng.choice([*self.plot.uses.fragile, *self.plot.uses.decoys])

    def safe(self, *, migrant: bool = False) -> Member:
        uses, sibling, rng = self.plot.uses, self.plot.sibling, self.rng
        if migrant and uses.strict_migrant:
            use = rng.choice(uses.migrated or [{}])
            return self._member(use, self._bait(), migrated=True, strict=True)
        if sibling and not (uses.tolerant or migrant):
            # Otherwise every safe consumer would have moved on, and the pins would tell.
            return Member([self._call(sibling, self._bait()), self._call(sibling, self._bait())])
        migrated = bool(uses.migrated) and (migrant or not uses.tolerant)
        use = rng.choice(uses.migrated if migrated else uses.tolerant)
        if self.plot.side == "response" and not migrated and rng.random() < 0.15:
            use = {}
        mentioned = bool(self.plot.path) and self.plot.path[-1] in use
        relaxed = mentioned and uses.tolerant and rng.random() < 0.2
        aside = rng.choice(uses.tolerant) if relaxed else self._bait()
        return self._member(use, aside, migrated=migrated)

    def _member(
        self,
        use: Use,
        aside: Use,
        *,
        fragile: bool = False,
        migrated: bool = False,
        strict: bool = False,
    ) -> Member:
        plot, rng = self.plot, self.rng
        calls = [self._call(plot.old, use)]
        if plot.sibling:
            calls.append(self._call(plot.sibling, aside))
        if plot.new is None:
            # The one call that copes with a missing operation is the one that needs to, or not.
            if not fragile:
                calls[0]["optional"] = True
            if plot.sibling and rng.random() < (0.8 if fragile else 0.2):
                calls[1]["optional"] = True
        elif strict:
            calls[0]["known_fields"] = _known_fields(plot.new)
        elif plot.side == "response" and plot.sibling and rng.random() < _STRICT_SHARE:
            # A parser that knows every field of both versions, or a strict one elsewhere.
            if rng.random() < 0.5:
                calls[0]["known_fields"] = _known_fields(plot.old, plot.new)
            else:
                calls[1]["known_fields"] = _known_fields(plot.sibling)
        return Member(calls, fragile, migrated)

    def _call(self, operation: OperationDraft, use: Use) -> dict[str, Json]:
        call: dict[str, Json] = {"operation": operation.name}
        if operation.request:
            in_request = self.plot.side == "request"
            call["sends"] = self._body(operation.request, use if in_request else None)
        if operation.response:
            call["reads"] = self._reads(operation.response, use)
        return call

    def _body(self, body: Draft, use: Use | None) -> Json:
        """A body with what is required and a little more, and the changed field as `use` has it."""
        route = [name for name in self.plot.path if name != ITEMS]

        def build(draft: Draft, route: list[str | int]) -> Json:
            members = []
            for child in draft.children:
                if route == [child.name]:
                    continue
                if not child.scalar:
                    members.append(
                        (child.name, build(child, route[1:] if route[:1] == [child.name] else []))
                    )
                elif child.required or self.rng.random() < 0.25 * self.other_fields:
                    members.append((child.name, child.sample(self.rng)))
            if use and len(route) == 1:
                members.insert(self.rng.randint(0, len(members)), *use.items())
            return dict(members) if draft.array is None else [dict(members)]

        return build(body, route if use is not None else [])

    def _reads(self, body: Draft, use: Use) -> dict[str, Json]:
        rng = self.rng
        root: FieldPath = () if body.array is None else (ITEMS,)
        changed = (*root, *self.plot.path[self.plot.path[:1] == (ITEMS,) :])
        others = [(path, f) for path, _, f in body.walk() if f.scalar and path != changed]
        count = min(self.other_fields + (not use), len(others))
        reads = [(format_path(path), self._plain_read(f)) for path, f in rng.sample(others, count)]
        for name, read in use.items():
            if "fallback" in read:
                read = {**read, "fallback": format_path((*changed[:-1], read["fallback"]))}
            reads.insert(rng.randint(0, len(reads)), (format_path((*changed[:-1], name)), read))
        return dict(reads)

    def _plain_read(self, field: Draft) -> dict[str, Json]:
        """A read of an unchanged field, as tolerant or as picky as the others look."""
        read: dict[str, Json] = {"type": json_type(field)}
        luck = self.rng.random()
        if luck < 0.2:
            read["optional"] = True
        elif luck < 0.3:
            read["type"] = [read["type"], "null"]
        elif luck < 0.5 and "enum" in field.schema and field.array is None:
            read["enum"] = field.schema["enum"]
        return read

    def chain(self, family: list[Member], hops: int, others: list[Member]) -> list[Member]:
        """Layers of dependants. Every member publishes two fields, and each finds one reader."""
        published = [entry for member in family for entry in self._publish(member)]
        # Others take sound feeds too, or having a feed would clear a consumer's own calls.
        sound = [(source, name) for source, name, _ in published if not source.fragile]
        for other in others:
            if self.rng.random() < _FED_SHARE:
                other.feeds += [(s, {"reads": [name]}) for s, name in self.rng.sample(sound, 2)]
        dependants = []
        for hop in range(1, hops + 1):
            self.rng.shuffle(published)
            layer = [self.safe() for _ in family]
            dealt, published = published, []
            for index, (source, name, stem) in enumerate(dealt):
                reader = layer[index % len(layer)]
                feed: dict[str, Json] = {"reads": [name]}
                if hop < hops:
                    taken = [name, *(n for member, n, _ in published if member is reader)]
                    feed["forwards"] = {name: self._new_name(stem, taken)}
                    published.append((reader, feed["forwards"][name], stem))
                reader.feeds.append((source, feed))
            dependants += layer
        return dependants

    def _publish(self, member: Member) -> list[tuple[Member, str, str]]:
        """Each call forwards one field: the changed one, if it reads that."""
        uses = self.plot.uses
        changed = {name for use in (*uses.fragile, *uses.tolerant, *uses.migrated) for name in use}
        published: list[tuple[Member, str, str]] = []
        for call in member.calls:
            stems = {
                path: str([s for s in parse_path(path) if s != ITEMS][-1]) for path in call["reads"]
            }
            path = self.rng.choice([p for p in stems if stems[p] in changed] or list(stems))
            name = self._new_name(stems[path], [name for _, name, _ in published])
            call["forwards"] = {path: name}
            published.append((member, name, stems[path]))
        return published

    def _new_name(self, stem: str, taken: list[str]) -> str:
        names = [self.spell(f"{qualifier}_{stem}") for qualifier in _QUALIFIERS]
        return self.rng.choice([name for name in names if name not in taken])


def _known_fields(*operations: OperationDraft) -> list[str]:
    bodies = [operation.response for operation in operations if operation.response]
    paths = (format_path(path) for body in bodies for path, _, f in body.walk() if f.scalar)
    return sorted(set(paths))


def declaration(member: Member, description: str, rng: Dice) -> dict[str, Json]:
    """The member as a consumer's declaration, less its pin and whether it can be redeployed."""
    calls = rng.shuffled(member.calls)
    feeds = [{"service": source.name, **feed} for source, feed in member.feeds]
    used = [name for call in calls for name in (*call.get("reads", ()), *_sent(call.get("sends")))]
    used += [name for feed in feeds for name in feed["reads"]]
    return {
        "name": member.name,
        "description": description,
        "fields_consumed": sorted(set(used)),
        "spec_excerpt": {"calls": calls, **({"feeds": feeds} if feeds else {})},
    }


def _sent(value: Json, path: FieldPath = ()) -> list[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return _sent(value[0], (*path, ITEMS))
    if isinstance(value, dict):
        return [name for key, item in value.items() for name in _sent(item, (*path, key))]
    return [format_path(path)] if path else []

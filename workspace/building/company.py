"""Draw a company: its services, its candidate changes, and the modules that each one reaches.

Nothing here knows which candidate the episode will have, so no service's code can tell.
"""

from dataclasses import dataclass, field, replace

from .idioms.idiom import MESSAGES, Style
from .idioms.reach import CLIENT_LIBRARY
from .impact import breaks
from .levels import HARMLESS_REVIEWS, Level, Slot
from .model import Candidate, Company, Consumer, Hop, Module, Operation, Reader, Source
from .modules import ModuleDrawer
from .operations import draw_operation
from .vocabulary import Draws, FieldType, Vocabulary, chance, subject_of

_FROZEN_SERVICES = {
    "android_app": "Serves the Android app that customers have installed.",
    "ios_app": "Serves the iOS app that customers have installed.",
    "partner_link": "Runs at a partner, who updates it twice a year.",
    "vendor_appliance": "A vendor's sealed appliance in the data centre.",
    "regulator_link": "A certified link to the regulator.",
}
_TYPE_WEIGHTS = {
    FieldType.MONEY: 3,
    FieldType.OPTIONAL_MONEY: 1,
    FieldType.STATUS: 2,
    FieldType.TIME: 2,
}
_SHARED_LIBRARY_CHANCE = 0.5
# The rarest module that is asked for turns up about once in a hundred draws.
_MAX_DRAWS = 20_000


def draw_company(
    vocabulary: Vocabulary, level: Level, *, for_review: bool, with_held_out: bool, rng: Draws
) -> Company:
    field_type = rng.weighted(list(_TYPE_WEIGHTS), list(_TYPE_WEIGHTS.values()))
    subject = subject_of(vocabulary, field_type)
    frozen = rng.shuffled(list(_FROZEN_SERVICES))[: level.frozen]
    # The business's own services come first in the vocabulary, and are used first.
    names = list(vocabulary.consumers)[: max(level.services, 25)]
    services = frozen + rng.shuffled(names)[: level.services - 1 - level.frozen]
    drawer = ModuleDrawer(vocabulary, subject, level.number, with_held_out, rng)
    builder = _Builder(level, drawer, services, frozen, rng)
    candidates = [builder.candidate(for_review) for _ in range(level.candidates)]
    builder.give_everyone_an_outcome()
    return Company(
        replace(vocabulary, consumers={**vocabulary.consumers, **_FROZEN_SERVICES}),
        subject,
        tuple(sorted(services)),
        tuple(sorted(frozen)),
        # Sorted, since the order of drawing puts victims first.
        tuple(sorted(builder.modules, key=lambda module: (module.service, module.feature))),
        tuple(candidates),
        _shared_views(candidates, level.shared_views, rng),
    )


def _shared_views(
    candidates: list[Candidate], count: int, rng: Draws
) -> dict[Operation, Operation]:
    """Pairs from two candidates, so that a change is never to both."""
    unpaired = rng.shuffled(
        [
            (candidate, operation)
            for candidate in candidates
            for operation in candidate.operations
            if operation.style is not Style.WRITE
        ]
    )
    pairs: dict[Operation, Operation] = {}
    while unpaired and len(pairs) < count:
        candidate, borrower = unpaired.pop()
        if lender := next((each for each in unpaired if each[0] is not candidate), None):
            unpaired.remove(lender)
            pairs[borrower] = lender[1]
    return pairs


def hops_that_lose_the_version(consumer: Consumer) -> list[Hop]:
    """Those that pass the producer's own records on to the consumer, without their version."""
    hops = consumer.source.hops
    return [hop for hop in hops if hop.offers.is_untouched and not hop.keeps_version]


@dataclass(slots=True)
class _Builder:
    level: Level
    drawer: ModuleDrawer
    services: list[str]
    frozen: list[str]
    rng: Draws
    modules: list[Module] = field(default_factory=list)
    _origins: list[Source] = field(default_factory=list)
    _victims: set[str] = field(default_factory=set)  # of any candidate
    _features: dict[str, list[str]] = field(default_factory=dict)
    # Of the candidate at hand: the services that it does not reach yet, and hops it must deploy.
    _free: list[str] = field(default_factory=list)
    _hops_to_deploy: int = 0

    def candidate(self, for_review: bool) -> Candidate:
        rng, slots = self.rng, self.level.slots
        counts = [
            rng.randint(*slot.reviewed_victims) if for_review else slot.victims for slot in slots
        ]
        if for_review and chance(rng, 1 / HARMLESS_REVIEWS):
            counts = [0] * len(slots)
        unharmed = rng.shuffled([name for name in self.services if name not in self._victims])
        # Every later candidate must be left a victim.
        spare = self.level.candidates - 1 - len(self._origins) // len(slots)
        chosen = unharmed[: min(sum(counts), len(unharmed) - spare)]
        self._victims.update(chosen)
        others = rng.shuffled([name for name in self.services if name not in chosen])
        self._free = sorted(others, key=lambda name: len(self._features.get(name, ())))
        self._hops_to_deploy = 0

        operations, victims = [], []
        # Frozen victims take the last seats, which are never the distant ones.
        chosen.sort(key=lambda name: name in self.frozen)
        distant = [
            [chosen.pop(0) for _ in range(min(slot.distant_victims, count, len(chosen)))]
            for slot, count in zip(slots, counts, strict=True)
        ]
        chosen = rng.shuffled(chosen)
        for slot, count, far in zip(slots, counts, distant, strict=True):
            near, chosen = chosen[: count - len(far)], chosen[count - len(far) :]
            origin = self._origin(slot)
            operations.append(origin.operation)
            victims += self._fill(slot, origin, far, near)
        return Candidate(tuple(operations), tuple(victims))

    def give_everyone_an_outcome(self) -> None:
        with_outcome = {module.service for module in self.modules if not isinstance(module, Hop)}
        for service in self.services:
            if service not in with_outcome:
                reached = {m.source.operation for m in self.modules if m.service == service}
                unused = [origin for origin in self._origins if origin.operation not in reached]
                origin = self.rng.choice(unused or self._origins)
                self._keep([], self._unharmed(service, [origin], hops_left=0)[1])

    def _origin(self, slot: Slot) -> Source:
        vocabulary, subject = self.drawer.vocabulary, self.drawer.subject
        taken = [origin.operation.feature for origin in self._origins]
        operation: Operation = draw_operation(
            vocabulary, subject, self.level, slot, taken, self.rng
        )
        self._origins.append(
            Source(operation, vocabulary.producer, operation.style, operation.address, subject.name)
        )
        return self._origins[-1]

    def _fill(self, slot: Slot, origin: Source, far: list[str], near: list[str]) -> list[Consumer]:
        """Give the operation its victims, and then others until it reaches enough services."""
        seats = slot.reach - len(far) - len(near)
        sources, victims = [origin], []
        for place, service in enumerate(far + near):
            # Hops leave half of the seats to consumers that the change does not break.
            hops_left = 0 if service in self.frozen else max(seats - slot.reach // 2, 0)
            if service in far and service not in self.frozen and origin.style is not Style.WRITE:
                stored = place == 0 and origin.style in MESSAGES and self.level.max_hops > 1
                hops, victim = self._distant_victim(service, origin, stored)
            else:
                hops, victim = self._victim(service, origin, hops_left)
            self._keep(hops, victim)
            sources += [hop.offers for hop in hops]
            victims.append(victim)
            seats -= len(hops)
        while seats > 0:
            hops, consumer = self._unharmed(self._free.pop(0), sources, seats - 1)
            self._keep(hops, consumer)
            sources += [hop.offers for hop in hops]
            seats -= 1 + len(hops)
        return victims

    def _victim(self, service: str, origin: Source, hops_left: int) -> tuple[list[Hop], Consumer]:
        """It shares no hop and no library with another victim, so no one edit mends two."""
        count = self._hop_count(origin, hops_left)
        for _ in range(_MAX_DRAWS):
            hops, consumer = self._chain(service, origin, count)
            to_deploy = len(hops_that_lose_the_version(consumer)) * self.level.covers_hops
            if breaks(consumer) and self._hops_to_deploy + to_deploy <= self.level.hops_to_deploy:
                self._hops_to_deploy += to_deploy
                return hops, consumer
        raise AssertionError(f"No idioms break under {origin.operation}.")

    def _distant_victim(
        self, service: str, origin: Source, stored: bool
    ) -> tuple[list[Hop], Consumer]:
        between = self._deployable()[: self.level.max_hops]
        taken = {name: self._features.get(name, ()) for name in between}
        for _ in range(_MAX_DRAWS):
            if hops := self.drawer.renaming_hops(origin, taken):
                consumer = self._consumer(service, hops[-1].offers)
                if breaks(consumer) and (consumer.source.is_stored or not stored):
                    return hops, consumer
        raise AssertionError(f"No idioms break behind renames of {origin.operation}.")

    def _unharmed(
        self, service: str, sources: list[Source], hops_left: int
    ) -> tuple[list[Hop], Consumer]:
        count = self._hop_count(sources[0], hops_left)
        for _ in range(_MAX_DRAWS):
            joins_a_hop = not count and chance(self.rng, self.level.hop_chance)
            source = self.rng.choice(sources) if joins_a_hop else sources[0]
            hops, consumer = self._chain(service, source, count)
            consumer = self._sharing_a_library(consumer)
            if not breaks(consumer):
                return hops, consumer
        raise AssertionError(f"No idioms survive {sources[0].operation}.")

    def _sharing_a_library(self, consumer: Consumer) -> Consumer:
        """At times, the consumer with a library that another one has for the same source."""
        if not (isinstance(consumer, Reader) and consumer.library):
            return consumer
        alike = [
            module
            for module in self.modules
            if module.source is consumer.source
            and module.arrangement is consumer.arrangement
            and isinstance(module, Reader)
        ]
        if not alike or not chance(self.rng, _SHARED_LIBRARY_CHANCE):
            return consumer
        other = self.rng.choice(alike)
        if consumer.arrangement is CLIENT_LIBRARY:
            return replace(consumer, library=other.library, call=other.call)
        return replace(consumer, library=other.library, reading=other.reading)

    def _hop_count(self, origin: Source, hops_left: int) -> int:
        most = 0 if origin.style is Style.WRITE else min(self.level.max_hops, hops_left)
        most = min(most, len(self._deployable()))
        count = 0
        while count < most and chance(self.rng, self.level.hop_chance):
            count += 1
        return count

    def _chain(self, service: str, source: Source, count: int) -> tuple[list[Hop], Consumer]:
        hops = self._hops(source, count)
        return hops, self._consumer(service, hops[-1].offers if hops else source)

    def _hops(self, source: Source, count: int) -> list[Hop]:
        hops = []
        for service in self._deployable()[:count] if count else ():
            hops.append(self.drawer.hop(service, source, self._features.get(service, ())))
            source = hops[-1].offers
        return hops

    def _consumer(self, service: str, source: Source) -> Consumer:
        return self.drawer.consumer(service, source, self._features.get(service, ()))

    def _deployable(self) -> list[str]:
        return [name for name in self._free if name not in self.frozen]

    def _keep(self, hops: list[Hop], consumer: Consumer) -> None:
        for hop in hops:
            self._free.remove(hop.service)
        if isinstance(consumer, Reader):
            self.drawer.libraries.add(consumer.library)
        modules: list[Module] = [*hops, consumer]
        for module in modules:
            self._features.setdefault(module.service, []).append(module.feature)
        self.modules += modules

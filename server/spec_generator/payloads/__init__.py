"""The four tasks that hold a payload against its schema.

Neither the schema nor the payload says where the faults are, for these reasons.

1. Every place that can be faulty is a pair: two schemas and two values, of which each value fits
   its own schema only. A fair coin picks the schema to show, and the payload gets its value.
2. Only when the whole schema and the whole payload are written are the faulty pairs drawn, evenly
   from all. Crossing a pair gives the payload the other value, and never touches the schema. So
   the schema is independent of the faults.
3. The value shown is the first or the second with even odds, whether or not the pair is crossed,
   since the coin is fair. Nothing else in the payload depends on the coin: the other rows of an
   array hold values that fit both schemas. So the payload is independent of the faults too.
4. Whatever picks or refuses a pair looks at both of its halves alike, before any is crossed.
5. Both values of a pair are present, and `required` is drawn apart from the pair. A field goes
   missing only in a pair of two names, of which the schema requires one and the payload has one.

From one half, a place is therefore faulty with the odds of faults to pairs if it is a pair, and
never if it is not. From difficulty 3 those odds are at most a fifth, counting true pairs only.
At difficulty 1 every field is a pair of values, so none is missing. There is no fault without a
twin.
"""

import re
from dataclasses import dataclass
from itertools import chain

from pydantic_core import to_json

from ....contracts.paths import format_path
from ...core.options import DEFAULT_DIFFICULTY
from ...core.phase import encode_scene
from ...domains.attempts import UnsupportedError, first_fit, require
from ...domains.bodies import choose_body
from ...domains.business import materials
from ...domains.templates import Material, nested_members, scalar_members
from ...randomness import RandomSource
from ..scenario import Finding, Puzzle, fault_count, shuffled_later
from .candidates import Candidate, ValueCandidate
from .cases import cases_of
from .large_bodies import choose_large_body, whole_part
from .levels import Level, Style, levels
from .sources import Source, sources
from .writer import Writer

_MAX_BYTES = 31_000  # of the scene, which bounds the prompt
_MAX_OUTLINE_WORDS = 125  # at difficulty 1, which keeps its prompt short
_WORD = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,2}|\d|[^\w\s]{1,3}|_")
_UNSAID = re.compile(r'"(type|enum|format|pattern|minimum|maximum|items)":|"')


@dataclass(frozen=True, slots=True)
class PayloadTask:
    style: Style
    levels: tuple[Level, ...]

    def __call__(
        self,
        material: Material,
        difficulty: int,
        rng: RandomSource,
        briefing: str,
        faults: int | None = None,
    ) -> Puzzle:
        """`faults` is from 0 up to the level's own, which is the default. It changes no size."""
        level = self.levels[difficulty - 1]
        faults = fault_count(faults, level.faults)
        usable = sources(material, self.style, level)
        if not usable:
            about_auth, side = self.style.about_auth, self.style.side
            kind = "OAuth or API-key request" if about_auth else f"JSON {side} body"
            fields = "fields, some of them nested" if level.depth else "top-level fields"
            raise UnsupportedError(f"it has no {kind} with {level.fewest_pairs} {fields}")
        return first_fit(lambda: self._draw(rng.choice(usable), level, faults, rng, briefing))

    def _draw(
        self, source: Source, level: Level, faults: int, rng: RandomSource, briefing: str
    ) -> Puzzle:
        fields = min(level.fields, source.room)
        if level.small:
            body = choose_body(source.body, fields, level.depth, rng)
        else:
            body = choose_large_body(source.body, fields, self.style.top_share, level, rng)
        writer = Writer(level, self.style, fields - level.fewest_pairs, rng)
        schema, payload = writer.write(body)
        candidates = writer.candidates
        require(len(candidates) >= level.fewest_pairs, "its bodies have too few fields")
        if level.difficulty == 1:
            words = sum(map(_words, candidates))
            require(words <= _MAX_OUTLINE_WORDS, "its fields take too many words")
        version = f"{rng.randint(1, 6)}.{rng.below(13)}.0"
        document = source.document(version, schema, writer.components())

        violations = [candidates.pop(rng.below(len(candidates))).cross() for _ in range(faults)]
        writer.drop_absent_fields()
        scene = encode_scene(task_description=briefing, payload=payload).replace(
            b'"api_spec":{}', b'"api_spec":' + document.encode(), 1
        )
        require(len(scene) <= _MAX_BYTES, "its schemas are too long")
        by_place = {
            path: Finding(format_path(path), violation_type, description)
            for path, violation_type, description in violations
        }
        hint_order = shuffled_later([*by_place, *[c.path for c in candidates]], rng)
        return Puzzle(scene, tuple(by_place.values()), by_place, hint_order)


def warm_up() -> None:
    """Build all that the training domains need by default. The rest is built when first drawn."""
    for material in materials("train"):
        for task in TASKS:
            level = task.levels[DEFAULT_DIFFICULTY - 1]
            usable = sources(material, task.style, level)
            for source in usable:
                source.document("", "", "")
            for body in {source.body for source in usable}:
                fields = list(chain(*scalar_members(body)))
                for part in nested_members(body, level.depth, False) if level.depth else ():
                    fields += whole_part(part, level.depth - 1, False).scalars()
                for field in fields:
                    cases_of(field)


def _words(candidate: Candidate) -> int:
    """About the most that the pair can add to an outline, whichever halves are shown."""
    assert isinstance(candidate, ValueCandidate)
    case = candidate.case
    values = [to_json(v).decode() for v in (case.matched, case.crossed)]
    schemas = [_UNSAID.sub("", schema) for schema in (case.schema, case.other_schema)]
    names = [format_path(candidate.path)]
    return sum(
        max(len(_WORD.findall(text)) for text in texts) for texts in (names, names, schemas, values)
    )


# A level's row gives its faults, its fewest pairs, its fields and its depth.
TYPE_MISMATCHES = PayloadTask(
    Style("request", type_share=0.6, flat=True),
    levels((1, 4, 4, 0), (2, 6, 9, 0), (4, 24, 28, 0), (5, 30, 34, 0), (6, 36, 40, 0)),
)
NESTED_OBJECTS = PayloadTask(
    Style("request", type_share=0.35, top_share=0.45, nested=True, extra_fields=True),
    levels((1, 4, 4, 1), (4, 10, 14, 1), (7, 35, 39, 2), (9, 45, 52, 2), (11, 55, 62, 3)),
)
RESPONSE_SCHEMA = PayloadTask(
    Style("response", type_share=0.1),
    levels((2, 4, 4, 0), (5, 13, 16, 1), (10, 50, 53, 2), (12, 60, 66, 2), (14, 70, 77, 3)),
)
AUTH_REQUEST = PayloadTask(
    Style("request", type_share=0.25, extra_fields=True, about_auth=True),
    levels((1, 4, 4, 0), (3, 8, 10, 0), (6, 30, 35, 1), (8, 40, 46, 2), (10, 50, 53, 2)),
)
TASKS = (TYPE_MISMATCHES, NESTED_OBJECTS, RESPONSE_SCHEMA, AUTH_REQUEST)

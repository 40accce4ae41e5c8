"""What a player can earn who knows the layout, and every consumer's slot, but not the change."""

from collections import Counter
from functools import cache
from itertools import product
from math import prod

import pytest

from api_contract_validator.server import rubric
from api_contract_validator.server.families.generation import FAULTLESS_SHARE
from api_contract_validator.server.service_graph.layouts import ANY, Layout, Slot, even, releases
from api_contract_validator.server.service_graph.levels import LEVELS

HIT, MISS = rubric.CONSUMER_TRACED.value, rubric.CONSUMER_MISSED.value
FALSE_FLAG = rubric.FALSE_FLAG.value
HARD = pytest.mark.parametrize("level", LEVELS[2:], ids=["3", "4", "5"])


def chances(layout, counts):
    """Of each release, given the chance of each number of affected consumers."""
    return {
        picks: share / len(releases(layout)[count]) / len(outcome)
        for count, share in counts.items()
        for outcome in releases(layout)[count]
        for picks in outcome
    }


def slots_of(layout, picks):
    return [slots[pick] for slots, pick in zip(layout.choices, picks, strict=True)]


def passing(layout, picks):
    return ANY.intersection(*(slot.mended_by for slot in slots_of(layout, picks)))


def best_answer(layout, most, faultless):
    """The mean reward of the best single-turn trace.

    Reward is convex in how many of a slot are named, so whole slots are enough. Two slots of one
    field are tried as well, and a third could only add more wrong names than right ones.
    """
    counts = dict.fromkeys(range(1, most + 1), (1 - faultless) / most)
    worlds = [
        (picks, chance / sum(slot.size for slot in slots_of(layout, picks)))
        for picks, chance in chances(layout, counts).items()
    ]

    def options(slots):
        # Slots of one size are interchangeable.
        by_size = {
            slot.size: [i for i, s in enumerate(slots) if s.size == slot.size] for slot in slots
        }
        indexes = [index for size, same in by_size.items() if size for index in same[:2]]
        sets = {(), *((a,) for a in indexes), *((a, b) for a in indexes for b in indexes if a < b)}
        return {tuple(sorted(slots[i].size for i in each)): each for each in sets}.values()

    def reward(answer):
        sizes = [
            {i: slots[i].size for i in own}
            for slots, own in zip(layout.fields, answer, strict=True)
        ]
        named = sum(sum(each.values()) for each in sizes)
        rights = ((sum(map(lambda s, p: s.get(p, 0), sizes, picks)), w) for picks, w in worlds)
        return sum(weight * max(2 * right - named, 0) for right, weight in rights)

    return max(faultless, *map(reward, product(*map(options, layout.fields))))


def best_probing(layout):
    """The best guided play's share of the oracle's return. Fields are independent."""

    @cache
    def later(size, left):
        """With so many slots untried, and the right one among them."""
        return max(
            0,
            HIT * size / left
            + (left > 1 and (FALSE_FLAG + later(size, left - 1)) * (1 - 1 / left)),
        )

    def field(size, slots):
        def opening(tried, each):
            """The first trace has `each` members of `tried` slots."""
            found = HIT * size - MISS * each + FALSE_FLAG * each * (tried - 1)
            rest = FALSE_FLAG * each * tried + (tried < slots and later(size, slots - tried))
            return MISS * size + (tried * found + (slots - tried) * rest) / slots

        return max(opening(*both) for both in product(range(slots + 1), range(1, size + 1)))

    shapes = [(slots[0].size, len(slots)) for slots in layout.fields]
    return sum(field(*shape) for shape in shapes) / (HIT * sum(size for size, _ in shapes))


def test_one_field_with_four_groups_would_pay_a_guess():
    assert best_probing(even([4])) == pytest.approx(0.234, abs=0.001)
    assert best_probing(even([9])) == pytest.approx(0.3125)
    assert best_answer(Layout((tuple(map(Slot, (1, 2, 3, 4))),)), 4, 0) == pytest.approx(0.25)


@HARD
def test_probing_earns_under_a_tenth(level):
    layout = level.fixed.tracing
    assert len(*releases(layout)[level.most_affected]) == prod(map(len, layout.fields))
    assert best_probing(layout) < 0.10


@pytest.mark.parametrize(
    "level", [*LEVELS[2:4], pytest.param(LEVELS[4], marks=pytest.mark.slow)], ids=["3", "4", "5"]
)
def test_the_best_single_answer_earns_under_a_ninth(level):
    assert best_answer(level.varied.tracing, level.most_affected, FAULTLESS_SHARE) < 0.11
    # This bounds the cascade, even if its fix were never wrong.
    assert best_answer(level.varied.fix, level.most_affected, 0) < 0.11


@pytest.mark.parametrize("difficulty", [1, 2, 3, 4, 5])
def test_each_strategy_passes_as_often_as_another_whatever_the_count(difficulty):
    level = LEVELS[difficulty - 1]
    counts = range(1, level.most_affected + 1)
    guided = product([level.fixed.fix, level.cascade], counts[-1:])
    for layout, count in [*guided, *product([level.varied.fix], counts)]:
        wins = Counter()
        for picks, chance in chances(layout, {count: 1}).items():
            wins.update(dict.fromkeys(passing(layout, picks), chance))
        assert list(wins.values()) == pytest.approx([1 / 3 if difficulty < 3 else 1 / 5] * 5)


@HARD
def test_a_quarter_break_and_each_under_at_most_a_quarter_of_the_candidates(level):
    for layout in (*level.fixed, *level.varied, level.cascade):
        assert layout.consumers == 4 * level.most_affected
        assert min(map(len, layout.fields)) >= 4

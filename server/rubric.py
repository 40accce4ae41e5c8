"""Every reward number. A step's reward is the sum of the named signals that it set off."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

MIN_SCORE, MAX_SCORE = 0.01, 0.99

# Reports beyond this many for each planted violation are spam.
REPORTS_PER_VIOLATION = 3


@dataclass(frozen=True, slots=True)
class Signal:
    name: str
    value: float

    def times(self, factor: float) -> "Signal":
        return Signal(self.name, tidy(self.value * factor))


MALFORMED_ACTION = Signal("malformed_action", -0.2)
UNPAID_MALFORMED_ACTION = Signal(MALFORMED_ACTION.name, 0.0)

CORRECT_VIOLATION = Signal("correct_violation", 1.0)
NEAR_MISS = Signal("near_miss", 0.3)
CORRECTED_TYPE = Signal("corrected_type", 0.7)
DUPLICATE_REPORT = Signal("duplicate_report", -0.1)
FALSE_POSITIVE = Signal("false_positive", -0.3)
HINT = Signal("hint", -0.5)
REPORT_SPAM = Signal("report_spam", -1.0)
COMPLETION_BONUS = Signal("completion_bonus", 0.5)

CONSUMER_TRACED = Signal("consumer_traced", 0.8)
CONSUMER_MISSED = Signal("consumer_missed", -0.5)
FALSE_FLAG = Signal("false_flag", -0.4)
UNKNOWN_SERVICE = Signal("unknown_service", -0.2)
NOTHING_NEW = Signal("nothing_new", -0.1)

FIX_VALIDATED = Signal("fix_validated", 2.0)
CONSUMER_BROKEN = Signal("consumer_broken", -1.0)
MALFORMED_PATCH = Signal("malformed_patch", -0.5)
STRATEGY_RULED_OUT = Signal("strategy_ruled_out", -0.3)
NEEDLESS_MIGRATION = Signal("needless_migration", -0.4)
NO_FIX = Signal("no_fix", -1.0)

TESTS_PASSED = Signal("tests_passed", 1.0)

# A workspace task pays once, at its end: all of this, or a share of it.
WORKSPACE_OUTCOME = Signal("workspace_outcome", 1.0)
PARTIAL_CREDIT = 0.3  # the most that a repair or a rollout earns if it is not complete

# A single turn. The first two are paid by `net_share`, and the last by what the trace earned.
REPORT = Signal("report", 1.0)
TRACE = Signal("trace", 1.0)
FIX = Signal("fix", 1.0)
FIX_FAILED = Signal("fix_failed", -0.5)
WRONG_TYPE_CREDIT = 0.5  # what a right path with a wrong type adds to `right`


@lru_cache(maxsize=4096)  # Rounding is slow, and the same few sums come up at every step.
def tidy(value: float) -> float:
    """Drop binary noise, so that three times 0.8 is 2.4 on the wire."""
    return round(value, 12) + 0.0


def total(signals: Iterable[Signal]) -> float:
    return tidy(sum([signal.value for signal in signals]))


def total_by_name(signals: Iterable[Signal]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for signal in signals:
        totals[signal.name] = tidy(totals.get(signal.name, 0.0) + signal.value)
    return totals


def tally(counts: Iterable[tuple[Signal, int]]) -> tuple[Signal, ...]:
    """One signal for each kind of event that happened, worth all its occurrences."""
    return tuple(signal.times(count) for signal, count in counts if count)


def net_share(right: float, wrong: int, faults: int) -> float:
    """What a whole answer earns: (right - wrong) / faults, and at least 0.

    Where there is no fault, the empty answer earns 1 and any other 0.
    """
    return tidy(max(right - wrong, 0) / faults) if faults else float(not wrong)


def partial_credit(share: float) -> float:
    return tidy(PARTIAL_CREDIT * share)


def is_mistake(signal: Signal) -> bool:
    """Whether the signal keeps an episode from being `perfect`."""
    return signal.value < 0 or signal == NEAR_MISS


def score(dense_return: float, flawless_return: float) -> float:
    """It follows the return, so that guessing cannot raise it."""
    return tidy(min(max(dense_return / flawless_return, MIN_SCORE), MAX_SCORE))


def final_reward(dense_return: float, flawless_return: float) -> float:
    """What the last step pays when `reward_mode` is `final`."""
    return tidy(min(max(dense_return / flawless_return, 0.0), 1.0))

"""pass@k, for problems that were played several times. An episode passes if it is perfect."""

from collections.abc import Iterable, Sequence
from math import comb

from .details import Detail


def pass_at(k: int, samples: Sequence[Detail]) -> float:
    """The chance that k of the samples, drawn without replacement, hold one that passes."""
    failures = sum(not sample.perfect for sample in samples)
    return 1 - comb(failures, k) / comb(len(samples), k)


def draw_sizes(problems: Iterable[Sequence[Detail]]) -> list[int]:
    """The values of k that are reported: none unless every problem has several samples."""
    most = min(map(len, problems))
    usual = {5, 10, 100, *(2**power for power in range(most.bit_length()))}
    return [*sorted(k for k in usual if k < most), most] if most > 1 else []

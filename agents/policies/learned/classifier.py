"""A gradient-boosted classifier of candidates. Only this module needs scikit-learn."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import ThreadpoolController

from .features import Features

_MAX_FEATURES = 160
_FEWEST_EXAMPLES = 10  # of a feature, and of each answer
_FOLDS = 5
# A category's rate is drawn towards the overall rate, as if by this many more sightings.
_CAUTION = 20

Matrix = NDArray[np.float64]
Classifier = Callable[[Sequence[Features]], list[float]]


class Example(NamedTuple):
    scenario: int
    features: Features
    right: float  # how right a guess at this candidate would be, from 0 to 1


def fit(examples: Sequence[Example]) -> Classifier:
    """A function that gives each candidate's chance of being a right guess."""
    right = np.array([example.right for example in examples], dtype=float)
    if min(right.sum(), len(right) - right.sum()) < _FEWEST_EXAMPLES:
        return lambda rows: [(float(right.sum()) + 1) / (len(right) + 2)] * len(rows)
    encoder = _Encoder([example.features for example in examples])
    numbers, codes = encoder.encode([example.features for example in examples])
    folds = np.array([example.scenario % _FOLDS for example in examples])
    # A row's own scenario must not count towards its categories' rates, or they would hold its
    # answer. For the same reason, whole scenarios are held out to decide when to stop.
    categories = np.empty((len(right), 2 * codes.shape[1]))
    for fold in range(_FOLDS):
        held = folds == fold
        table = _category_table(codes[~held], right[~held], encoder.categories)
        categories[held] = _looked_up(table, codes[held])
    matrix, held = np.hstack([numbers, categories]), folds == 0
    model = HistGradientBoostingClassifier(
        learning_rate=0.15, max_iter=120, max_leaf_nodes=16, max_bins=63, l2_regularization=5,
        early_stopping=True, n_iter_no_change=6, random_state=0,
    )  # fmt: skip
    x_val, y_val, weight_val = _weighted(matrix[held], right[held])
    with _threads().limit(limits=1):
        model.fit(
            *_weighted(matrix[~held], right[~held]),
            X_val=x_val, y_val=y_val, sample_weight_val=weight_val,
        )  # fmt: skip
    table = _category_table(codes, right, encoder.categories)

    def chances(rows: Sequence[Features]) -> list[float]:
        numbers, codes = encoder.encode(rows)
        with _threads().limit(limits=1), config_context(assume_finite=True):
            predicted = model.predict_proba(np.hstack([numbers, _looked_up(table, codes)]))
        return list(predicted[:, 1].tolist())

    return chances


def _weighted(matrix: Matrix, right: Matrix) -> tuple[Matrix, Matrix, Matrix | None]:
    """Rows, answers and weights. A row that is partly right appears once with each answer."""
    if np.all((right == 0) | (right == 1)):
        return matrix, right, None
    answers = np.repeat([1.0, 0.0], len(right))
    return np.vstack([matrix, matrix]), answers, np.concatenate([right, 1 - right])


@cache
def _threads() -> ThreadpoolController:
    """The audit has a process for each core, so OpenMP's threads would only compete."""
    return ThreadpoolController().select(user_api="openmp")


class _Encoder:
    """Turns the commonest features into columns: numbers as they are, and categories as codes."""

    def __init__(self, rows: Sequence[Features]) -> None:
        counts = Counter(key for row in rows for key in row)
        kept = [key for key, n in counts.most_common(_MAX_FEATURES) if n >= _FEWEST_EXAMPLES]
        samples = {key: next(row[key] for row in rows if key in row) for key in kept}
        self._numeric = [key for key in kept if not isinstance(samples[key], str)]
        self._codes: dict[str, dict[object, int]] = {}
        self.categories = 1  # Code 0 stands for every category that training never saw.
        for key in (key for key in kept if isinstance(samples[key], str)):
            seen = dict.fromkeys(row.get(key) for row in rows)
            self._codes[key] = {value: code for code, value in enumerate(seen, self.categories)}
            self.categories += len(seen)

    def encode(self, rows: Sequence[Features]) -> tuple[Matrix, NDArray[np.intp]]:
        numbers = [[row.get(key, 0) for key in self._numeric] for row in rows]
        codes = [[c.get(row.get(key), 0) for key, c in self._codes.items()] for row in rows]
        return np.array(numbers, dtype=float), np.array(codes, dtype=np.intp)


def _category_table(codes: NDArray[np.intp], right: Matrix, categories: int) -> Matrix:
    """For each category: how much oftener than usual it is right, and how common it is."""
    flat, width = codes.ravel(), codes.shape[1]
    seen = np.bincount(flat, minlength=categories)
    excess = np.bincount(flat, np.repeat(right - right.mean(), width), minlength=categories)
    return np.column_stack([excess / (seen + _CAUTION), seen / len(right)])


def _looked_up(table: Matrix, codes: NDArray[np.intp]) -> Matrix:
    return table[codes].reshape(len(codes), 2 * codes.shape[1])

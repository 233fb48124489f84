"""Overlap weights (Li, Morgan and Zaslavsky 2018), which make two groups alike in any confounds.

A logistic model gives each subject's chance of being a case from the confounds alone. A case
weighs one less that chance, and a control weighs that chance. The groups then have the same mean
of every term of the model, and whoever has no like in the other group weighs next to nothing.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from math import comb
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy import special
from sklearn.linear_model import LogisticRegression

from abide_assets.evaluation.partial_correlation import indicators
from abide_assets.evaluation.significance import ALPHA

# Keeps the fit finite when a confound separates the groups, and barely disturbs the balance.
_PENALTY = 0.002
# A curve that is left out biases the result, and a needless one only costs a little power.
_CURVE_LEVEL = 0.2
_KNOTS = (0.2, 0.4, 0.6, 0.8)
FEW_VALUES, _MANY_VALUES = 6, 30
_LEAST_SHARE, _LEAST_COMPARABLE = 0.1, 20


class Terms(NamedTuple):
    """One column of the table, as (subjects, any) columns of the logistic model."""

    plain: np.ndarray
    # Further shapes, each used only if the diagnosis seems to follow it.
    curves: list[np.ndarray]


class Test(Protocol):
    """Whether further columns would improve a model of the labels."""

    def p_value(self, columns: np.ndarray) -> float: ...


def terms_of(column: pd.Series, is_category: bool = False) -> Terms:
    """Amounts enter by their rank, as motion is skewed. Missing is a category of its own."""
    category = pd.factorize(column.astype(object), sort=False, use_na_sentinel=False)[0]
    distinct = column.nunique()
    few_codes = distinct <= min(FEW_VALUES, len(column) / 4)
    if is_category or few_codes or not pd.api.types.is_numeric_dtype(column) or not distinct:
        return Terms(_varying(indicators(category)), [])
    known = column.notna().to_numpy()
    rank = (column.rank().to_numpy(float, na_value=np.nan) - 0.5) / known.sum()
    rank = np.where(known, rank, 0.5)
    plain = np.column_stack([(rank - 0.5) * np.sqrt(12), ~known])
    curves = [
        np.column_stack([(rank - 0.5) ** 2 * 12]),
        np.column_stack([np.abs(rank - knot) * 12 for knot in _KNOTS]),
    ]
    if distinct <= min(_MANY_VALUES, len(column) / 8):  # Perhaps codes, or protocols' lengths.
        curves.append(indicators(category))
    return Terms(_varying(plain), curves)


def overlap_weights(terms: Sequence[Terms], label: np.ndarray) -> np.ndarray:
    """A weight for each subject. Each group's sum is the same, and 0 if the two do not overlap."""
    if label.all() or not label.any():
        return np.zeros(len(label))
    chance = _fit(chosen_design(terms, label, _ScoreTest), label)
    # Then only the penalty has kept the weights from zero, and they balance nothing.
    apart = chance[label].min() > chance[~label].max() + 1e-6
    return np.zeros(len(label)) if apart else np.abs(label - chance)


def comparable_share(weights: np.ndarray, label: np.ndarray) -> float:
    """The weights' sum, over its value when nothing is confounded."""
    return min(1.0, float(weights.sum() / (2 * len(label) * label.var()))) if label.var() else 0.0


def too_few_to_compare(share: float, subjects: int) -> bool:
    return share < _LEAST_SHARE and share * subjects < _LEAST_COMPARABLE


def association_p(terms: Sequence[Terms], label: np.ndarray) -> float:
    """By Rao's score test, of a straight line or a bend: no shape is picked by the labels."""
    fixed = [block for term in terms for block in (term.plain, *term.curves[:1])]
    if label.all() or not label.any():
        return np.nan
    nothing = np.empty((len(label), 0))
    return _ScoreTest(nothing, label).p_value(np.hstack([nothing, *fixed]))


def chosen_design(
    terms: Sequence[Terms], label: np.ndarray, test_of: Callable[[np.ndarray, np.ndarray], Test]
) -> np.ndarray:
    """The plain terms, then whatever curves and products of confounds the labels call for."""
    design = np.hstack([np.empty((len(label), 0)), *(term.plain for term in terms)])
    for order in range(max((len(term.curves) for term in terms), default=0)):
        curves = [term.curves[order] for term in terms if len(term.curves) > order]
        test = test_of(design, label)
        design = np.hstack([design, *(c for c in curves if test.p_value(c) < _CURVE_LEVEL)])
    if pairs := comb(sum(term.plain.size > 0 for term in terms), 2):
        test, level = test_of(design, label), ALPHA / pairs
        design = np.hstack([design, *(b for b in each_product(terms) if test.p_value(b) < level)])
    return design


def each_product(terms: Sequence[Terms]) -> Iterator[np.ndarray]:
    """Of two confounds, where it would not take a quarter as many columns as there are subjects."""
    for first, second in combinations((term.plain for term in terms if term.plain.size), 2):
        if first.shape[1] * second.shape[1] < len(first) / 4:
            yield products_of(first, second)


def _fit(design: np.ndarray, label: np.ndarray) -> np.ndarray:
    if not design.size:
        return np.full(len(label), label.mean())
    model = LogisticRegression(C=1 / _PENALTY, solver="newton-cholesky", tol=1e-8, max_iter=200)
    with warnings.catch_warnings():
        # Exactly matched groups start at the optimum, where no step helps. L-BFGS then confirms it.
        warnings.filterwarnings("ignore", "Line search of Newton solver")
        return model.fit(design, label).predict_proba(design)[:, 1]


class _ScoreTest:
    """Whether further columns would improve a logistic model, without fitting it again."""

    def __init__(self, design: np.ndarray, label: np.ndarray) -> None:
        chance = _fit(design, label)
        self._spread = np.sqrt(np.maximum(chance * (1 - chance), 1e-6))[:, None]
        self._basis = span(self._spread * np.column_stack([np.ones(len(label)), design]))
        self._residuals = (label - chance) / self._spread[:, 0]

    def p_value(self, columns: np.ndarray) -> float:
        weighted = self._spread * columns
        new = span(weighted - self._basis @ (self._basis.T @ weighted))
        statistic = np.sum((self._residuals @ new) ** 2)
        return float(special.chdtrc(new.shape[1], statistic)) if new.size else 1.0


def span(columns: np.ndarray) -> np.ndarray:
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > 1e-6]


def products_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def _varying(columns: np.ndarray) -> np.ndarray:
    return columns[:, (columns != columns[:1]).any(axis=0)].astype(float)

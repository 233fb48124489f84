"""Linear models of a number on the confounds, and what they leave of it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special, stats

from abide_assets.evaluation.overlap import Terms, span, terms_of

# With less of the target's variance left, the rest is mostly the error of the model itself.
_LEAST_SHARE = 0.02
# What is left of a value that a basis explains, as a share of its spread.
_ROUNDING = 1e-6
_SUBJECTS_PER_PIECE, _MOST_PIECES = 30, 40


def nothing_left(share: float, subjects: int) -> bool:
    return share < _LEAST_SHARE


def amount_terms(column: pd.Series, is_category: bool = False) -> Terms:
    """As for two groups, and also the amount itself: a number can follow it into its tails."""
    terms = terms_of(column, is_category)
    if not terms.curves:
        return terms
    values = column.to_numpy(float, na_value=np.nan)
    values = np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))[:, None]
    bend, knots, *codes = terms.curves
    curves = [bend, np.hstack([knots, values**2]), *codes]
    # The larger the cohort, the finer a shape that is left out would pass for a finding.
    if (pieces := min(column.count() // _SUBJECTS_PER_PIECE, _MOST_PIECES)) > knots.shape[1] + 1:
        rank = column.rank(pct=True).to_numpy(float, na_value=0.5)[:, None]
        curves.append(np.abs(rank - np.arange(1, pieces) / pieces))
    return Terms(np.hstack([terms.plain, values]), curves)


def basis_of(*blocks: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span a constant and the blocks' columns."""
    return span(np.column_stack([np.ones(len(blocks[0])), *blocks]))


def beyond(basis: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span what `columns` add to the basis."""
    return span(columns - basis @ (basis.T @ columns))


def widened(basis: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.hstack([basis, beyond(basis, columns)])


def residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What the basis, which must span a constant, leaves. Zeros if that is only rounding."""
    values = values - values[0]
    left = values - basis @ (basis.T @ values)
    return left if left.std() > _ROUNDING * values.std() else np.zeros(len(values))


class FTest:
    """Whether further columns would improve a linear model of `y`."""

    def __init__(self, design: np.ndarray, y: np.ndarray) -> None:
        self._basis = basis_of(design)
        self._left = residuals(y, self._basis)

    def p_value(self, columns: np.ndarray) -> float:
        return gain_p(self._left, self._basis, beyond(self._basis, columns))


def gain_p(left: np.ndarray, basis: np.ndarray, new: np.ndarray) -> float:
    """The F-test of the columns `new`, which lie beyond `basis`, on what that has `left`."""
    freedom = len(new) - basis.shape[1] - new.shape[1]
    if not new.size or freedom < 1 or not left.any():
        return 1.0
    explained = min(1, np.sum((left @ new) ** 2) / np.sum(left**2))
    return float(special.betainc(freedom / 2, new.shape[1] / 2, 1 - explained))


def best_step(left: np.ndarray, basis: np.ndarray, amount: np.ndarray) -> np.ndarray:
    """(subjects, 1): who is above the cut in `amount` that best explains what is `left`."""
    order = np.argsort(amount, kind="stable")
    cuts = np.flatnonzero(np.diff(amount[order]) > 0)
    # The squared length of each step beyond the basis.
    new = cuts + 1 - np.sum(np.cumsum(basis[order], axis=0)[cuts] ** 2, axis=1)
    gain = np.cumsum(left[order])[cuts] ** 2 / np.where(new > _ROUNDING, new, np.inf)
    cut = amount[order][cuts[gain.argmax()]] if len(cuts) else np.inf
    return (amount > cut)[:, None].astype(float)


def association_p(terms: Sequence[Terms], label: np.ndarray) -> float:
    """Of a straight line or a bend in the target's ranks, which no outlier can sway."""
    if not len(label) or not np.ptp(label):
        return np.nan
    nothing = np.empty((len(label), 0))
    fixed = [block for term in terms for block in (term.plain, *term.curves[:1])]
    return FTest(nothing, stats.rankdata(label)).p_value(np.hstack([nothing, *fixed]))

"""Who may trade places in a shuffle of the target, and what is regressed out beforehand.

Strata alone would leak: within a band of motion, those who move more are still more often cases.
Regression alone would trust its own shapes too far. So both are used.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from abide_assets.evaluation.confounds import OF_SCANS, Confounds
from abide_assets.evaluation.overlap import FEW_VALUES
from abide_assets.evaluation.partial_correlation import indicators

_MOST_BANDS, _UNITS_PER_BAND = 5, 20
# Curves and products are added until the design has one column for this many subjects.
_SUBJECTS_PER_COLUMN = 4
_MOST_COLUMNS = 200
# A shape that is left out can make a false finding, and a needless one only costs a little power.
_SHAPE_LEVEL = 0.2


class Adjustment(NamedTuple):
    # The positions of those who can be compared. The other fields have a row for each.
    subjects: np.ndarray
    target: np.ndarray
    design: np.ndarray
    strata: np.ndarray

    def basis(self, chosen: np.ndarray) -> np.ndarray:
        """Orthonormal columns that span the design among the chosen subjects."""
        return _span(self.design[chosen])


def adjustment(subjects: pd.DataFrame, present: np.ndarray) -> Adjustment:
    """`present` is (subjects, parcellations). Only those who have the same ones trade places."""
    confounds = Confounds(subjects)
    among = np.flatnonzero(confounds.known(confounds.varying))
    people = confounds.subjects.iloc[among]
    positions = pd.Index(subjects["subject"]).get_indexer(people["subject"])
    target, unit = people["label"].to_numpy(float), people["unit"].to_numpy()
    target = target - target.mean()
    basis = _design(confounds, among, target)

    # Each site is cut into bands of the target that the confounds would predict.
    expected = pd.Series(basis @ (basis.T @ target)).groupby(unit).transform("mean").round(9)
    place = _kinds(people["site"].to_numpy(str), *present[positions].T)
    bands = pd.Series(unit).groupby(place).transform("nunique") // _UNITS_PER_BAND
    band = np.ceil(expected.groupby(place).rank(pct=True) * bands.clip(1, _MOST_BANDS))
    strata = _kinds(place, band.to_numpy())
    # Two scans of one person are more alike than two siblings', so these never trade places.
    agrees = pd.Series(target).groupby(unit).transform("nunique").to_numpy() == 1
    design = np.hstack([basis, indicators(strata)])
    return Adjustment(positions, target, design, _kinds(strata, agrees))


def _design(confounds: Confounds, among: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A basis of every confound, then of the curves and products that the target may follow."""
    columns = [column for name in confounds.varying for column in confounds.columns[name]]
    table = confounds.subjects[columns].iloc[among].select_dtypes("number").astype(float)
    # The terms are of ranks, but a scan may as well follow the amount.
    amounts = table.loc[:, table.nunique() > FEW_VALUES]
    amounts = ((amounts - amounts.mean()) / amounts.std()).fillna(0).to_numpy()
    plain = [term.plain for term in confounds.terms(confounds.varying, among)]
    basis = _span(np.hstack([np.ones((len(among), 1)), *plain, amounts]))

    most = min(len(among) // _SUBJECTS_PER_COLUMN, _MOST_COLUMNS)
    shapes = [(_gain(basis, shape, target)[0], shape) for shape in _shapes(confounds, among, most)]
    for first_p, shape in sorted(shapes, key=lambda pair: pair[0]):
        if first_p < _SHAPE_LEVEL:
            p_value, new = _gain(basis, shape, target)
            if p_value < _SHAPE_LEVEL and basis.shape[1] + new.shape[1] <= most:
                basis = np.hstack([basis, new])
    return basis


def _shapes(confounds: Confounds, among: np.ndarray, most: int) -> Iterator[np.ndarray]:
    for term in confounds.terms(confounds.varying, among):
        yield from term.curves
    of_people = confounds.terms([n for n in confounds.varying if n not in OF_SCANS], among)
    for first, second in combinations((term.plain for term in of_people), 2):
        if 0 < first.shape[1] * second.shape[1] <= most:
            yield (first[:, :, None] * second[:, None, :]).reshape(len(among), -1)


def _gain(basis: np.ndarray, shape: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray]:
    """The score test of adding `shape` to the basis, and the columns that it would add."""
    new = _span(shape - basis @ (basis.T @ shape))
    rest = target - basis @ (basis.T @ target)
    if not new.size or not rest.any():
        return 1.0, new
    statistic = np.sum((rest @ new) ** 2) / (rest @ rest) * (len(rest) - basis.shape[1])
    return float(special.chdtrc(new.shape[1], statistic)), new


def _kinds(*columns: np.ndarray) -> np.ndarray:
    """A number for each combination of values."""
    numbered = np.column_stack([pd.factorize(column)[0] for column in columns])
    return np.unique(numbered, axis=0, return_inverse=True)[1].ravel()


def _span(columns: np.ndarray) -> np.ndarray:
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > 1e-6]

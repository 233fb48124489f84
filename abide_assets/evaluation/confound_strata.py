"""Who may trade places in a shuffle of the target, and what is regressed out beforehand.

Strata alone would leak: within a band of motion, those who move more are still more often cases.
Regression alone would trust its own shapes too far. So both are used.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from abide_assets.evaluation.confounds import OF_SCANS
from abide_assets.evaluation.number.confounds import NumberConfounds
from abide_assets.evaluation.number.regression import FTest, widened
from abide_assets.evaluation.overlap import products_of, span
from abide_assets.evaluation.partial_correlation import indicators

_MOST_BANDS, _UNITS_PER_BAND = 5, 20
_PRODUCT_LEVEL, _SUBJECTS_PER_COLUMN, _MOST_COLUMNS = 0.5, 3, 200


class Adjustment(NamedTuple):
    # The positions of those who can be compared. The other fields have a row for each.
    subjects: np.ndarray
    target: np.ndarray
    design: np.ndarray
    strata: np.ndarray

    def basis(self, chosen: np.ndarray) -> np.ndarray:
        """Orthonormal columns that span the design among the chosen subjects."""
        return span(self.design[chosen])


def adjustment(subjects: pd.DataFrame, present: np.ndarray) -> Adjustment:
    """`present` is (subjects, parcellations). Only those who have the same ones trade places."""
    confounds = NumberConfounds(subjects)  # Two groups count as the numbers 0 and 1.
    among, basis = confounds.basis(confounds.varying, np.arange(len(subjects)))
    people = confounds.subjects.iloc[among]
    positions = pd.Index(subjects["subject"]).get_indexer(people["subject"])
    target, unit = people["label"].to_numpy(float), people["unit"].to_numpy()
    target = target - target.mean()
    basis = _with_products(basis, confounds, among)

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


def _with_products(basis: np.ndarray, confounds: NumberConfounds, among: np.ndarray) -> np.ndarray:
    """Adds products of two confounds that the target follows only faintly, while there is room.

    Among thousands of connections, some follow such a product so closely that they would pass.
    """
    most = min(len(among) // _SUBJECTS_PER_COLUMN, _MOST_COLUMNS)
    terms = confounds.terms([name for name in confounds.varying if name not in OF_SCANS], among)
    products = [
        products_of(first.plain, second.plain)
        for first, second in combinations(terms, 2)
        if 0 < first.plain.shape[1] * second.plain.shape[1] <= most
    ]
    test = FTest(basis, confounds.label[among])
    p_values = [test.p_value(product) for product in products]
    for at in np.argsort(p_values, kind="stable"):
        if p_values[at] < _PRODUCT_LEVEL and basis.shape[1] + products[at].shape[1] <= most:
            basis = widened(basis, products[at])
    return basis


def _kinds(*columns: np.ndarray) -> np.ndarray:
    """A number for each combination of values."""
    numbered = np.column_stack([pd.factorize(column)[0] for column in columns])
    return np.unique(numbered, axis=0, return_inverse=True)[1].ravel()

"""Takes the confounds out of a target and of its predictions. No fit sees any of this."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from abide_assets.evaluation.columns import RUN, Row
from abide_assets.evaluation.confounds import ConfoundColumns, described
from abide_assets.evaluation.held_out import HeldOut, mean_by
from abide_assets.evaluation.measures import Draws
from abide_assets.evaluation.number import regression
from abide_assets.evaluation.number.measures import measures, runs
from abide_assets.evaluation.number.regression import (
    FTest,
    basis_of,
    best_step,
    beyond,
    gain_p,
    residuals,
    widened,
)
from abide_assets.evaluation.overlap import FEW_VALUES, chosen_design, each_product
from abide_assets.evaluation.partial_correlation import indicators
from abide_assets.evaluation.significance import ALPHA
from abide_assets.models.numbering import codes

_SEPARATE_CUTS = 10


class Adjusted(NamedTuple):
    """Predictions whose `label` and `score` are what the confounds leave of them."""

    rows: HeldOut
    # How many subjects' worth of freedom that took, the mean included.
    terms: float

    def r(self, draws: Draws) -> np.ndarray:
        return measures(self.rows, draws)["r"]


class NumberConfounds(ConfoundColumns):
    label_type = float
    terms_of = staticmethod(regression.amount_terms)
    association_p = staticmethod(regression.association_p)

    def __init__(self, subjects: pd.DataFrame) -> None:
        super().__init__(subjects)
        self._bases: dict[tuple[bytes, tuple[str, ...]], tuple[np.ndarray, np.ndarray]] = {}
        self._shapes: dict[bytes, list[np.ndarray]] = {}

    def adjusted(self, rows: HeldOut, only: str | None = None) -> Adjusted | None:
        """Less all confounds and each split's mean, or less `only`. None if nobody is left.

        A model leans to the mean of its training set, which is low where the held-out mean is
        high. Pooled, that would pull r below zero when there is nothing to find.
        """
        among, basis = self.basis([only] if only else self.varying, np.unique(rows.subject))
        rows = rows.take(np.isin(rows.subject, among))
        if not rows.n:
            return None
        if not only:
            score = mean_by(rows.subject, rows.score)
            basis = self._with_shapes_of(score, among, basis)
            for values in (self.label[among], score):
                basis = self._with_steps_of(values, among, basis)
        label, score, terms = np.zeros(len(rows.label)), np.zeros(len(rows.label)), 0.0
        for repeat in np.unique(rows.repeat):
            at = np.flatnonzero(rows.repeat == repeat)
            own = basis[np.searchsorted(among, rows.subject[at])]
            own = own if len(at) == len(among) else basis_of(own)
            own = own if only else widened(own, indicators(rows.split[at]))
            label[at], score[at] = residuals(rows.label[at], own), residuals(rows.score[at], own)
            terms = max(terms, _cost(own, rows.unit[at]))
        return Adjusted(replace(rows, label=label, score=score, predicted=score), terms)

    def share(self, rows: HeldOut) -> float:
        """How much of the target's variance the confounds leave."""
        return self._share(self.varying, np.unique(rows.subject))

    def strength(self, names: list[str]) -> Row:
        share = self._share(names, np.arange(len(self.label)))
        return {
            "r": np.sqrt(1 - share),
            "left_out": np.count_nonzero(~self.known(names)),
            "comparable_share": share,
            "p_value": self.association_p(self.terms(names), self.label),
        }

    def _with_shapes_of(
        self, score: np.ndarray, among: np.ndarray, basis: np.ndarray
    ) -> np.ndarray:
        """Adds the curves and products that the score plainly follows.

        One that the target follows too faintly to be chosen would otherwise pass for a finding.
        """
        if (key := among.tobytes()) not in self._shapes:
            terms = self.terms(self.varying, among)
            every = chain(each_product(terms), *(term.curves for term in terms))
            self._shapes[key] = [new for one in every if (new := beyond(basis, one)).size]
        shapes, left = self._shapes[key], residuals(score, basis)
        p_values = [gain_p(left, basis, shape) for shape in shapes]
        for at in np.argsort(p_values, kind="stable"):
            has_room = basis.shape[1] + shapes[at].shape[1] <= len(among) / 2
            if p_values[at] < ALPHA / len(shapes) and has_room:
                basis = widened(basis, shapes[at])
        return basis

    def _with_steps_of(
        self, values: np.ndarray, among: np.ndarray, basis: np.ndarray
    ) -> np.ndarray:
        """Adds a plain step in an amount, as at a threshold of motion. No curve can follow one."""
        for amount in self._amounts[among].T:
            left = residuals(values, basis)
            step = beyond(basis, best_step(left, basis, amount))
            # Neighbouring cuts are nearly one test.
            if gain_p(left, basis, step) < ALPHA / _SEPARATE_CUTS:
                basis = np.hstack([basis, step])
        return basis

    @cached_property
    def _amounts(self) -> np.ndarray:
        """(subjects, any), with the median for a missing value."""
        columns = [column for name in self.varying for column in self.columns[name]]
        table = self.subjects[columns].select_dtypes("number").astype(float)
        table = table.loc[:, table.nunique() > FEW_VALUES]
        return table.fillna(table.median()).to_numpy()

    def _share(self, names: list[str], among: np.ndarray) -> float:
        among, basis = self.basis(names, among)
        y, freedom = self.label[among], len(among) - basis.shape[1]
        if freedom < 1 or not np.ptp(y):
            return np.nan
        return min(1.0, float(np.sum(residuals(y, basis) ** 2) / freedom / y.var(ddof=1)))

    def basis(self, names: list[str], among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of `among` who can be compared, and a basis of their confounds."""
        key = among.tobytes(), tuple(names)
        if key not in self._bases:
            among, basis = among[self.known(names)[among]], np.empty((0, 0))
            if len(among):
                basis = basis_of(chosen_design(self.terms(names, among), self.label[among], FTest))
            self._bases[key] = among, basis
        return self._bases[key]


def _cost(basis: np.ndarray, unit: np.ndarray) -> float:
    """One subject for each column. But one that relatives share, such as a site, costs a family."""
    unit = codes(unit)
    sums = np.zeros((unit.max() + 1, basis.shape[1]))
    np.add.at(sums, unit, basis)
    of_units = np.mean(np.sum(sums**2, axis=1) / np.bincount(unit))
    return max(basis.shape[1], float(of_units) * len(unit))


def confound_table(
    subjects: pd.DataFrame, unused: pd.DataFrame | None = None, same_as_target: Iterable[str] = ()
) -> pd.DataFrame:
    """As for two groups, with the multiple correlation `r` in place of the AUC."""
    return described(NumberConfounds(subjects), subjects, "r", unused, same_as_target)


def adjusted_predictions(predictions: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    """`label` and `score` less the confounds. Their r, averaged over repeats, is `r_adjusted`."""
    confounds, tables = NumberConfounds(subjects), []
    names = confounds.subjects["subject"].to_numpy()
    for run, rows in runs(predictions, subjects):
        if adjusted := confounds.adjusted(rows):
            left = adjusted.rows
            columns = {"repeat": left.repeat, "subject": names[left.subject]}
            columns |= {"label": left.label, "score": left.score}
            tables.append(pd.DataFrame(run._asdict() | columns))
    empty = pd.DataFrame(columns=[*RUN, "repeat", "subject", "label", "score"])
    return pd.concat(tables or [empty], ignore_index=True)

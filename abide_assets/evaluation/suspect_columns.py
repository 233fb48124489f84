"""Unused columns of the table that a model's score follows in place of the diagnosis."""

import numpy as np
import pandas as pd
from scipy import linalg, special

from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import COVARIATE, RUN, TEXT, numbers, typed_table
from abide_assets.evaluation.confounds import Confounds
from abide_assets.evaluation.held_out import HeldOut, mean_by, roster, runs
from abide_assets.evaluation.measures import adjusted_auc
from abide_assets.evaluation.overlap import Terms, terms_of, too_few_to_compare
from abide_assets.evaluation.uncertainty import Uncertainty

SUSPECTS = RUN | {"column": TEXT} | numbers("auc_adjusted", "p_value")
FOLLOWS = 0.001
# Adjusting for a column that many lack would lose a finding with the subjects.
LEAST_KNOWN = 0.8


def suspects(
    predictions: pd.DataFrame, subjects: pd.DataFrame, columns: pd.DataFrame, *, seed: int
) -> pd.DataFrame:
    """Each model's AUC and p-value once it is also adjusted for one of `columns`.

    `columns` has the rows of `subjects`. A symptom goes with the diagnosis too, and adjusting for
    it would remove a true finding. So a column counts only if the score follows it among the
    cases and among the controls, and if it leaves enough of both to compare.
    """
    columns = columns.loc[:, columns.notna().mean() >= LEAST_KNOWN]
    people = roster(subjects.join(columns.add_prefix(COVARIATE)))
    confounds, bootstrap, table = Confounds(subjects), Bootstrap(seed), []
    wider = {
        name: Confounds(people[[*subjects.columns, COVARIATE + name]]) for name in columns.columns
    }
    for run, rows in runs(predictions, subjects) if wider else ():
        among = np.unique(rows.subject)
        known = _known(rows, confounds.terms(confounds.varying, among))
        score = mean_by(rows.subject, rows.score)
        for name, both in wider.items():
            column = terms_of(people[COVARIATE + name].iloc[among]).plain
            if not _follows(score, column, known) or too_few_to_compare(both.share(rows), rows.n):
                continue
            uncertainty = Uncertainty(rows, run.scheme, bootstrap, both.weights(rows))
            auc = adjusted_auc(rows, run.scheme, uncertainty.draws)
            found = {"auc_adjusted": auc[0], "p_value": uncertainty.above_chance(auc)}
            table.append({**run._asdict(), "column": name, **found})
    return typed_table(table, SUSPECTS)


def _known(rows: HeldOut, terms: list[Terms]) -> np.ndarray:
    """An orthonormal basis of the diagnosis and the confounds."""
    label = mean_by(rows.subject, rows.label)
    return linalg.orth(np.column_stack([label, 1 - label, *(term.plain for term in terms)]))


def _follows(score: np.ndarray, column: np.ndarray, known: np.ndarray) -> bool:
    """The F-test of the column in a linear model of the score."""
    score, column = (values - known @ (known.T @ values) for values in (score, column))
    if np.abs(column).max(initial=0) < 1e-6:
        return False
    new = linalg.orth(column, rcond=1e-6)
    explained, freedom = np.sum((score @ new) ** 2), len(score) - known.shape[1] - new.shape[1]
    statistic = explained / new.shape[1] * freedom / max(score @ score - explained, 1e-12)
    return bool(freedom > 0 and special.fdtrc(new.shape[1], freedom, statistic) < FOLLOWS)

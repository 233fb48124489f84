"""Each split's measures and each model's, and how much of them the confounds account for."""

import numpy as np
import pandas as pd

from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import (
    COUNT,
    COVARIATE,
    RUN,
    TEXT,
    Row,
    numbers,
    typed_table,
    with_intervals,
)
from abide_assets.evaluation.held_out import HeldOut, held_out, mean_by, roster
from abide_assets.evaluation.measures import as_observed, ratio
from abide_assets.evaluation.metrics import SPLIT, seconds_by_run, split_rows
from abide_assets.evaluation.number.confounds import NumberConfounds
from abide_assets.evaluation.number.measures import MEASURES, by_block, measures, runs
from abide_assets.evaluation.number.regression import FTest
from abide_assets.evaluation.number.uncertainty import Uncertainty
from abide_assets.evaluation.overlap import terms_of
from abide_assets.evaluation.suspect_columns import FOLLOWS, LEAST_KNOWN

SPLIT_METRICS = SPLIT | {"n": COUNT} | numbers(*MEASURES, "seconds")
METRICS = {
    **RUN,
    "n": COUNT,
    **with_intervals("r_adjusted", *MEASURES),
    **numbers("comparable_share", "p_value", "p_value_plain", "seconds"),
    "n_adjusted": COUNT,
    "repeats": COUNT,
    "splits": COUNT,
    "resampled": TEXT,
}
CONFOUND_EFFECTS = RUN | {"confound": TEXT} | numbers("r", "r_adjusted", "explained")
SUSPECTS = RUN | {"column": TEXT} | numbers("r_adjusted", "p_value")
# An amount that is this close to the target is a part of it, as verbal IQ is of IQ.
_A_PART = 0.8


def split_metrics(predictions: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    """One row per model and split."""
    if predictions.empty:
        return typed_table([], SPLIT_METRICS)
    rows = held_out(predictions, dtype=float)
    splits = typed_table(predictions, SPLIT).groupby(list(SPLIT))
    block = splits.ngroup().to_numpy(int)
    found = by_block(rows.label, rows.score, block, as_observed(len(block)))
    return typed_table(split_rows(splits.size(), found, fits), SPLIT_METRICS)


def metrics(
    predictions: pd.DataFrame,
    fits: pd.DataFrame,
    subjects: pd.DataFrame,
    *,
    prevalence: None = None,
    seed: int,
) -> pd.DataFrame:
    """One row per model and scheme. A number has no `prevalence`."""
    bootstrap, confounds = Bootstrap(seed), NumberConfounds(subjects)
    seconds, table = seconds_by_run(fits), []
    for run, rows in runs(predictions, subjects):
        plain = Uncertainty(rows, run.scheme, bootstrap)
        values = measures(rows, plain.draws)
        table.append(
            {
                **run._asdict(),
                "n": rows.n,
                **plain.intervals(values),
                **_adjusted(confounds, rows, run.scheme, bootstrap),
                "comparable_share": confounds.share(rows),
                "p_value_plain": plain.above_chance(values["r"]),
                "seconds": seconds.get(run, np.nan),
                "n_adjusted": confounds.compared(rows),
                "repeats": len(np.unique(rows.repeat)),
                "splits": len(np.unique(rows.split)),
                "resampled": plain.resampled,
            }
        )
    return typed_table(table, METRICS)


def confound_effects(predictions: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    """One row per model, scheme and confound, with the share of r that it alone removes."""
    confounds, table = NumberConfounds(subjects), []
    for run, rows in runs(predictions, subjects):
        (plain,) = measures(rows, as_observed(len(rows.label)))["r"]
        for name in confounds.varying:
            left = confounds.adjusted(rows, only=name)
            r = left.r(as_observed(len(left.rows.label)))[0] if left else np.nan
            found = {"r": plain, "r_adjusted": r, "explained": float(ratio(plain - r, plain))}
            table.append({**run._asdict(), "confound": name, **found})
    return typed_table(table, CONFOUND_EFFECTS)


def suspects(
    predictions: pd.DataFrame, subjects: pd.DataFrame, columns: pd.DataFrame, *, seed: int
) -> pd.DataFrame:
    """Each model's r and p-value once it is also adjusted for one of the unused `columns`.

    A column counts only if the score follows it among subjects with the same target and confounds.
    """
    columns = columns.loc[:, columns.notna().mean() >= LEAST_KNOWN]
    people = roster(subjects.join(columns.add_prefix(COVARIATE)))
    names = [name for name in columns if not _is_a_part(people[COVARIATE + name], people["label"])]
    wider = {name: NumberConfounds(people[[*subjects, COVARIATE + name]]) for name in names}
    confounds, bootstrap, table = NumberConfounds(subjects), Bootstrap(seed), []
    for run, rows in runs(predictions, subjects) if wider else ():
        among = np.unique(rows.subject)
        known = [term.plain for term in confounds.terms(confounds.varying, among)]
        design = np.column_stack([confounds.label[among], *known])
        test = FTest(design, mean_by(rows.subject, rows.score))
        for name, both in wider.items():
            if test.p_value(terms_of(people[COVARIATE + name].iloc[among]).plain) < FOLLOWS:
                found = _adjusted(both, rows, run.scheme, bootstrap)
                table.append({**run._asdict(), "column": name, **found})
    return typed_table(table, SUSPECTS)


def _adjusted(confounds: NumberConfounds, rows: HeldOut, scheme: str, bootstrap: Bootstrap) -> Row:
    if (left := confounds.adjusted(rows)) is None:
        return {}
    uncertainty = Uncertainty(left.rows, scheme, bootstrap, left.terms)
    r = left.r(uncertainty.draws)
    if np.isnan(p_value := uncertainty.above_chance(r)):
        # The confounds have used up nearly every subject, and what is left gives 1 or -1.
        return {}
    return uncertainty.intervals({"r_adjusted": r}) | {"p_value": p_value}


def _is_a_part(column: pd.Series, target: pd.Series) -> bool:
    is_amount = bool(terms_of(column).curves)
    return is_amount and abs(column.corr(target, method="spearman")) >= _A_PART

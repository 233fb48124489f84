"""Whether accuracy goes with head motion, between sites and between the subjects of a site."""

import numpy as np
import pandas as pd
from scipy import stats

from abide_assets.evaluation.columns import COUNT, RUN, TEXT, Row, typed_table
from abide_assets.evaluation.held_out import OUTSIDE, covariate, mean_by, roster, runs
from abide_assets.evaluation.partial_correlation import CORRELATION, indicators, partial_correlation
from abide_assets.evaluation.uncertainty import SHARED_TRAINING, critical_value, wilson

MOTION_EFFECTS = RUN | {"level": TEXT, "n": COUNT} | CORRELATION


def motion_effects(predictions: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation of accuracy with motion, at four levels for each model and scheme.

    "site" is over the sites' means, and "subject" over subjects, adjusted for site. A model that
    reads motion as autism gains on restless cases and loses on restless controls, which cancels
    over all subjects, so "case" and "control" repeat it within each diagnosis.
    """
    all_motion = covariate(roster(subjects), "motion")
    table = []
    for run, rows in runs(predictions, subjects):
        rows = rows.take(~np.isnan(all_motion[rows.subject]))
        if not rows.n:
            continue
        people = rows.take(np.unique(rows.subject, return_index=True)[1])
        accuracy, motion = mean_by(rows.subject, rows.correct), all_motion[people.subject]
        sites = np.unique(people.site)
        means = mean_by(people.site, accuracy), mean_by(people.site, motion)
        levels = {"site": _spearman(*means, np.zeros_like(sites), sites)}
        for level, among in (
            ("subject", np.ones_like(people.label)),
            ("case", people.label),
            ("control", ~people.label),
        ):
            levels[level] = _spearman(
                accuracy[among], motion[among], people.site[among], people.unit[among]
            )
        table += [{**run._asdict(), "level": level, **row} for level, row in levels.items()]
    return typed_table(table, MOTION_EFFECTS)


def _spearman(x: np.ndarray, y: np.ndarray, strata: np.ndarray, unit: np.ndarray) -> Row:
    return {"n": len(x)} | partial_correlation(
        stats.rankdata(x), stats.rankdata(y), indicators(strata), len(np.unique(unit))
    )


def accuracy_by_fifth(predictions: pd.DataFrame, scheme: str) -> pd.DataFrame:
    """For each `label` and fifth of its `motion`, the share that is `right`, with its interval.

    The predictions are one model's, with each subject's motion.
    """
    right = predictions.assign(right=predictions["predicted"] == predictions["label"])
    people = right.groupby("subject")[["label", "motion", "right"]].mean()
    fifth = np.ceil(5 * people.groupby("label")["motion"].rank(pct=True)).rename("fifth")
    table = people.groupby(["label", fifth]).agg(
        motion=("motion", "median"), right=("right", "mean"), n=("right", "size")
    )
    inflation, reach = 1 if scheme == OUTSIDE else SHARED_TRAINING, critical_value(np.inf)
    ends = [wilson(row.right, row.n / inflation, reach) for row in table.itertuples()]
    return table.assign(low=[low for low, _ in ends], high=[high for _, high in ends]).reset_index()

"""A number in parts of the cohort: at each site, and by each confound."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import special

from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import (
    COUNT,
    FLAG,
    RUN,
    TEXT,
    Row,
    numbers,
    typed_table,
    with_intervals,
)
from abide_assets.evaluation.held_out import HeldOut, roster
from abide_assets.evaluation.measures import Draws
from abide_assets.evaluation.number.confounds import NumberConfounds
from abide_assets.evaluation.number.measures import MEASURES, measures, runs
from abide_assets.evaluation.number.uncertainty import Uncertainty, fisher
from abide_assets.evaluation.sites import at_each_site, with_laggards
from abide_assets.evaluation.subgroups import groupings_of

GROUP_MEASURES = {
    "n": COUNT,
    **numbers("observed_mean", "predicted_mean"),
    **with_intervals(*MEASURES),
}
SUBGROUPS = RUN | {"grouping": TEXT, "group": TEXT} | GROUP_MEASURES | {"resampled": TEXT}
SITE_METRICS = {
    **RUN,
    "site": TEXT,
    **GROUP_MEASURES,
    **numbers("motion", "rest_r", "p_value", "p_adjusted"),
    "below_rest": FLAG,
}


def subgroups(
    predictions: pd.DataFrame,
    subjects: pd.DataFrame,
    *,
    seed: int,
    complete: Collection[str] | None = None,
) -> pd.DataFrame:
    """One row per model, scheme and group. `complete` names those who have every parcellation."""
    groupings, bootstrap = groupings_of(roster(subjects), complete), Bootstrap(seed)
    table = [
        run._asdict()
        | {"grouping": grouping, "group": group}
        | _group_measures(rows.take(inside[rows.subject]), run.scheme, bootstrap)
        for run, rows in runs(predictions, subjects)
        for grouping, groups in groupings.items()
        for group, inside in groups.items()
        if inside[rows.subject].any()
    ]
    return typed_table(table, SUBGROUPS)


def site_metrics(predictions: pd.DataFrame, subjects: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """One row per model, scheme and site. Holm's correction is over one model's sites."""
    bootstrap, confounds = Bootstrap(seed), NumberConfounds(subjects[["subject", "label", "site"]])
    people, found = roster(subjects), []
    for run, rows in runs(predictions, subjects):
        within_sites = confounds.adjusted(rows, only="site")
        for about, inside in at_each_site(rows, people):
            row = _group_measures(rows.take(inside[rows.subject]), run.scheme, bootstrap)
            if within_sites:
                row |= _against_rest(within_sites.rows, inside, bootstrap)
            found.append(run._asdict() | about | row)
    return with_laggards(typed_table(found, SITE_METRICS))


def site_summary(subjects: pd.DataFrame) -> pd.DataFrame:
    """One row per site: its size, and its subjects' target, sex, age and motion."""
    sexes = {sex: subjects["sex"] == sex for sex in ("male", "female")}
    return (
        subjects.assign(**sexes)
        .groupby("site", as_index=False)
        .agg(
            n=("label", "size"),
            target_mean=("label", "mean"),
            target_sd=("label", "std"),
            target_min=("label", "min"),
            target_max=("label", "max"),
            male=("male", "sum"),
            female=("female", "sum"),
            age_mean=("age", "mean"),
            age_sd=("age", "std"),
            motion_mean=("motion", "mean"),
        )
    )


def _group_measures(rows: HeldOut, scheme: str, bootstrap: Bootstrap) -> Row:
    uncertainty = Uncertainty(rows, scheme, bootstrap)
    return {
        "n": rows.n,
        "observed_mean": rows.label.mean(),
        "predicted_mean": rows.score.mean(),
        **uncertainty.intervals(measures(rows, uncertainty.draws)),
        "resampled": uncertainty.resampled,
    }


def _against_rest(within_sites: HeldOut, inside: np.ndarray, bootstrap: Bootstrap) -> Row:
    """One-sided, of r within sites, which a site's mean cannot move."""
    there = inside[within_sites.subject]
    if there.all():
        return {}
    site = Uncertainty(within_sites.take(there), "kfold", bootstrap)
    # The rest takes its part of everyone's draws: new ones for each site would fill the memory.
    everyone = Uncertainty(within_sites, "kfold", bootstrap)
    of_rest = Draws(everyone.draws.cluster[~there], everyone.draws.weights)
    here = measures(within_sites.take(there), site.draws)["r"]
    rest = measures(within_sites.take(~there), of_rest)["r"]
    error = np.hypot(site.error_of(here), everyone.error_of(rest))
    return {"rest_r": rest[0], "p_value": special.ndtr((fisher(here[0]) - fisher(rest[0])) / error)}

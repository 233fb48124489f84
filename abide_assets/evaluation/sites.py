"""Table 3 of Heinsfeld et al. 2018 for every model and scheme, and which sites fall behind."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import FLAG, RUN, TEXT, Row, numbers, typed_table
from abide_assets.evaluation.held_out import HeldOut, covariate, roster, runs
from abide_assets.evaluation.measures import adjusted_auc, as_observed, ratio
from abide_assets.evaluation.significance import ALPHA, holm
from abide_assets.evaluation.subgroups import GROUP_MEASURES, group_measures, members
from abide_assets.evaluation.uncertainty import SHARED_TRAINING

SITE_METRICS = {
    **RUN,
    "site": TEXT,
    **GROUP_MEASURES,
    **numbers("motion", "rest_accuracy", "rest_auc", "p_value", "p_adjusted"),
    "below_rest": FLAG,
}


def site_metrics(predictions: pd.DataFrame, subjects: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """One row per model, scheme and site. Holm's correction is over one model's sites."""
    people, bootstrap, found = roster(subjects), Bootstrap(seed), []
    for run, rows in runs(predictions, subjects):
        for about, inside in at_each_site(rows, people):
            here, rest = rows.take(inside[rows.subject]), rows.take(~inside[rows.subject])
            row = run._asdict() | about | group_measures(here, run.scheme, bootstrap)
            found.append(row | (_against_rest(here, rest) if rest.n else {}))
    return with_laggards(typed_table(found, SITE_METRICS))


def at_each_site(rows: HeldOut, people: pd.DataFrame) -> Iterator[tuple[Row, np.ndarray]]:
    """Each site that has predictions: its name and mean motion, and a mask over the roster."""
    motion = covariate(people, "motion")
    for site, inside in members(people["site"]).items():
        moved = motion[np.unique(rows.subject[inside[rows.subject]])]
        if len(moved):
            mean = ratio(np.nansum(moved), np.sum(~np.isnan(moved)))
            yield {"site": site, "motion": mean}, inside


def with_laggards(table: pd.DataFrame) -> pd.DataFrame:
    table["p_adjusted"] = table.groupby(list(RUN))["p_value"].transform(holm)
    table["below_rest"] = (table["p_adjusted"] < ALPHA).astype(FLAG)
    return table


def _against_rest(site: HeldOut, rest: HeldOut) -> Row:
    """One-sided, of the AUC within sites, which a site's share of cases cannot move."""
    aucs, sizes = [], []
    for rows in (site, rest):
        aucs += [*adjusted_auc(rows, "site", as_observed(len(rows.label)))]
        sizes += [len(np.unique(rows.unit[side])) for side in (rows.label, ~rows.label)]
    row = {"rest_accuracy": rest.correct.mean(), "rest_auc": aucs[1]}
    if not all(sizes):
        return row
    # The variance of an AUC is greatest at one half, so taking that one is on the safe side.
    variance = SHARED_TRAINING * np.sum(1 / np.array(sizes)) / 12
    return row | {"p_value": special.ndtr((aucs[0] - aucs[1]) / np.sqrt(variance))}

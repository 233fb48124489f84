"""Performance within parts of the cohort: by each confound, and on matched subjects."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import optimize, stats

from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import (
    COUNT,
    COVARIATE,
    RUN,
    TEXT,
    Row,
    typed_table,
    with_intervals,
)
from abide_assets.evaluation.held_out import HeldOut, covariate, roster, runs
from abide_assets.evaluation.measures import MEASURES, measures
from abide_assets.evaluation.overlap import FEW_VALUES
from abide_assets.evaluation.uncertainty import Uncertainty

AGE_EDGES = (12, 18)
CALIPER = 0.2
"""The widest gap in motion within a matched pair, in standard deviations of motion's rank."""

GROUP_MEASURES = {"n": COUNT, "cases": COUNT, **with_intervals(*MEASURES)}
SUBGROUPS = RUN | {"grouping": TEXT, "group": TEXT} | GROUP_MEASURES | {"resampled": TEXT}


def subgroups(
    predictions: pd.DataFrame,
    subjects: pd.DataFrame,
    *,
    seed: int,
    complete: Collection[str] | None = None,
) -> pd.DataFrame:
    """One row per model, scheme and group. `complete` names those who have every parcellation."""
    people = roster(subjects)
    motion = covariate(people, "motion")
    groupings = groupings_of(people, complete)
    bootstrap = Bootstrap(seed)
    table = []
    for run, rows in runs(predictions, subjects):
        matched = {"motion_matched": {"matched": motion_matched(rows, motion)}}
        for grouping, groups in (groupings | matched).items():
            for group, inside in groups.items():
                if inside[rows.subject].any():
                    found = group_measures(rows.take(inside[rows.subject]), run.scheme, bootstrap)
                    table.append({**run._asdict(), "grouping": grouping, "group": group, **found})
    return typed_table(table, SUBGROUPS)


def groupings_of(
    people: pd.DataFrame, complete: Collection[str] | None
) -> dict[str, dict[str, np.ndarray]]:
    """For each grouping, a mask over the roster for each of its groups."""
    motion = covariate(people, "motion")
    groupings = {
        "sex": members(people["sex"]),
        "age": _bands(covariate(people, "age"), np.array(AGE_EDGES)),
        "motion": _bands(motion, _thirds(motion)),
        "site": members(people["site"]),
    }
    for column in people.filter(regex=f"^{COVARIATE}"):
        groupings.setdefault(column.removeprefix(COVARIATE), _groups_of(people[column]))
    if complete is not None:
        groupings["complete"] = {"every parcellation": people["subject"].isin(complete).to_numpy()}
    return groupings


def group_measures(rows: HeldOut, scheme: str, bootstrap: Bootstrap) -> Row:
    """The size of one group, and its measures with their intervals."""
    uncertainty = Uncertainty(rows, scheme, bootstrap)
    values = measures(rows, uncertainty.draws)
    return {
        "n": rows.n,
        "cases": len(np.unique(rows.subject[rows.label])),
        **uncertainty.intervals({name: values[name] for name in MEASURES}),
        "resampled": uncertainty.resampled,
    }


def members(column: pd.Series) -> dict[str, np.ndarray]:
    """A mask for each value that occurs."""
    return {name: column.isin([name]).to_numpy() for name in sorted(column.dropna().unique())}


def motion_matched(rows: HeldOut, motion: np.ndarray) -> np.ndarray:
    """A mask over the roster: pairs of a case and a control from one site who moved alike."""
    matched = np.zeros(len(motion), dtype=bool)
    people = rows.take(np.unique(rows.subject, return_index=True)[1])
    people = people.take(~np.isnan(motion[people.subject]))
    if not people.n:
        return matched
    # Ranks, since motion is skewed and comes in any unit.
    rank = stats.rankdata(motion[people.subject])
    caliper = CALIPER * rank.std()
    for site in np.unique(people.site):
        cases = np.flatnonzero((people.site == site) & people.label)
        controls = np.flatnonzero((people.site == site) & ~people.label)
        gap = np.abs(rank[cases, None] - rank[controls])
        # Every pair beyond the caliper costs the same, so none can displace a close one.
        case, control = optimize.linear_sum_assignment(np.minimum(gap, caliper + 1))
        close = gap[case, control] <= caliper
        matched[people.subject[np.r_[cases[case[close]], controls[control[close]]]]] = True
    return matched


def _groups_of(column: pd.Series) -> dict[str, np.ndarray]:
    """A covariate's categories, or its thirds if it is an amount."""
    if not pd.api.types.is_numeric_dtype(column):
        return members(column)
    if column.nunique() <= FEW_VALUES:
        return {f"{value:g}": inside for value, inside in members(column).items()}
    return _bands(column.to_numpy(float), _thirds(column.to_numpy(float)))


def _thirds(values: np.ndarray) -> np.ndarray:
    """The tertiles to three digits, so that a band's name is its definition."""
    known = values[~np.isnan(values)]
    tertiles = np.quantile(known, [1 / 3, 2 / 3]) if len(known) else known
    return np.unique([float(f"{edge:.3g}") for edge in tertiles])


def _bands(values: np.ndarray, edges: np.ndarray) -> dict[str, np.ndarray]:
    """A mask for each band. A band includes its lower edge."""
    if not len(edges):
        return {}
    return {
        f"under {edges[0]:g}": values < edges[0],
        **{f"{a:g} to {b:g}": (values >= a) & (values < b) for a, b in pairwise(edges)},
        f"{edges[-1]:g} and over": values >= edges[-1],
    }

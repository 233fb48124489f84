"""Paired comparisons of two models of a number, on the subjects that both have."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from abide_assets.catalog import Contrast
from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import TEXT, Row, numbers, typed_table, with_intervals
from abide_assets.evaluation.comparisons import PAIR, pairs
from abide_assets.evaluation.held_out import HeldOut
from abide_assets.evaluation.number.confounds import NumberConfounds
from abide_assets.evaluation.number.measures import MEASURES, measures, runs
from abide_assets.evaluation.number.uncertainty import Uncertainty
from abide_assets.evaluation.significance import holm

COMPARISONS = {
    **PAIR,
    **numbers("r_adjusted", "baseline_r_adjusted"),
    **with_intervals("r_adjusted_difference"),
    **numbers("p_value", "p_adjusted"),
    **with_intervals(*(f"{name}_difference" for name in MEASURES)),
    "resampled": TEXT,
}


def comparisons(
    predictions: pd.DataFrame, subjects: pd.DataFrame, contrasts: Iterable[Contrast], *, seed: int
) -> pd.DataFrame:
    """One row per scheme and contrast whose models share a subject. Holm is within a scheme."""
    bootstrap, confounds = Bootstrap(seed), NumberConfounds(subjects)
    rows = [
        names
        | _differences(model, baseline, names["scheme"], bootstrap)
        | _test(model, baseline, names["scheme"], bootstrap, confounds)
        for names, model, baseline in pairs(dict(runs(predictions, subjects)), contrasts)
    ]
    table = typed_table(rows, COMPARISONS)
    table["p_adjusted"] = table.groupby("scheme")["p_value"].transform(holm)
    return table


def _differences(model: HeldOut, baseline: HeldOut, scheme: str, bootstrap: Bootstrap) -> Row:
    uncertainty = Uncertainty(model, scheme, bootstrap)
    ours, theirs = (measures(rows, uncertainty.draws) for rows in (model, baseline))
    ours["r"], theirs["r"] = _at_least_chance(ours["r"]), _at_least_chance(theirs["r"])
    row = {"n": model.n, "resampled": uncertainty.resampled}
    for name in MEASURES:
        row |= uncertainty.difference(f"{name}_difference", ours[name] - theirs[name])[0]
    return row


def _test(
    model: HeldOut, baseline: HeldOut, scheme: str, bootstrap: Bootstrap, confounds: NumberConfounds
) -> Row:
    first, second = confounds.adjusted(model), confounds.adjusted(baseline)
    if first is None or second is None:
        return {}
    uncertainty = Uncertainty(first.rows, scheme, bootstrap, first.terms)
    ours, theirs = (_at_least_chance(left.r(uncertainty.draws)) for left in (first, second))
    row, p_value = uncertainty.difference("r_adjusted_difference", ours - theirs)
    return row | {"r_adjusted": ours[0], "baseline_r_adjusted": theirs[0], "p_value": p_value}


def _at_least_chance(r: np.ndarray) -> np.ndarray:
    """Only bad luck puts a model below zero. Beating that means nothing."""
    return r + max(-r[0], 0)

"""Paired comparisons of two models on the subjects that both have."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product

import numpy as np
import pandas as pd

from abide_assets.catalog import Contrast
from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import COUNT, TEXT, Row, numbers, typed_table, with_intervals
from abide_assets.evaluation.confounds import Confounds
from abide_assets.evaluation.held_out import HeldOut, Run, paired, runs
from abide_assets.evaluation.measures import adjusted_auc, measures
from abide_assets.evaluation.significance import holm, monte_carlo_p
from abide_assets.evaluation.uncertainty import CHANCE, Uncertainty

SWAPS = 100_000
PAIR = {
    **dict.fromkeys(("scheme", "model", "parcellation", "baseline", "baseline_parcellation"), TEXT),
    "n": COUNT,
}
COMPARISONS = {
    **PAIR,
    **numbers("auc_adjusted", "baseline_auc_adjusted"),
    **with_intervals("auc_adjusted_difference"),
    **numbers("p_value", "p_adjusted", "accuracy", "baseline_accuracy"),
    **with_intervals("difference", "balanced_accuracy_difference"),
    **with_intervals("auc_difference", "auc_pooled_difference"),
    **numbers("p_value_swap"),
    "resampled": TEXT,
}


def comparisons(
    predictions: pd.DataFrame,
    subjects: pd.DataFrame,
    contrasts: Iterable[Contrast],
    *,
    seed: int,
    swaps: int = SWAPS,
) -> pd.DataFrame:
    """One row per scheme and contrast whose models share a subject. Holm is within a scheme."""
    bootstrap, confounds = Bootstrap(seed), Confounds(subjects)
    rows = [
        names
        | differences(model, baseline, names["scheme"], bootstrap)
        | _test(model, baseline, names["scheme"], bootstrap, confounds.weights(model))
        | {"p_value_swap": swap_test(model, baseline, swaps, seed)}
        for names, model, baseline in pairs(dict(runs(predictions, subjects)), contrasts)
    ]
    table = typed_table(rows, COMPARISONS)
    table["p_adjusted"] = table.groupby("scheme")["p_value"].transform(holm)
    return table


def pairs(
    by_run: Mapping[Run, HeldOut], contrasts: Iterable[Contrast]
) -> Iterator[tuple[Row, HeldOut, HeldOut]]:
    """Under each scheme, each contrast's names, and its models on the subjects that they share."""
    schemes = sorted({run.scheme for run in by_run})
    for scheme, (first, second) in product(schemes, dict.fromkeys(contrasts)):
        run, other = Run._make((*first, scheme)), Run._make((*second, scheme))
        if run in by_run and other in by_run:
            model, baseline = paired(by_run[run], by_run[other])
            against = {"baseline": other.model, "baseline_parcellation": other.parcellation}
            if model.n:
                yield run._asdict() | against, model, baseline


def differences(model: HeldOut, baseline: HeldOut, scheme: str, bootstrap: Bootstrap) -> Row:
    """The model's plain measures less the baseline's, both on the same draws."""
    uncertainty = Uncertainty(model, scheme, bootstrap)
    ours, theirs = (
        {
            name: _at_least_chance(values)
            for name, values in measures(rows, uncertainty.draws).items()
        }
        for rows in (model, baseline)
    )
    row = {"n": model.n, "resampled": uncertainty.resampled}
    for name in ("accuracy", "balanced_accuracy", "auc", "auc_pooled"):
        column = "difference" if name == "accuracy" else f"{name}_difference"
        row |= {name: ours[name][0], f"baseline_{name}": theirs[name][0]}
        row |= uncertainty.difference(column, ours[name] - theirs[name])[0]
    return row


def _test(
    model: HeldOut, baseline: HeldOut, scheme: str, bootstrap: Bootstrap, weights: np.ndarray
) -> Row:
    uncertainty = Uncertainty(model, scheme, bootstrap, weights)
    ours, theirs = (
        _at_least_chance(adjusted_auc(rows, scheme, uncertainty.draws))
        for rows in (model, baseline)
    )
    row, p_value = uncertainty.difference("auc_adjusted_difference", ours - theirs)
    return row | {"auc_adjusted": ours[0], "baseline_auc_adjusted": theirs[0], "p_value": p_value}


def _at_least_chance(drawn: np.ndarray) -> np.ndarray:
    """Only bad luck, or matched groups, put a model below chance. Beating that means nothing."""
    return drawn + max(CHANCE - drawn[0], 0)


def swap_test(model: HeldOut, baseline: HeldOut, swaps: int, seed: int) -> float:
    """The paired permutation test of accuracy (Rathore et al. 2019), two-sided and counting ties.

    It takes the folds for independent, and is only for setting beside the paper's figures.
    A unit's predictions swap together, which flips the sign of its lead in right answers. So only
    the number of units with each size of lead matters, and how many of them flip is binomial.
    """
    lead = np.bincount(model.unit, model.correct.astype(int) - baseline.correct)
    generator = np.random.default_rng(seed)
    null = np.zeros(swaps)
    for size, units in zip(*np.unique(np.abs(lead[lead != 0]), return_counts=True), strict=True):
        null += size * (2 * generator.binomial(units, 0.5, swaps) - units)
    return monte_carlo_p(abs(lead.sum()), np.abs(null))

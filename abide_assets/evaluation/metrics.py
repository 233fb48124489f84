"""The two main result tables: each split's measures, and each model's with intervals."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import (
    COUNT,
    RUN,
    TEXT,
    Row,
    numbers,
    typed_table,
    with_intervals,
)
from abide_assets.evaluation.confounds import Confounds
from abide_assets.evaluation.held_out import held_out, mean_by, runs
from abide_assets.evaluation.measures import (
    ADJUSTED_MEASURES,
    MEASURES,
    SPLIT_MEANS,
    adjusted_measures,
    as_observed,
    auc,
    measures,
    predictive_values,
    rates,
)
from abide_assets.evaluation.uncertainty import Uncertainty

SPLIT = RUN | {"repeat": COUNT, "split": TEXT}
SPLIT_METRICS = {
    **SPLIT,
    "n": COUNT,
    **numbers("accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc", "seconds"),
}
METRICS = {
    **RUN,
    "n": COUNT,
    **with_intervals(*ADJUSTED_MEASURES, *MEASURES, "ppv", "npv", "brier", *SPLIT_MEANS),
    **numbers("comparable_share", "p_value", "p_value_plain"),
    **numbers("accuracy_split_min", "accuracy_split_max", "seconds", "prevalence"),
    **numbers("called_cases"),
    "n_adjusted": COUNT,
    "repeats": COUNT,
    "splits": COUNT,
    "resampled": TEXT,
}


def split_metrics(predictions: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    """One row per model and split. A measure that needs an absent class is missing."""
    if predictions.empty:
        return typed_table([], SPLIT_METRICS)
    rows, draws = held_out(predictions), as_observed(len(predictions))
    splits = typed_table(predictions, SPLIT).groupby(list(SPLIT))
    block = splits.ngroup().to_numpy(int)
    found = rates(rows, block, draws) | {"auc": auc(rows.label, rows.score, block, draws)[0]}
    return typed_table(split_rows(splits.size(), found, fits), SPLIT_METRICS)


def split_rows(sizes: pd.Series, found: dict[str, np.ndarray], fits: pd.DataFrame) -> pd.DataFrame:
    """Each split's size, the first draw of each measure in `found`, and its fit's seconds."""
    table = sizes.reset_index(name="n")
    table = table.assign(**{name: values[:, 0] for name, values in found.items()})
    return table.merge(seconds_by_split(fits), on=list(SPLIT), how="left", validate="one_to_one")


def metrics(
    predictions: pd.DataFrame,
    fits: pd.DataFrame,
    subjects: pd.DataFrame,
    *,
    prevalence: float | None = None,
    seed: int,
) -> pd.DataFrame:
    """One row per model and scheme. `seconds` is the time to fit all the splits of one repeat."""
    if prevalence is not None and not 0 < prevalence < 1:
        raise ValueError(f"prevalence must be above 0 and below 1, not {prevalence}.")
    seconds = seconds_by_run(fits)
    bootstrap, confounds = Bootstrap(seed), Confounds(subjects)
    table = []
    for run, rows in runs(predictions, subjects):
        plain = Uncertainty(rows, run.scheme, bootstrap)
        weighted = Uncertainty(rows, run.scheme, bootstrap, confounds.weights(rows))
        values = measures(rows, plain.draws)
        adjusted = adjusted_measures(rows, run.scheme, weighted.draws)
        found = plain.intervals(values) | weighted.intervals(adjusted)
        by_split = mean_by(rows.split, rows.correct)
        table.append(
            {
                **run._asdict(),
                "n": rows.n,
                **found,
                **(_predictive_values(found, prevalence) if prevalence else {}),
                "comparable_share": confounds.share(rows),
                "p_value": weighted.above_chance(adjusted["auc_adjusted"]),
                "p_value_plain": plain.above_chance(values["auc_pooled"]),
                "called_cases": rows.predicted.mean(),
                "accuracy_split_min": by_split.min(),
                "accuracy_split_max": by_split.max(),
                "seconds": seconds.get(run, np.nan),
                "n_adjusted": confounds.compared(rows),
                "repeats": len(np.unique(rows.repeat)),
                "splits": len(by_split),
                "resampled": plain.resampled,
            }
        )
    return typed_table(table, METRICS)


def _predictive_values(found: Row, prevalence: float) -> Row:
    """Both rise with sensitivity and with specificity, so the ends of those bound them."""
    row: Row = {"prevalence": prevalence}
    for end in ("", "_low", "_high"):
        values = predictive_values(
            found[f"sensitivity{end}"], found[f"specificity{end}"], prevalence
        )
        row |= {name + end: float(value) for name, value in values.items()}
    return row


def seconds_by_run(fits: pd.DataFrame) -> dict[Hashable, float]:
    per_repeat = seconds_by_split(fits).groupby([*RUN, "repeat"])["seconds"].sum(min_count=1)
    return per_repeat.groupby(list(RUN)).mean().to_dict()


def seconds_by_split(fits: pd.DataFrame) -> pd.DataFrame:
    return typed_table(fits, SPLIT | numbers("seconds")).sort_values(list(SPLIT))

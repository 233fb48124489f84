"""What a study predicts. A target decides how subjects are split, measured and judged."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from abide_assets.catalog import learner
from abide_assets.evaluation.comparisons import comparisons
from abide_assets.evaluation.confound_effects import confound_effects
from abide_assets.evaluation.confounds import confound_table
from abide_assets.evaluation.metrics import metrics, split_metrics
from abide_assets.evaluation.verdicts import verdicts

Table = Callable[..., pd.DataFrame]


@dataclass(frozen=True)
class Target:
    # As learners name it.
    kind: str
    # "diagnosis", or the column as the study file names it.
    name: str
    # The column by which models are ranked and tested, which no measured confound can raise.
    measure: str
    # The same measure with nothing adjusted, what both are called, and their value by chance.
    plain: str
    word: str
    chance: float
    # What Dagster and MLflow show beside `measure`.
    shown: tuple[str, ...]
    # From the table of subjects to the `y` that models learn.
    values: Callable[[pd.DataFrame], np.ndarray]
    # From `y` to each subject's position in `stratum_names`. Folds get equal shares of each.
    strata: Callable[[np.ndarray], np.ndarray]
    stratum_names: tuple[str, ...]
    # From a model's scores to its guess of `y`.
    predicted: Callable[[np.ndarray], np.ndarray]
    # Each builds the result table of its name.
    confounds: Table
    split_metrics: Table
    metrics: Table
    confound_effects: Table
    verdicts: Table
    comparisons: Table

    def stratum_sizes(self, y: np.ndarray) -> np.ndarray:
        return np.bincount(self.strata(y), minlength=len(self.stratum_names))


TWO_GROUPS = Target(
    kind=learner.TWO_GROUPS,
    name="diagnosis",
    measure="auc_adjusted",
    plain="auc_pooled",
    word="AUC",
    chance=0.5,
    shown=("auc_pooled", "accuracy", "sensitivity", "specificity", "n"),
    values=lambda subjects: subjects["label"].to_numpy(np.int64),
    strata=lambda y: y,
    stratum_names=("controls", "cases"),
    predicted=lambda scores: (scores > 0).astype(int),
    confounds=confound_table,
    split_metrics=split_metrics,
    metrics=metrics,
    confound_effects=confound_effects,
    verdicts=verdicts,
    comparisons=comparisons,
)


def target_named(column: str | None) -> Target:
    """Of a cohort's `target`. Without one, a study tells two groups apart."""
    if column is None:
        return TWO_GROUPS
    return replace(
        TWO_GROUPS,
        kind=learner.NUMBER,
        name=column,
        measure="r_adjusted",
        plain="r",
        word="r",
        chance=0.0,
        shown=("r", "r2", "mae", "n"),
        values=lambda subjects: subjects["label"].to_numpy(np.float64),
        strata=lambda y: np.argsort(np.argsort(y, kind="stable")) * 4 // len(y),
        stratum_names=("lowest", "low", "high", "highest"),
        predicted=lambda scores: scores,
    )

"""What a study predicts. A target decides how subjects are split, measured and judged."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from abide_assets.catalog import learner
from abide_assets.evaluation import label_permutation
from abide_assets.evaluation.comparisons import comparisons
from abide_assets.evaluation.confound_effects import confound_effects
from abide_assets.evaluation.confounds import confound_table
from abide_assets.evaluation.metrics import metrics, split_metrics
from abide_assets.evaluation.number import comparisons as number_comparisons
from abide_assets.evaluation.number import confounds as number_confounds
from abide_assets.evaluation.number import metrics as number_metrics
from abide_assets.evaluation.number import parts
from abide_assets.evaluation.site_summary import site_summary
from abide_assets.evaluation.sites import site_metrics
from abide_assets.evaluation.subgroups import subgroups
from abide_assets.evaluation.suspect_columns import suspects
from abide_assets.evaluation.verdicts import verdicts
from abide_assets.evaluation.yardstick import AUC, CORRELATION, Yardstick
from abide_assets.models.folds import quartiles

Table = Callable[..., pd.DataFrame]


@dataclass(frozen=True)
class Target(Yardstick):
    # As learners name it.
    kind: str
    # "diagnosis", or the column as the study file names it.
    name: str
    # From the table of subjects to the `y` that models learn.
    values: Callable[[pd.DataFrame], np.ndarray]
    # From `y` to a number for each subject. Folds get equal shares of each.
    strata: Callable[[np.ndarray], np.ndarray]
    # From `y` to the sizes of the two parts of which a fit needs some each, and their names.
    stratum_sizes: Callable[[np.ndarray], np.ndarray]
    stratum_names: tuple[str, str]
    # From `y` to the sizes of its groups, if it has any, and to a few words on it.
    counts: Callable[[np.ndarray], dict[str, int]]
    describe: Callable[[np.ndarray], str]
    # From a model's scores to its guess of `y`.
    predicted: Callable[[np.ndarray], np.ndarray]
    # What a fit records of each held-out subject.
    outputs: tuple[str, ...]

    # What Dagster and MLflow show: beside `measure`, for each split, and as a run's metrics.
    shown: tuple[str, ...]
    per_split: tuple[str, ...]  # The first is a mean over subjects.
    tracked: tuple[str, ...]
    # The terminal's columns after `measure`, each with its heading and its format.
    printed: tuple[tuple[str, str, str], ...]
    # Those of the learning curve, and of new subjects' scores in `abide predict`.
    on_curve: tuple[str, ...]
    validated: tuple[str, ...]

    # Each builds the result table of its name.
    site_summary: Table
    confounds: Table
    split_metrics: Table
    metrics: Table
    confound_effects: Table
    suspects: Table
    verdicts: Table
    comparisons: Table
    site_metrics: Table
    subgroups: Table
    permutation_summary: Callable[..., dict[str, float]]


TWO_GROUPS = Target(
    **vars(AUC),
    kind=learner.TWO_GROUPS,
    name="diagnosis",
    values=lambda subjects: subjects["label"].to_numpy(np.int64),
    strata=lambda y: y,
    stratum_sizes=lambda y: np.bincount(y, minlength=2),
    stratum_names=("controls", "cases"),
    counts=lambda y: {"cases": int(y.sum()), "controls": int(len(y) - y.sum())},
    describe=lambda y: f"{y.sum():,} cases, {len(y) - y.sum():,} controls",
    predicted=lambda scores: (scores > 0).astype(int),
    outputs=("score", "probability"),
    shown=("auc_pooled", "accuracy", "sensitivity", "specificity", "n"),
    per_split=("accuracy", "auc", "sensitivity", "specificity"),
    tracked=(
        *("balanced_accuracy_adjusted", "accuracy", "sensitivity", "specificity", "auc"),
        *("accuracy_low", "accuracy_high", "auc_low", "auc_high", "auc_pooled"),
        *("balanced_accuracy", "ppv", "npv"),
    ),
    printed=(
        ("auc_pooled", "Plain\nAUC", ".3f"),
        ("accuracy", "Acc.", ".1%"),
        ("balanced_accuracy", "Bal.", ".1%"),
    ),
    on_curve=("auc_adjusted", "accuracy", "balanced_accuracy", "auc", "auc_pooled"),
    validated=(
        *("accuracy", "balanced_accuracy", "sensitivity", "specificity"),
        *("auc", "brier", "ppv", "npv", "auc_adjusted", "balanced_accuracy_adjusted"),
    ),
    site_summary=site_summary,
    confounds=confound_table,
    split_metrics=split_metrics,
    metrics=metrics,
    confound_effects=confound_effects,
    suspects=suspects,
    verdicts=verdicts,
    comparisons=comparisons,
    site_metrics=site_metrics,
    subgroups=subgroups,
    permutation_summary=label_permutation.permutation_summary,
)


@cache
def target_named(column: str | None) -> Target:
    """Of a cohort's `target`. Without one, a study tells two groups apart."""
    if column is None:
        return TWO_GROUPS
    return Target(
        **vars(CORRELATION),
        kind=learner.NUMBER,
        name=column,
        values=lambda subjects: subjects["label"].to_numpy(np.float64),
        strata=quartiles,
        stratum_sizes=_halves,
        stratum_names=(f"of lower {column}", f"of higher {column}"),
        counts=lambda y: {},
        describe=lambda y: f"{column} from {y.min():.4g} to {y.max():.4g}, mean {y.mean():.4g}",
        predicted=lambda scores: scores,
        outputs=("score",),
        shown=("r", "r2", "mae", "n"),
        per_split=("mae", "r", "r2"),
        tracked=("r", "r_low", "r_high", "r2", "mae", "mae_low", "mae_high"),
        printed=(("r", "r", ".3f"), ("mae", "MAE", "#.4g")),
        on_curve=("r_adjusted", "r", "r2", "mae"),
        validated=("r", "r2", "mae", "r_adjusted"),
        site_summary=parts.site_summary,
        confounds=number_confounds.confound_table,
        split_metrics=number_metrics.split_metrics,
        metrics=number_metrics.metrics,
        confound_effects=number_metrics.confound_effects,
        suspects=number_metrics.suspects,
        verdicts=partial(verdicts, by=CORRELATION),
        comparisons=number_comparisons.comparisons,
        site_metrics=parts.site_metrics,
        subgroups=parts.subgroups,
        permutation_summary=label_permutation.number_permutation_summary,
    )


def _halves(y: np.ndarray) -> np.ndarray:
    """Or, if most subjects share one value, they and the others."""
    others = len(y) - np.unique(y, return_counts=True)[1].max(initial=0)
    upper = min(len(y) // 2, others)
    return np.array([len(y) - upper, upper])

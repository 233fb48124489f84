"""The one measure by which a study's models are ranked, tested and judged."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isnan

from abide_assets.evaluation.columns import Row
from abide_assets.evaluation.number.regression import nothing_left
from abide_assets.evaluation.overlap import too_few_to_compare
from abide_assets.evaluation.uncertainty import CHANCE


@dataclass(frozen=True)
class Yardstick:
    # Its column. No measured confound can raise it.
    measure: str
    # The same with nothing adjusted, what both are called, and their value by chance.
    plain: str
    word: str
    chance: float
    # Further columns of `metrics` that `verdicts` repeats.
    beside: tuple[str, ...]
    # Given `comparable_share` and the number of subjects: whether the confounds leave too little.
    too_little_left: Callable[[float, int], bool]
    # For a verdict's reason: what is predicted, and why there may be no figure.
    noun: str
    why_too_little: str
    why_missing: str
    # Why a baseline's adjusted figure lies clearly below chance, where that needs saying.
    why_below: str
    # What to check when a model is clearly below chance on a test cohort.
    if_reversed: str
    # From a row of `metrics`, for a test cohort whose subjects are all alike in what is predicted.
    why_alike: Callable[[Row], str]


def _one_group(row: Row) -> str:
    group, share = (
        ("controls", "specificity") if isnan(row["sensitivity"]) else ("cases", "sensitivity")
    )
    return (
        f"The cohort has only {group}, so it has no AUC. The model calls {row[share]:.0%} of them "
        f"{group}, which says nothing of how well it tells the groups apart."
    )


def _one_value(row: Row) -> str:
    return (
        "The cohort's targets, or the model's predictions, do not vary, so there is no r. "
        f"The mean absolute error is {row['mae']:.4g}."
    )


AUC = Yardstick(
    measure="auc_adjusted",
    plain="auc_pooled",
    word="AUC",
    chance=CHANCE,
    beside=("auc", "auc_pooled"),
    too_little_left=too_few_to_compare,
    noun="diagnosis",
    why_too_little="Too few of its cases and controls are alike in {} to compare.",
    why_missing="No split or site held out both a case and a control.",
    why_below="",
    if_reversed="Check that this cohort's case and control are not swapped in the study file.",
    why_alike=_one_group,
)
CORRELATION = Yardstick(
    measure="r_adjusted",
    plain="r",
    word="r",
    chance=0.0,
    beside=("r",),
    too_little_left=nothing_left,
    noun="target",
    why_too_little="Next to nothing of the target is left to predict, given {}.",
    why_missing="Too few held-out subjects differ in the target to allow for the confounds.",
    why_below=(
        " Its adjusted r is below 0 only because what is left of it is chance in the training "
        "sets, which runs against the held-out subjects."
    ),
    if_reversed="Check that this cohort's target is the same measure, and runs the same way.",
    why_alike=_one_value,
)

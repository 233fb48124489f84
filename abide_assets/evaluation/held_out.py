"""The predictions table as plain arrays, in an order that does not depend on the table's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from abide_assets.errors import InputError
from abide_assets.evaluation.columns import RUN
from abide_assets.models.numbering import codes

ADAPTED = "site_adapted"
LEAVE_SITE_OUT = ("site", ADAPTED)
# One model, scored on people of whom none trained it.
OUTSIDE = "outside"


class Run(NamedTuple):
    """One model under one validation scheme."""

    parcellation: str
    model: str
    scheme: str


@dataclass(frozen=True)
class HeldOut:
    """Arrays with one entry per prediction. The first five are integer codes."""

    subject: np.ndarray
    """The subject's row in `roster(subjects)`."""
    unit: np.ndarray
    site: np.ndarray
    repeat: np.ndarray
    split: np.ndarray
    label: np.ndarray
    score: np.ndarray
    predicted: np.ndarray
    probability: np.ndarray

    def take(self, rows: np.ndarray) -> "HeldOut":
        return HeldOut(**{name: values[rows] for name, values in vars(self).items()})

    @property
    def correct(self) -> np.ndarray:
        return self.predicted == self.label

    @property
    def n(self) -> int:
        """The number of subjects, however often each was predicted."""
        return len(np.unique(self.subject))


def mean_by(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of the values in each group, in the groups' sorted order."""
    group = codes(groups)
    return np.bincount(group, values) / np.bincount(group)


def roster(subjects: pd.DataFrame) -> pd.DataFrame:
    """The subjects in the order that `HeldOut.subject` counts them."""
    return subjects.sort_values("subject", ignore_index=True)


def covariate(subjects: pd.DataFrame, name: str) -> np.ndarray:
    """A numeric column, with NaN for whatever stands for missing in it."""
    return subjects[name].astype("Float64").to_numpy(float, na_value=np.nan)


def held_out(
    predictions: pd.DataFrame, subjects: pd.DataFrame | None = None, dtype: type = bool
) -> HeldOut:
    """Every row of the table, in its order. Without `subjects`, no two subjects are related.

    `dtype` is that of the labels: `float` for a number, which has no probability.
    """
    if subjects is None:
        subjects = predictions.drop_duplicates("subject").assign(unit=lambda t: t["subject"])
    subjects = roster(subjects)
    subject = pd.Index(subjects["subject"]).get_indexer(predictions["subject"])
    score = covariate(predictions, "score")
    for faulty, fault in (
        (subject < 0, "is not in the table of subjects"),
        (~np.isfinite(score), "has no finite score"),
        (predictions.duplicated([*RUN, "repeat", "subject"]), "is predicted twice in one repeat"),
    ):
        if faulty.any():
            row = predictions[faulty].iloc[0]
            raise InputError(
                f"In the predictions of {row['parcellation']}/{row['model']}, "
                f"subject {row['subject']} {fault}."
            )
    return HeldOut(
        subject=subject,
        unit=pd.factorize(subjects["unit"])[0][subject],
        site=pd.factorize(subjects["site"], use_na_sentinel=False)[0][subject],
        repeat=predictions["repeat"].to_numpy(int),
        split=predictions.groupby(["repeat", "split"], observed=True).ngroup().to_numpy(int),
        label=predictions["label"].to_numpy(dtype),
        score=score,
        predicted=predictions["predicted"].to_numpy(dtype),
        probability=covariate(predictions.reindex(columns=["probability"]), "probability"),
    )


def runs(
    predictions: pd.DataFrame, subjects: pd.DataFrame | None = None, dtype: type = bool
) -> Iterator[tuple[Run, HeldOut]]:
    """Each run in order of name, with its predictions in order of repeat and subject."""
    table = held_out(predictions, subjects, dtype)
    for key, rows in sorted(predictions.groupby(list(RUN), observed=True).indices.items()):
        order = np.lexsort((table.subject[rows], table.repeat[rows]))
        yield Run(*key), table.take(rows[order])


def paired(first: HeldOut, second: HeldOut) -> tuple[HeldOut, HeldOut]:
    """Both runs, row for row, on the subjects and repeats that they share."""
    keys = [(rows.repeat.astype(np.int64) << 32) + rows.subject for rows in (first, second)]
    _, in_first, in_second = np.intersect1d(keys[0], keys[1], return_indices=True)
    return first.take(in_first), second.take(in_second)

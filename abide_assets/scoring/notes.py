"""What a user must know to read a batch's scores and measures rightly."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from abide_assets.evaluation.recentring import MIN_SCANS
from abide_assets.evaluation.splits import link_units
from abide_assets.features.identity import Gallery
from abide_assets.scoring.final_model import FinalModel
from abide_assets.study.participant import Participant

_NEARLY_ALL = 0.85
# Two visits of one person seldom have a higher cosine.
_SECOND_VISIT = 0.4


def score_notes(
    model: FinalModel, scores: pd.DataFrame, people: Sequence[Participant], adapted: bool
) -> list[str]:
    notes = []
    if seen := scores["in_training"].sum():
        notes.append(
            f"By their connectomes, the model was trained on {seen} of these {len(scores)} "
            "subjects, so their scores are no test of it."
        )
    if model.readings.keys() - model.typical.keys():
        notes.append(
            "The store has no record of the training scans, so nothing checked that these are "
            "like them, or of other people. `abide run` restores it."
        )
    if not adapted and not model.target:
        notes += _one_class(scores, people)
    if gaps := np.count_nonzero(scores["missing"]):
        notes.append(
            f"{gaps} of {len(scores)} subjects have regions without a signal, which count as "
            f"unconnected: at most {scores['missing'].max()}, in {scores['missing'].idxmax()}."
        )
    if partial := (scores["parcellations"] != "+".join(model.about["regions"])).sum():
        notes.append(
            f"{partial} of {len(scores)} subjects are scored on only some of the model's "
            "parcellations. --subject ties a subject's files together."
        )
    return notes


def measure_notes(
    tested: pd.DataFrame,
    seen: int,
    twice: Sequence[tuple[int, int]],
    galleries: Mapping[str, Gallery],
    model: FinalModel,
) -> list[str]:
    """`tested` has the subjects who are measured, and `seen` counts those who are left out."""
    if tested.empty:
        known = "target" if model.target else "diagnosis"
        return [f"There are no measures: everyone with a {known} is in the training cohort."]
    notes = []
    if seen:
        notes.append(f"The measures leave out the {seen} who are in the training cohort.")
    bounds = [np.tanh(np.median(gallery.bounds)) for gallery in galleries.values()]
    if unknown := tested["in_training"].isna().sum():
        notes.append(
            f"Whether {unknown} of the subjects are in the training cohort is not known. "
            "If any is, the measures are too high."
        )
    elif min(bounds) > _SECOND_VISIT:
        notes.append(
            "A copy of a training scan is recognized, but another visit of that person may not "
            "be: strangers are too alike in this cohort, as is usual with few regions."
        )
    if twice:
        people = link_units([None] * len(tested), twice).max() + 1
        notes.append(
            f"By their connectomes, the {len(tested)} subjects are {people} people. "
            "The intervals count each person once."
        )
    return notes


def _one_class(scores: pd.DataFrame, people: Sequence[Participant]) -> list[str]:
    for label, group in enumerate(("controls", "cases")):
        called = np.sum(scores["predicted"] == label)
        if len(scores) < MIN_SCANS or called < _NEARLY_ALL * len(scores):
            continue
        if sum(person.label == label for person in people) < _NEARLY_ALL * len(people):
            return [
                f"{called} of {len(scores)} subjects are called {group}. Unless nearly all are, "
                "their site or pipeline has shifted every score, and `predicted` and "
                "`probability` mislead. Preprocess them as the training scans were; or, for one "
                "site with about as many cases as controls, use --adapt."
            ]
    return []

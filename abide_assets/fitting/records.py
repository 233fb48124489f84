"""What a study's finished fits add up to. A fit of changed inputs counts as not finished."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from abide_assets.catalog.learners.autoencoders import AUTOENCODERS
from abide_assets.catalog.model import MODEL_KEYS
from abide_assets.evaluation.held_out import ADAPTED
from abide_assets.fitting.plan import Fit, Plan
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.store.entry import Entry
from abide_assets.store.fingerprint import fingerprint

_TIMES = ("seconds", "core_seconds")
_SPLIT_COLUMNS = {**dict.fromkeys(MODEL_KEYS, str), "repeat": int, "split": str}


class FitRecords:
    """`key` and `unfinished` are of every fit. The rest leaves test cohorts to `of_cohort`."""

    def __init__(self, inputs: StudyInputs) -> None:
        study = inputs.study
        self.inputs = inputs
        plans = [Plan(inputs, model) for model in study.every_model]
        fits = (plan.partition(name) for plan in plans for name in inputs.splits)
        self._every = [
            (fit, fit.record()) for fit in fits if fit.split.test.size and not fit.split.skipped
        ]
        checksums = [record.checksum for _, record in self._every if record is not None]
        self.key, self.total = fingerprint(checksums), len(self._every)
        self.unfinished = self.total - len(checksums)
        self._choose(None)

    def of_cohort(self, name: str) -> "FitRecords":
        """The fits that score one test cohort."""
        chosen = copy(self)
        for table in ("fits", "coverage", "predictions"):
            vars(chosen).pop(table, None)
        chosen._choose(name)
        return chosen

    def _choose(self, cohort: str | None) -> None:
        chosen = [(fit, record) for fit, record in self._every if fit.split.cohort == cohort]
        self.planned = [fit for fit, _ in chosen]
        self.finished = [(fit, record) for fit, record in chosen if record is not None]

    @cached_property
    def fits(self) -> pd.DataFrame:
        """One row per planned fit of a classifier. Its times are missing until it is finished."""
        times = {
            (*fit.model.key, fit.split.name): np.array([record.notes[name] for name in _TIMES])
            for fit, record in self.finished
        }
        rows = []
        for fit in self.planned:
            total = times.get((*fit.model.key, fit.split.name), np.full(len(_TIMES), np.nan))
            if fit.shares_autoencoders:
                total = total + times.get((fit.model.parcellation, AUTOENCODERS, fit.split.name), 0)
            rows += [
                (*fit.model.key, scheme, fit.split.repeat, fit.split.name, *total)
                for scheme, _ in _schemes(fit)
            ]
        columns = _SPLIT_COLUMNS | dict.fromkeys(_TIMES, float)
        return pd.DataFrame(rows, columns=list(columns)).astype(columns)

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """For each model and scheme, how many of its splits are finished, and whether all are."""
        counts = self.fits.groupby(MODEL_KEYS, sort=False)["seconds"].agg(["count", "size"])
        counts.columns = ["splits", "splits_planned"]
        return counts.assign(complete=counts["splits"] == counts["splits_planned"]).reset_index()

    @cached_property
    def predictions(self) -> pd.DataFrame:
        target = self.inputs.study.target
        label = target.values(self.inputs.subjects).dtype
        columns: dict[str, Any] = _SPLIT_COLUMNS | {"subject": str, "site": str, "label": label}
        columns |= {"score": float, "predicted": label} | dict.fromkeys(target.outputs, float)
        tables = [
            held_out_scores(self.inputs, fit, record, scheme, prefix)
            for fit, record in self.finished
            for scheme, prefix in _schemes(fit)
        ]
        table = pd.concat(tables or [pd.DataFrame(columns=list(columns))], ignore_index=True)
        table = table[list(columns)].astype(columns)
        return table.merge(self.coverage[[*MODEL_KEYS, "complete"]], on=MODEL_KEYS)


def held_out_scores(
    inputs: StudyInputs, fit: Fit, record: Entry, scheme: str, prefix: str = ""
) -> pd.DataFrame:
    target = inputs.study.target
    outputs = {name: record.arrays[prefix + name] for name in target.outputs}
    known = inputs.pool.subjects.iloc[fit.split.test]
    return pd.DataFrame(
        {
            "parcellation": fit.model.parcellation,
            "model": fit.model.name,
            "scheme": scheme,
            "repeat": fit.split.repeat,
            "split": fit.split.name,
            **{name: known[name].to_numpy() for name in ("subject", "site", "label")},
            **outputs,
            "predicted": target.predicted(outputs["score"]),
        }
    )


def _schemes(fit: Fit) -> Iterator[tuple[str, str]]:
    """Each scheme that the fit reports under, with the prefix of its arrays in the record."""
    if fit.model.learner.classifies:
        yield fit.split.scheme, ""
    if fit.adapt:
        yield ADAPTED, "adapted_"

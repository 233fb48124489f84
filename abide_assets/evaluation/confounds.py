"""A cohort's confounds, read from the columns of its table of subjects.

A column is named for its confound, or `confound:part` where there are several, as with the
volumes of each parcellation. Each of the study's `covariates` is `covariate:NAME`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from abide_assets.evaluation.columns import COVARIATE, TEXT, Row, numbers, typed_table
from abide_assets.evaluation.held_out import HeldOut, roster
from abide_assets.evaluation.measures import as_observed, auc
from abide_assets.evaluation.overlap import (
    Terms,
    association_p,
    comparable_share,
    overlap_weights,
    terms_of,
)
from abide_assets.evaluation.significance import ALPHA, holm
from abide_assets.wording import CLINICAL_NAME, counted, joined

OF_SCANS = ("volumes", "runs", "missing regions")
STANDARD = ("site", "age", "sex", "motion", *OF_SCANS)
_MOST_NAMED = 12
# From this r, a confound may be the target in a form that was not recognized.
_NEARLY = 0.9
TOGETHER = "all together"
ADJUSTED, CONSTANT, UNKNOWN, UNUSED = "adjusted for", "constant", "not recorded", "unused column"
SAME_AS_TARGET = "same as the target"


class ConfoundColumns(ABC):
    """What is the same for any target. A subclass says how its labels go with a column."""

    label_type: ClassVar[type] = bool
    terms_of = staticmethod(terms_of)
    association_p = staticmethod(association_p)

    def __init__(self, subjects: pd.DataFrame) -> None:
        self.subjects = roster(subjects)
        self.label = self.subjects["label"].to_numpy(self.label_type)
        self.columns: dict[str, list[str]] = {name: [] for name in STANDARD}
        for column in self.subjects:
            name = column.removeprefix(COVARIATE)
            if name != column or (name := column.partition(":")[0]) in STANDARD:
                self.columns.setdefault(name, []).append(column)

    @abstractmethod
    def strength(self, names: list[str]) -> Row:
        """Their row of the table `confounds`."""

    @cached_property
    def varying(self) -> list[str]:
        return [name for name in self.columns if self.status(name) == ADJUSTED]

    def status(self, name: str) -> str:
        values = self.subjects[self.columns[name]]
        if (values.nunique(dropna=False) > 1).any():
            return ADJUSTED
        # A cohort without a column of sites is all at one made-up site.
        recorded = values.notna().any(axis=None) and not values.isin(["all"]).all(axis=None)
        return CONSTANT if recorded else UNKNOWN

    def known(self, names: list[str]) -> np.ndarray:
        """Who can be compared. If a confound goes with the diagnosis where it is known, it will
        do so where it is missing too, and there no weight can undo it.
        """
        known = np.ones(len(self.label), dtype=bool)
        for column in (c for name in names if name not in OF_SCANS for c in self.columns[name]):
            values = self.subjects[column].dropna()
            if 0 < len(values) < len(known):
                terms = self.terms_of(values, is_category=column.startswith("site"))
                if self.association_p([terms], self.label[values.index]) < ALPHA:
                    known &= self.subjects[column].notna().to_numpy()
        return known

    def compared(self, rows: HeldOut) -> int:
        """How many of these subjects the adjusted figures are of."""
        return int(self.known(self.varying)[np.unique(rows.subject)].sum())

    def through_gaps(self, table: pd.DataFrame, label: np.ndarray) -> bool:
        """Whether the labels go with who lacks these columns, and not with their values."""

        def linked(column: pd.Series, among: np.ndarray, is_category: bool) -> bool:
            if column[among].nunique() < 2:
                return False
            terms = self.terms_of(column[among], is_category=is_category)
            return bool(self.association_p([terms], label[among]) < ALPHA)

        everyone = np.ones(len(label), dtype=bool)
        return any(linked(table[name].isna(), everyone, True) for name in table) and not any(
            linked(table[name], table[name].notna().to_numpy(), name.startswith("site"))
            for name in table
        )

    def terms(self, names: Iterable[str], among: np.ndarray | slice = slice(None)) -> list[Terms]:
        return [
            self.terms_of(self.subjects[column].iloc[among], is_category=name == "site")
            for name in names
            for column in self.columns[name]
        ]


class Confounds(ConfoundColumns):
    """Weights under which cases and controls are alike in the confounds."""

    def __init__(self, subjects: pd.DataFrame) -> None:
        super().__init__(subjects)
        self._weights: dict[tuple[bytes, str | None], np.ndarray] = {}

    def weights(self, rows: HeldOut, only: str | None = None) -> np.ndarray:
        """One for each row of `subjects`, to balance those in `rows` in `only` or in all."""
        among = np.unique(rows.subject)
        key = among.tobytes(), only
        if key not in self._weights:
            self._weights[key] = self.balancing([only] if only else self.varying, among)
        return self._weights[key]

    def share(self, rows: HeldOut) -> float:
        """How much of these subjects can be compared: 1 if nothing is confounded."""
        among = np.unique(rows.subject)
        return comparable_share(self.weights(rows)[among], self.label[among])

    def balancing(self, names: list[str], among: np.ndarray) -> np.ndarray:
        weights, among = np.zeros(len(self.label)), among[self.known(names)[among]]
        if len(among):
            weights[among] = overlap_weights(self.terms(names, among), self.label[among])
        return weights

    def strength(self, names: list[str]) -> Row:
        label, everyone = self.label, np.arange(len(self.label))
        weights, known = self.balancing(names, everyone), self.known(names)
        chance_of_case = np.where(label, 1 - weights, weights)[known]
        block = np.zeros(known.sum(), dtype=int)
        pairs = (label[known], chance_of_case.round(9), block, as_observed(len(block)))
        return {
            "auc": auc(*pairs)[0][0, 0] if known.any() else np.nan,
            "left_out": np.count_nonzero(~known),
            "comparable_share": comparable_share(weights, label),
            "p_value": association_p(self.terms(names), label),
        }


def confound_table(
    subjects: pd.DataFrame, unused: pd.DataFrame | None = None, same_as_target: Iterable[str] = ()
) -> pd.DataFrame:
    """How each confound, all together, and each `unused` column goes with the diagnosis.

    `unused` has the rows of `subjects`. Holm's correction is over the rows of one status.
    """
    return described(Confounds(subjects), subjects, "auc", unused, same_as_target)


def described(
    confounds: ConfoundColumns,
    subjects: pd.DataFrame,
    measure: str,
    unused: pd.DataFrame | None,
    same_as_target: Iterable[str],
) -> pd.DataFrame:
    """`same_as_target` names the columns that were blanked in `subjects`, or taken from it."""
    statuses = {name: confounds.status(name) for name in confounds.columns}
    for column in same_as_target:
        name = column.removeprefix(COVARIATE) if COVARIATE in column else column.partition(":")[0]
        statuses[name] = SAME_AS_TARGET
    rows: list[Row] = [
        {"confound": name, "status": status}
        | (confounds.strength([name]) if status == ADJUSTED else {})
        for name, status in statuses.items()
    ]
    for row in rows:
        if row["status"] == ADJUSTED:
            own = confounds.subjects[confounds.columns[row["confound"]]]
            row["through_gaps"] = confounds.through_gaps(own, confounds.label)
    if confounds.varying:
        together = confounds.strength(confounds.varying)
        rows.append({"confound": TOGETHER, "status": ADJUSTED, **together})
    label = subjects["label"].to_numpy(confounds.label_type)
    for name, column in () if unused is None else unused.items():
        if column.nunique(dropna=False) > 1:
            p_value = _unused_p(confounds, column, label)
            gaps = p_value < ALPHA and confounds.through_gaps(column.to_frame(), label)
            found = {"p_value": p_value, "through_gaps": gaps}
            rows.append({"confound": name, "status": UNUSED, **found})
    columns = {"confound": TEXT, "status": TEXT, "left_out": "Int64", "through_gaps": "boolean"}
    table = typed_table(rows, columns | numbers(measure, "comparable_share", "p_value"))
    return table.assign(p_adjusted=table.groupby("status")["p_value"].transform(holm))


def named(table: pd.DataFrame, status: str, linked: bool = False) -> list[str]:
    """The confounds of that status; with `linked`, only those that go with the diagnosis."""
    rows = table[(table["status"] == status) & (table["confound"] != TOGETHER)]
    if linked:
        rows = rows[rows["p_adjusted"] < ALPHA].sort_values("p_value", kind="stable")
    return list(rows["confound"])


def told(table: pd.DataFrame) -> pd.DataFrame:
    """With each confound named for what it is that goes with the labels."""
    gaps, names = table["through_gaps"].fillna(False).astype(bool), table["confound"]
    return table.assign(confound=names.mask(gaps, "whether " + names + " is recorded"))


def confound_notes(table: pd.DataFrame) -> list[str]:
    """What a reader must know of the table, in sentences."""
    notes, predicted = [], "diagnosis" if "auc" in table else "target"
    if names := list({name.casefold(): name for name in named(table, SAME_AS_TARGET)}.values()):
        notes.append(
            f"The same quantity as the target, so neither read nor adjusted for: {joined(names)}."
        )
    if linked := _linked(table, ADJUSTED):
        notes.append(f"The {predicted} goes with {linked}. The verdicts allow for that.")
    if "r" in table and (names := named(table[table["r"] > _NEARLY], ADJUSTED, linked=True)):
        notes.append(
            f"Little of the target is left beside {joined(names)}. That is no plain change of unit "
            "or rounding of it, so it stays a confound. If a column only repeats the target, "
            "remove it from the table."
        )
    gaps = table[(table["left_out"].fillna(0) > 0) & (table["confound"] != TOGETHER)]
    for row in gaps.itertuples():
        notes.append(
            f"The table has no {row.confound} for {counted(row.left_out, 'subject')}, whom the "
            "adjusted figures therefore leave out."
        )
    if names := named(table, UNKNOWN):
        notes.append(f"Not recorded, so not checked: {joined(names)}.")
    if linked := _linked(table, UNUSED):
        notes.append(
            f"Unused columns of the table that go with the {predicted}: "
            f"{linked}. If one may affect the scans and is no part of the "
            f"{'condition' if 'auc' in table else predicted}, list it under covariates in the "
            "study file."
        )
    return notes


def _linked(table: pd.DataFrame, status: str) -> str:
    """Those that go with the labels, as in "site, and whether IQ is recorded"."""
    gaps = table["through_gaps"].fillna(False).astype(bool)
    parts = []
    for rows, words in ((table[~gaps], "{}"), (table[gaps], "whether {} {} recorded")):
        if names := named(rows, status, linked=True):
            if status == UNUSED:
                # Those that are plainly symptoms come last, as they are no confounds.
                names.sort(key=lambda name: bool(CLINICAL_NAME.search(name)))
            listed = joined(names, _MOST_NAMED if status == UNUSED else None)
            parts.append(words.format(listed, "is" if len(names) == 1 else "are"))
    return ", and ".join(parts)


def _unused_p(confounds: ConfoundColumns, column: pd.Series, label: np.ndarray) -> float:
    """Numbers that repeat may be amounts, or the names of families or scanners."""
    repeats = pd.api.types.is_numeric_dtype(column) and column.nunique() <= column.count() / 2
    forms = (False, True) if repeats else (False,)
    p_values = [confounds.association_p([confounds.terms_of(column, f)], label) for f in forms]
    return min(1, len(forms) * min(p_values))

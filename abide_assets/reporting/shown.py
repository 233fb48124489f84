"""A cohort's results as the report and its figures show them."""

from dataclasses import replace
from functools import cached_property

import pandas as pd

from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.evaluation.confounds import ADJUSTED, named
from abide_assets.preparation.known_columns import also_read
from abide_assets.reporting.facts import Facts
from abide_assets.results.analysis import Analysis
from abide_assets.results.leaderboard import Leaderboard
from abide_assets.study.further_cohort import MAIN

# How many models a figure has room for.
CURVES, SERIES_IN_A_ROW = 5, 3


def facts_of(analysis: Analysis) -> Facts:
    study, inputs, target = analysis.study, analysis.inputs, analysis.study.target
    return Facts(
        study.predicts == TWO_GROUPS,
        target.name,
        target.measure,
        target.plain,
        target.word,
        target.chance,
        adjusted_for=tuple(named(inputs.confounds, ADJUSTED)),
        several_sites=inputs.subjects["site"].nunique() > 1,
        repeated=study.validation.repeats > 1 and analysis.cohort == MAIN,
        parcellations=tuple(study.parcellations),
    )


class Shown(Leaderboard):
    """It reads each table once, so make a new one after a fit."""

    def __init__(self, analysis: Analysis, main: "Shown | None" = None) -> None:
        super().__init__(analysis)
        # A further cohort takes its models' names and colours from the study's own.
        self.main = main or self
        self._tables: dict[str, pd.DataFrame] = {}

    @cached_property
    def further(self) -> dict[str, "Shown"]:
        return {name: Shown(one, self) for name, one in self.analysis.further.items()}

    @property
    def tested(self) -> dict[str, "Shown"]:
        return {name: self.further[name] for name in self.study.test_cohorts}

    def title(self, parcellation: str, model: str) -> str:
        return Leaderboard.title(self.main, parcellation, model)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = super().table(name)
        return self._tables[name].copy()

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A number in a reason gets the minus sign that the tables beside it have."""
        table = super().metrics
        return table.assign(
            reason=table["reason"].str.replace(r"([ (])-(\d)", r"\1−\2", regex=True)
        )

    @property
    def has_both_groups(self) -> bool:
        """Not so for a number, nor for a test cohort of patients alone."""
        return self.facts.of_groups and self.analysis.inputs.subjects["label"].nunique() > 1

    def measured(self, name: str, column: str) -> pd.DataFrame:
        """A table's rows that have this value. A small test cohort may have none."""
        table = self.table(name)
        return table.dropna(subset=column) if len(table) else table

    @cached_property
    def facts(self) -> Facts:
        """There are only so many colours, so the models that figures single out get them first."""
        cohorts = (self.main, *self.main.tested.values())
        ranking = pd.concat([one.metrics for one in cohorts if one.settled])
        ranking = ranking.drop_duplicates("title")
        titles = [*ranking["title"][~ranking["is_baseline"]]]
        refitted = {self.title(*model.key) for model in self.study.classifiers if model.probed}
        first = [*titles[:CURVES], *[title for title in titles if title in refitted][:CURVES]]
        return replace(
            facts_of(self.analysis),
            parcellations=tuple(self.main.study.parcellations),
            also_read=also_read(
                self.main.analysis.inputs, *(model.learner for model in self.study.classifiers)
            ),
            models=tuple(dict.fromkeys([*first, *titles])),
            baselines=tuple(ranking["title"][ranking["is_baseline"]]),
        )

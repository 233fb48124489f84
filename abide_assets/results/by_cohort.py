"""A study's result tables are built for one cohort at a time, and stored as one."""

from functools import cached_property

import pandas as pd

from abide_assets.fitting.records import FitRecords
from abide_assets.preparation.further_inputs import FurtherInputs
from abide_assets.results.analysis import Analysis
from abide_assets.results.contents import COHORT, Table


class CohortAnalysis(Analysis):
    """A further cohort's part of the results, as if it were a study of its own."""

    inputs: FurtherInputs

    def __init__(self, whole: Analysis, inputs: FurtherInputs) -> None:
        self.whole, self.inputs, self.study, self.cohort = whole, inputs, inputs.study, inputs.name
        self.results, self._aside = whole.results, whole._aside

    @cached_property
    def fit_records(self) -> FitRecords:
        return self.whole.fit_records.of_cohort(self.cohort)

    def stored_table(self, name: str) -> pd.DataFrame:
        return self.whole.stored_table(name)

    def key(self, name: str) -> str:
        return self.whole.key(name)

    def mark_outdated(self) -> None:
        self.whole.mark_outdated()

    def has_rows_in(self, table: Table) -> bool:
        if table.group == COHORT:
            return table.by_cohort
        return table.by_cohort and not self.inputs.trains and bool(table.applies(self.study))


def of_every_cohort(analysis: Analysis, table: Table) -> pd.DataFrame:
    """With the column `cohort`. Each is measured, adjusted and corrected by itself."""
    further = (one for one in analysis.further.values() if one.has_rows_in(table))
    parts = [_named(table.build(one), one.cohort) for one in (analysis, *further)]
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def _named(table: pd.DataFrame, cohort: str) -> pd.DataFrame:
    return (
        table
        if "cohort" in table
        else table.assign(cohort=pd.Series(cohort, table.index, "string"))
    )

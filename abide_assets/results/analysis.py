"""A study's results: each table is built on first need, and never served stale.

Nothing here fits a model. An outdated result stays in its folder, marked as such, until a new
one replaces it.
"""

from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.errors import InputError, StudyError
from abide_assets.fitting.plan import Plan
from abide_assets.fitting.records import FitRecords
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.results.connectivity_table import write_connectivity
from abide_assets.results.contents import TABLES, tables_of
from abide_assets.store.fingerprint import file_fingerprint, fingerprint
from abide_assets.store.results import Results
from abide_assets.study import recipe
from abide_assets.study.further_cohort import MAIN

if TYPE_CHECKING:
    from abide_assets.results.by_cohort import CohortAnalysis

# Raise it when a table's content changes, so that stored results are built again.
VERSION = 7
UNFINISHED = "unfinished"
_FILES = (
    *(f"{name}.{form}" for name in ("phenotypes", *TABLES) for form in ("parquet", "csv")),
    "connectivity/*.parquet",
    "report.html",
)


def rows_of(table: pd.DataFrame, cohort: str) -> pd.DataFrame:
    """One cohort's part of a stored table. A pair from two cohorts is part of neither."""
    if not (columns := table.columns.intersection(["cohort", "other_cohort"])).size:
        return table
    own = (table[columns] == cohort).all(axis=1)
    return table[own].drop(columns=columns).reset_index(drop=True)


class Analysis:
    """Of the study's own cohort. `further` has the others', and `stored_table` everyone's rows."""

    cohort = MAIN

    def __init__(self, inputs: StudyInputs) -> None:
        self.inputs, self.study = inputs, inputs.study
        self.results = Results(inputs.home, inputs.study.name, _FILES)
        self._aside = Results(inputs.home, inputs.study.name, _FILES, UNFINISHED)

    @cached_property
    def fit_records(self) -> FitRecords:
        return FitRecords(self.inputs)

    @cached_property
    def further(self) -> dict[str, "CohortAnalysis"]:
        from abide_assets.results.by_cohort import CohortAnalysis  # It builds on this.

        return {name: CohortAnalysis(self, one) for name, one in self.inputs.further.items()}

    @property
    def outside(self) -> dict[str, "CohortAnalysis"]:
        """The test cohorts."""
        return {name: self.further[name] for name in self.study.test_cohorts}

    @property
    def fit_results(self) -> Results:
        """Where what comes from the fits is kept: aside, if it would replace a whole result."""
        stored = self.results.stored_keys()
        has_whole = any(".fits." in key and UNFINISHED not in key for key in stored.values())
        return self._aside if has_whole and self.fit_records.unfinished else self.results

    def results_of(self, table: str) -> Results:
        return self.fit_results if TABLES[table].reads_fits else self.results

    def forget_fits(self) -> None:
        """Call it when a model is fitted, or tables are built from the records read before."""
        for name in ("fit_records", "further"):
            vars(self).pop(name, None)

    def phenotypes(self) -> pd.DataFrame:
        table = self.inputs.phenotypes.table
        return self.results.table("phenotypes", self.phenotypes_key, lambda: self._marked(table))

    def connectivity(self, parcellation: str) -> list[Path]:
        self.mark_outdated()
        folder = self.results.folder / "connectivity"
        return self.results.produce(
            f"connectivity/{parcellation}",
            self._scans_key,
            lambda: write_connectivity(self.inputs, parcellation, folder),
        )

    def table(self, name: str) -> pd.DataFrame:
        return rows_of(self.stored_table(name), self.cohort)

    def stored_table(self, name: str) -> pd.DataFrame:
        from abide_assets.results.by_cohort import of_every_cohort

        build, key = TABLES[name].build, self.key(name)
        if self.study.cohorts:
            build = partial(of_every_cohort, table=TABLES[name])
        table = self.results_of(name).table(name, key, lambda: self._marked(build(self)))
        if name == "metrics" and not self.fit_records.unfinished:
            self._drop_leftovers()
        return table

    def has_table(self, name: str) -> bool:
        """Whether it is stored as the study would now give it."""
        return self.results_of(name).has(name, self.key(name))

    def key(self, name: str) -> str:
        """The fingerprint of what a table is built from. Whatever is outdated is marked first."""
        self.mark_outdated()
        table = TABLES[name]
        if table.probes:
            return f"{self.study_key}.probes"
        if not table.reads_fits:
            return self._cohort_table_keys[table.sections]
        state = UNFINISHED if self.fit_records.unfinished else "whole"
        return f"{self.study_key}.fits.{state}.{self.fit_records.key}"

    @property
    def complete_predictions(self) -> pd.DataFrame:
        """Only of the models and schemes whose every split is finished."""
        predictions = self.fit_records.predictions
        return predictions[predictions["complete"]].drop(columns="complete")

    def mark_outdated(self) -> None:
        """Marks the stored results that the study's settings and data would no longer give."""
        folders = [results for results in (self.results, self._aside) if results.stored_keys()]
        if not folders:
            return
        current = [self.phenotypes_key, self._scans_key, *self._cohort_table_keys.values()]
        # A cohort that cannot be fitted has no current fits, but gets the tables that say why.
        with suppress(StudyError, InputError):
            current.append(self.study_key)
        for results in folders:
            results.mark_outdated(current)

    def _drop_leftovers(self) -> None:
        """A whole result ends the need for unfinished ones, and for what the study has no more."""
        self.results.keep_only(["phenotypes", *tables_of(self.study), "report"])
        self.results.keep_only(self.study.parcellations, within="connectivity")
        self._aside.clear()

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(simulated=True) if self.study.simulated else table

    @cached_property
    def study_key(self) -> str:
        """Of all that decides the study's results: its settings, its data and its models' code."""
        recipes = [Plan(self.inputs, model).key for model in self.study.every_model]
        everything = recipe.settings(self.study, *recipe.EVERYTHING)
        return fingerprint(everything, self._cohort_table_keys[recipe.SPLITS], recipes)

    @cached_property
    def _cohort_table_keys(self) -> dict[tuple[str, ...], str]:
        quality = [store.quality_path.name for store in self.inputs.features.values()]
        data: list[object] = [VERSION, self._cohort_key, quality]
        data += [one.key for one in self.inputs.further.values()]
        return {
            sections: fingerprint(data, recipe.settings(self.study, *sections))
            for sections in (recipe.COHORT, recipe.SPLITS)
        }

    @cached_property
    def _cohort_key(self) -> str:
        """With the atlases, which name and place the regions in results but decide no fit."""
        cohort, located = self.inputs.key, self.inputs.located.values()
        atlases = [path for found in located for path in found.atlas_files]
        return fingerprint(cohort, [file_fingerprint(path) for path in atlases if path.is_file()])

    @cached_property
    def phenotypes_key(self) -> str:
        content = self.inputs.phenotypes.table.to_json(double_precision=15)
        return fingerprint(VERSION, content, self.study.simulated)

    @cached_property
    def _scans_key(self) -> str:
        stores = self.inputs.features.values()
        return fingerprint(
            VERSION, self._cohort_key, [s.feature_path(CORRELATIONS).name for s in stores]
        )

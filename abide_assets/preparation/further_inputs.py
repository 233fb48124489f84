"""A further cohort's subjects and scans, in the terms of the study's own cohort."""

from functools import cached_property

import numpy as np
import pandas as pd

from abide_assets.cohort.locate import Located
from abide_assets.cohort.measures.join import in_columns
from abide_assets.cohort.measures.read import MeasureTable
from abide_assets.cohort.measures.unlike import unlike_rows, usual_measures
from abide_assets.cohort.names import loose
from abide_assets.cohort.phenotypes import Phenotypes, load_phenotypes
from abide_assets.errors import InputError, StudyError
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.preparation.cohort_notes import notes_on
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.preparation.unlike_scans import unlike_reasons
from abide_assets.study.further_cohort import about_cohort
from abide_assets.study.participant import ONLY_SITE
from abide_assets.views.cohort_stores import AlignedStore
from abide_assets.views.feature_store import FeatureStore
from abide_assets.views.reading import describe_files
from abide_assets.views.sample import Sample, covariate_matrix


class FurtherInputs(StudyInputs):
    """Its `study` has it in the place of the study's own cohort, which is `main`."""

    def __init__(self, main: StudyInputs, name: str) -> None:
        self.main, self.name, self.trains = main, name, main.study.cohorts[name].trains
        self.home, self.store_id = main.home, main.store_id
        self.progress = lambda work, *counts: main.progress(f"{name}: {work}", *counts)
        self.study = main.study.of_cohort(name)

    def require_enough(self, subjects: pd.DataFrame) -> None:
        """A test cohort of any size is scored. One that trains must not stand for one group."""
        if subjects.empty:
            raise StudyError(f"[cohorts.{self.name}] has no usable scan. Loosen [quality].")
        if self.trains and subjects["label"].nunique() < 2:
            raise StudyError(
                f'[cohorts.{self.name}] has role = "train", but its subjects are all alike in '
                "what is predicted, so a model would learn to recognize its scanner and its "
                'pipeline instead. Add others who were scanned as they were, or set role = "test".'
            )

    @cached_property
    def phenotypes(self) -> Phenotypes:
        """It may lack columns that the models need of the study's own cohort."""
        with about_cohort(self.name):
            phenotypes = load_phenotypes(self.study.cohort, self.home.downloads)
        self.require_enough(phenotypes.table)
        return phenotypes

    @cached_property
    def measures(self) -> dict[str, MeasureTable]:
        with about_cohort(self.name):
            return super().measures

    @cached_property
    def measure_rows(self) -> dict[str, np.ndarray]:
        """In the study's columns, and all missing where it has no such tables."""
        rows = {}
        for name, theirs in self.main.measures.items():
            values = theirs.values[:0]
            if name in self.measures:
                where = f"[cohorts.{self.name}.measures.{name}]"
                values = in_columns(self.measures[name].values, list(theirs.values), where)
                unlike = unlike_rows(values, *usual_measures(theirs.values))
                if len(unlike) > len(values) / 2:
                    raise InputError(f"{where}: {unlike[0]}")
            rows[name] = values.reindex(self.subjects["subject"]).to_numpy(np.float32)
        return rows

    def locate(self, name: str, table: pd.DataFrame) -> Located:
        with about_cohort(self.name):
            return super().locate(name, table)

    def feature_store(self, name: str, located: Located) -> FeatureStore:
        """Unless it names an atlas, it has the study's, which a source may have fetched."""
        theirs, settings = self.main.located[name], self.study.parcellations[name]
        atlas = {
            "image": settings.image or theirs.image,
            "labels": settings.labels or theirs.labels,
        }
        scans = describe_files(list(located.files.values()), settings.model_copy(update=atlas))
        main = self.main.stores[name]
        return AlignedStore(
            name, scans, main, theirs.image, theirs.labels, self.name, self.progress
        )

    @cached_property
    def features(self) -> dict[str, FeatureStore]:
        _ = self.main.features  # It declares the files of every cohort.
        return self.stores

    @property
    def notes(self) -> list[str]:
        """What a reader must know of it, in sentences."""
        return notes_on(self)

    def regions(self, parcellation: str) -> pd.DataFrame:
        return self.main.regions(parcellation)

    @cached_property
    def quality(self) -> pd.DataFrame:
        """A scan that `abide predict` would refuse is left out."""
        theirs = self.main.features
        with about_cohort(self.name):
            unlike = {
                name: unlike_reasons(own, theirs[name]) for name, own in self.features.items()
            }
        table = super().quality
        for name, reasons in unlike.items():
            own = table[(table["parcellation"] == name) & table["reason"].isna()]
            table.loc[own.index, "reason"] = [reasons[row] for row in own["row"]]
        return table

    @cached_property
    def sites(self) -> np.ndarray:
        """Each subject's site, as the study's own cohort spells it if that has the site too."""
        source = self.main.study.cohort
        spelling = {loose(site): site for site in self.main.subjects["site"] if site != ONLY_SITE}

        def spelt(site: str) -> str:
            if site == ONLY_SITE:
                return f"cohort {self.name}"
            return spelling.get(loose(site)) or spelling.get(loose(source.site_of(site)), site)

        return self.subjects["site"].map(spelt).to_numpy(dtype=str)

    @cached_property
    def covariates(self) -> dict[str, pd.Series]:
        """Each of the study's `covariates`, which is missing unless this cohort lists it too."""
        own = {loose(name): COVARIATE + name for name in self.study.cohort.covariates}
        nobody, found = pd.Series(np.nan, self.subjects.index), {}
        for name, kinds in self.main.categories.items():
            found[name] = self.subjects[own[loose(name)]] if loose(name) in own else nobody
            words = [value for value in found[name].dropna() if isinstance(value, str)]
            if kinds is None and words:
                raise StudyError(
                    f"[cohorts.{self.name}]: the covariate {name!r} holds {words[0]!r}, but "
                    "numbers in [cohort]. Write both alike, or rename one."
                )
        return found

    @cached_property
    def known(self) -> Sample:
        subjects, categories = self.subjects, self.main.pool.training.categories
        further = [(self.covariates[name], kinds) for name, kinds in categories.items()]
        covariates = covariate_matrix(subjects["age"], subjects["sex"], subjects["motion"], further)
        return Sample({}, {}, self.sites, covariates, measures=self.measure_rows)

"""Everything that a study's fits start from. Each piece is worked out once, on first need."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from abide_assets.assembly.settings import require_valid_settings
from abide_assets.catalog import EVERY_PARCELLATION
from abide_assets.cohort.atlases.networks import regions_with_networks
from abide_assets.cohort.locate import Located, locate_scans
from abide_assets.cohort.measures.read import MeasureTable, read_measures
from abide_assets.cohort.phenotypes import Phenotypes, load_phenotypes
from abide_assets.cohort.tables.covariates import categories
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.evaluation.held_out import OUTSIDE
from abide_assets.evaluation.splits import Split, link_units
from abide_assets.preparation.cohort_splits import cohort_warnings, with_further_cohorts
from abide_assets.preparation.comparable_groups import require_comparable_groups
from abide_assets.preparation.measure_confounds import measure_confounds
from abide_assets.preparation.memory import require_enough_memory
from abide_assets.preparation.needed_files import study_uses
from abide_assets.preparation.quality_thresholds import quality_reasons
from abide_assets.preparation.same_measures import same_rows
from abide_assets.preparation.same_person import find_same_person
from abide_assets.preparation.scan_confounds import scan_confounds
from abide_assets.preparation.series_lengths import require_long_enough_series
from abide_assets.preparation.splitting import make_splits, require_enough_subjects, split_warnings
from abide_assets.store.files_in_use import declaring, write_uses
from abide_assets.store.fingerprint import fingerprint
from abide_assets.store.folder_owner import claim_folder, require_own_folder
from abide_assets.store.home import Home
from abide_assets.study.study import Study
from abide_assets.views.feature_store import FeatureStore
from abide_assets.views.reading import describe_files, read_one
from abide_assets.views.sample import ABSENT, Features, Sample, covariate_matrix
from abide_assets.workers.spread import Progress, no_progress

if TYPE_CHECKING:
    from abide_assets.preparation.further_inputs import FurtherInputs
    from abide_assets.preparation.pool import Pool


class StudyInputs:
    def __init__(self, study: Study, home: Home, progress: Progress = no_progress) -> None:
        self.study, self.home, self.progress = study, home, progress
        self.store_id = home.open()
        require_own_folder(home, study)

    @cached_property
    def phenotypes(self) -> Phenotypes:
        """Everything passes through here first, so a wrong study is refused before any work."""
        require_valid_settings(self.study)
        phenotypes = load_phenotypes(self.study.cohort, self.home.downloads)
        self.require_enough(phenotypes.table)
        return phenotypes

    def require_enough(self, subjects: pd.DataFrame) -> None:
        require_enough_subjects(self.study, subjects)

    @cached_property
    def further(self) -> dict[str, "FurtherInputs"]:
        """Each `[cohorts.NAME]`. All else here, but for the splits, is of `[cohort]` alone."""
        from abide_assets.preparation.further_inputs import FurtherInputs  # It builds on this.

        return {name: FurtherInputs(self, name) for name in self.study.cohorts}

    @cached_property
    def pool(self) -> "Pool":
        from abide_assets.preparation.pool import Pool  # It builds on this.

        return Pool(self)

    @property
    def cohort_notes(self) -> list[str]:
        """What a reader must know of the further cohorts, in sentences."""
        return [note for one in self.further.values() for note in one.notes]

    @cached_property
    def measures(self) -> dict[str, MeasureTable]:
        people, left_out = self.phenotypes.table, list(self.phenotypes.exclusions["subject"])
        form = self.study.cohort.form(self.home.downloads)
        return {
            name: read_measures(name, section, people, left_out, form)
            for name, section in self.study.measures.items()
        }

    @cached_property
    def located(self) -> dict[str, Located]:
        return {name: self.locate(name, self.phenotypes.table) for name in self.study.parcellations}

    def locate(self, name: str, table: pd.DataFrame) -> Located:
        cohort, parcellation = self.study.cohort, self.study.parcellations[name]
        progress = partial(self.progress, f"{name}/download")
        return locate_scans(cohort, name, parcellation, table, self.home.downloads, progress)

    @cached_property
    def features(self) -> dict[str, FeatureStore]:
        study, home = self.study, self.home
        _ = self.measures  # A fault in them shows before the scans are read.
        with declaring(home, study.name):
            firsts = {
                name: next(iter(found.files.values())) for name, found in self.located.items()
            }
            shapes = {name: self.scan_shape(name, files) for name, files in firsts.items()}
            require_enough_memory(study, self.most_in_training, shapes)
            stores = self.stores
            claim_folder(home, study)
            write_uses(home, study.name, study_uses(self))
        return stores

    @cached_property
    def stores(self) -> dict[str, FeatureStore]:
        """Only their keys and paths may be used. `features` first keeps `abide clean` off them."""
        return {name: self.feature_store(name, found) for name, found in self.located.items()}

    @property
    def most_in_training(self) -> int:
        trainers = (one for one in self.further.values() if one.trains)
        return sum(len(one.phenotypes.table) for one in (self, *trainers))

    def scan_shape(self, name: str, files: Sequence[Path]) -> tuple[int, ...]:
        (scan,) = describe_files([files], self.study.parcellations[name])
        return read_one(scan, self.home.features).values.shape

    def feature_store(self, name: str, located: Located) -> FeatureStore:
        scans = describe_files(list(located.files.values()), self.study.parcellations[name])
        return FeatureStore(name, scans, self.study.topology, self.home, self.progress)

    @cached_property
    def key(self) -> str:
        """The cohort's fingerprint: who is in it, what is known of them, and their scans."""
        tables = vars(self.phenotypes).values()
        scans = {
            name: [list(self.located[name].files), store.key]
            for name, store in self.features.items()
        }
        measures = [[name, table.key] for name, table in self.measures.items()]
        people = [table.to_json(double_precision=15) for table in tables]
        return fingerprint(people, scans, *measures)

    def regions(self, parcellation: str) -> pd.DataFrame:
        found, settings = self.located[parcellation], self.study.parcellations[parcellation]
        regions = self.features[parcellation].regions
        return regions_with_networks(regions, parcellation, settings, found.image, found.labels)

    @cached_property
    def quality(self) -> pd.DataFrame:
        """One row per scan that was found, with the reason if it is left out."""
        scans = pd.concat(
            [
                store.quality.assign(parcellation=name, subject=list(self.located[name].files))
                for name, store in self.features.items()
            ]
        ).reset_index(names="row")
        scans["duplicate"] = scans.duplicated(["parcellation", "digest"], keep=False)
        scans["reason"] = quality_reasons(scans, self.study.quality)
        known = self.phenotypes.table[["subject", "site", "label", "motion"]]
        return known.merge(scans, on="subject")

    @cached_property
    def _usable(self) -> dict[str, pd.DataFrame]:
        kept = self.quality[self.quality["reason"].isna()].set_index("subject")
        return {name: kept[kept["parcellation"] == name] for name in self.study.parcellations}

    @cached_property
    def _scanned(self) -> pd.DataFrame:
        """The rows of the phenotypes, under their own index, of those with a usable scan."""
        table = self.phenotypes.table.join(self.phenotypes.likely_confounds)
        scanned = set().union(*(scans.index for scans in self._usable.values()))
        table = table[table["subject"].isin(scanned)]
        self.require_enough(table)
        return table

    @cached_property
    def rows(self) -> dict[str, np.ndarray]:
        """For each parcellation, each subject's position in its features, or ABSENT."""
        return {
            name: scans["row"].reindex(self._scanned["subject"], fill_value=ABSENT).to_numpy(int)
            for name, scans in self._usable.items()
        }

    def rows_in(self, parcellation: str) -> np.ndarray:
        """As `rows`, also for a parcellation that a further cohort lacks."""
        return self.rows.get(parcellation, np.full(len(self.subjects), ABSENT))

    @cached_property
    def same_person(self) -> pd.DataFrame:
        """The pairs of subjects with one person's scans or, with no similarity, measures."""
        names, sites = (self._scanned[column].tolist() for column in ("subject", "site"))
        pairs = [find_same_person(self.features, self.rows, names, sites)]
        for scans in self._usable.values():
            first = scans.index.to_series().groupby(scans["digest"]).transform("first")
            copies = first[first != first.index]
            pairs.append(
                pd.DataFrame({"subject": copies.array, "other": copies.index, "similarity": 1.0})
            )
        for found in self.measures.values():
            equal = same_rows(found.values.reindex(names).to_numpy())
            named = [(names[one], names[other]) for one, other in equal]
            pairs.append(pd.DataFrame(named, columns=["subject", "other"]))
        table = pd.concat(pairs, ignore_index=True).drop_duplicates(["subject", "other"])
        types = {"subject": "string", "other": "string", "similarity": float}
        return table.astype(types).reset_index(drop=True)

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """Those with a usable scan, and their confounds. A person or a group is one `unit`."""
        table = self._scanned.reset_index(drop=True)
        for name, scans in self._usable.items():
            missing = self.features[name].missing[scans["row"].to_numpy(int)]
            table = table.join(scan_confounds(name, scans, missing, table["subject"]))
        measures = {name: found.values for name, found in self.measures.items()}
        table = table.join(measure_confounds(measures, table["subject"]))
        position = pd.Index(table["subject"]).get_indexer
        pairs = zip(*(position(self.same_person[end]) for end in ("subject", "other")), strict=True)
        groups = [None if pd.isna(group) else group for group in table["group"]]
        return table.assign(unit=link_units(groups, pairs))

    @cached_property
    def confounds(self) -> pd.DataFrame:
        unused = self.phenotypes.unused.loc[self._scanned.index]
        return self.study.target.confounds(self.subjects, unused, self.phenotypes.same_as_target)

    def connectivity(self, parcellation: str) -> tuple[np.ndarray, pd.DataFrame]:
        """The (subjects, connections) correlations of those who have the parcellation, and them."""
        rows = self.rows[parcellation]
        present, stored = rows != ABSENT, self.features[parcellation].connectivity
        everyone = np.array_equal(rows[present], np.arange(len(stored)))
        return stored if everyone else stored[rows[present]], self.subjects[present]

    @cached_property
    def categories(self) -> dict[str, list[str] | None]:
        """Those of each of the study's `covariates`, or None for an amount."""
        return {
            name: categories(self.subjects[COVARIATE + name].dropna())
            for name in self.study.cohort.covariates
        }

    @cached_property
    def known(self) -> Sample:
        """The whole cohort's sites, covariates and measures, with no features."""
        subjects = self.subjects
        further = [(subjects[COVARIATE + name], kinds) for name, kinds in self.categories.items()]
        covariates = covariate_matrix(subjects["age"], subjects["sex"], subjects["motion"], further)
        sites = subjects["site"].to_numpy(dtype=str)
        return Sample({}, {}, sites, covariates, measures=self.measure_rows)

    @cached_property
    def measure_rows(self) -> dict[str, np.ndarray]:
        return {
            name: found.values.reindex(self.subjects["subject"]).to_numpy(np.float32)
            for name, found in self.measures.items()
        }

    def sample(self, features: Mapping[str, Features], measures: Sequence[str] = ()) -> Sample:
        """The whole cohort as a model sees it, in the parcellations that `features` has."""
        rows = {name: self.rows_in(name) for name in features}
        read = {name: self.known.measures[name] for name in measures}
        return replace(self.known, features=features, rows=rows, measures=read)

    @cached_property
    def exclusions(self) -> pd.DataFrame:
        reasons = [
            self.phenotypes.exclusions.assign(parcellation=EVERY_PARCELLATION),
            *(found.exclusions.assign(parcellation=name) for name, found in self.located.items()),
            self.quality.dropna(subset="reason"),
        ]
        columns = ["subject", "parcellation", "reason"]
        return pd.concat([table[columns].astype(str) for table in reasons], ignore_index=True)

    @cached_property
    def splits(self) -> dict[str, Split]:
        require_comparable_groups(self)
        splits = with_further_cohorts(make_splits(self.study, self.subjects), self.pool)
        require_long_enough_series(self, splits)
        return splits

    @property
    def split_warnings(self) -> list[str]:
        sites = set(self.phenotypes.table["site"])
        own = {name: split for name, split in self.splits.items() if split.scheme != OUTSIDE}
        return split_warnings(self.study, own, self.subjects, sites) + cohort_warnings(self)

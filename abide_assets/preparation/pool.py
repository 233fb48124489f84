"""Everyone in a study: its own cohort, then the cohorts that train, then those that test."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from abide_assets.cohort.measures.read import MeasureTable
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.evaluation.splits import link_units
from abide_assets.preparation.further_inputs import FurtherInputs
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.preparation.shared_people import lookalikes, shared_families, shared_people
from abide_assets.study.further_cohort import MAIN
from abide_assets.views.cohort_stores import JoinedStore
from abide_assets.views.feature_store import FeatureStore
from abide_assets.views.sample import ABSENT


class Pool:
    """Splits hold positions in `subjects`. Those who may train come first, as in `training`."""

    def __init__(self, main: StudyInputs) -> None:
        self.main = main
        trainers = {name: one for name, one in main.further.items() if one.trains}
        self.tested = {name: one for name, one in main.further.items() if not one.trains}
        self.members: dict[str, StudyInputs] = {MAIN: main, **trainers, **self.tested}
        self.training = TrainingInputs(main, [*trainers.values()]) if trainers else main

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """Each one's cohort, subject, site and label, as their own table has them."""
        tables = [
            one.subjects[["subject", "site", "label"]].assign(cohort=name)
            for name, one in self.members.items()
        ]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def _starts(self) -> dict[str, int]:
        sizes = [len(one.subjects) for one in self.members.values()]
        return dict(zip(self.members, np.cumsum([0, *sizes]).tolist(), strict=False))

    def of(self, cohort: str) -> np.ndarray:
        return self.subjects["cohort"].to_numpy() == cohort

    @cached_property
    def may_train(self) -> np.ndarray:
        return np.arange(len(self.subjects)) < len(self.training.subjects)

    @cached_property
    def sites(self) -> np.ndarray:
        """Under one spelling in every cohort."""
        further = (one.sites for one in self.members.values() if isinstance(one, FurtherInputs))
        return np.concatenate([self.main.subjects["site"].to_numpy(dtype=str), *further])

    def holder(self, chosen: np.ndarray) -> tuple[StudyInputs, np.ndarray]:
        """What has the features of one side of a split, and their positions in it."""
        if not len(chosen) or self.may_train[chosen[0]]:
            return self.training, chosen
        name = self.subjects["cohort"].iloc[chosen[0]]
        return self.tested[name], chosen - self._starts[name]

    def having(self, parcellation: str) -> np.ndarray:
        """Who has a usable scan in it."""
        members = self.members.values()
        return np.concatenate([one.rows_in(parcellation) != ABSENT for one in members])

    def measured(self, name: str) -> np.ndarray:
        """Who has these measures."""
        members = self.members.values()
        return np.concatenate([~np.isnan(one.measure_rows[name]).all(axis=1) for one in members])

    def compared(self) -> Iterator[tuple[str, str]]:
        """Each two cohorts of which one trains a model that the other may train or test."""
        return (pair for pair in combinations(self.members, 2) if pair[0] not in self.tested)

    @cached_property
    def _shared(self) -> dict[tuple[str, str], pd.DataFrame]:
        return {(a, b): shared_people(self.members[a], self.members[b]) for a, b in self.compared()}

    @cached_property
    def same_person(self) -> pd.DataFrame:
        """The pairs across cohorts. One who was known by id or measures has no similarity."""
        names = {name: one.subjects["subject"].to_numpy() for name, one in self.members.items()}
        rows = [
            (names[b][second], names[a][first], similarity, b, a)
            for (a, b), pairs in self._shared.items()
            for first, second, similarity in pairs.itertuples(index=False)
        ]
        columns = ["subject", "other", "similarity", "cohort", "other_cohort"]
        types = dict.fromkeys(columns, "string") | {"similarity": float}
        return pd.DataFrame(rows, columns=columns).astype(types)

    def units(self, *tested: str) -> np.ndarray:
        """One number for a person or a family. A test cohort links people only in its own split."""
        groups: list[object] = [
            (name, unit) for name, one in self.members.items() for unit in one.subjects["unit"]
        ]
        pairs = []
        for a, b in self.compared():
            if b not in self.tested or b in tested:
                people = self._shared[a, b][["first", "second"]].to_numpy().tolist()
                links = people + shared_families(self.members[a], self.members[b])
                pairs += [(self._starts[a] + one, self._starts[b] + two) for one, two in links]
        return link_units(groups, pairs)

    def repeated(self, chosen: np.ndarray) -> int:
        """How many fewer people than subjects the `chosen` probably are."""
        who = self.subjects[["cohort", "subject"]].itertuples(index=False, name=None)
        place = {one: row for row, one in enumerate(who)}
        within = [
            one.same_person.assign(cohort=name, other_cohort=name)
            for name, one in self.members.items()
        ]
        pairs = [
            (place[pair.cohort, pair.subject], place[pair.other_cohort, pair.other])
            for pair in pd.concat([*within, self.same_person]).itertuples()
        ]
        return len(chosen) - len(set(link_units([None] * len(place), pairs)[chosen]))

    @cached_property
    def _lookalikes(self) -> np.ndarray:
        pairs = [
            lookalikes(self.members[a], self.members[b], known)
            + np.array([self._starts[a], self._starts[b]])
            for (a, b), known in self._shared.items()
        ]
        return np.vstack([np.empty((0, 2), int), *pairs])

    def resembling(self, held: np.ndarray) -> np.ndarray:
        """Who, in another cohort, may be one of the `held` though nothing proves it."""
        pairs = self._lookalikes
        return pairs[:, ::-1][np.isin(pairs, held)]

    @cached_property
    def training_units(self) -> np.ndarray:
        return self.units()


class TrainingInputs(StudyInputs):
    """The study's own cohort and those that train with it, as far as fits read them."""

    def __init__(self, main: StudyInputs, others: list[FurtherInputs]) -> None:
        self.study, self.home, self.progress = main.study, main.home, main.progress
        self.main, self.others = main, others

    @cached_property
    def stores(self) -> dict[str, FeatureStore]:
        stores = {}
        for name, own in self.main.stores.items():
            more = [one.stores[name] for one in self.others if name in one.stores]
            stores[name] = JoinedStore([own, *more]) if more else own
        return stores

    @cached_property
    def features(self) -> dict[str, FeatureStore]:
        _ = self.main.features  # It declares the files of every cohort.
        return self.stores

    @cached_property
    def rows(self) -> dict[str, np.ndarray]:
        joined = {}
        for name in self.study.parcellations:
            start, parts = 0, []
            for one in (self.main, *self.others):
                rows = one.rows_in(name)
                parts.append(np.where(rows == ABSENT, ABSENT, rows + start))
                start += len(one.stores[name].subjects) if name in one.stores else 0
            joined[name] = np.concatenate(parts)
        return joined

    @cached_property
    def measures(self) -> dict[str, MeasureTable]:
        """They name the columns. The rows are in `measure_rows`."""
        return self.main.measures

    @cached_property
    def measure_rows(self) -> dict[str, np.ndarray]:
        cohorts = (self.main, *self.others)
        return {
            name: np.vstack([one.measure_rows[name] for one in cohorts]) for name in self.measures
        }

    @cached_property
    def subjects(self) -> pd.DataFrame:
        shared = ["subject", "label", "age", "sex", "motion"]
        covariates = [COVARIATE + name for name in self.study.cohort.covariates]
        tables = [self.main.subjects[[*shared, "site", *covariates]]]
        for one in self.others:
            further = {COVARIATE + name: values for name, values in one.covariates.items()}
            tables.append(one.subjects[shared].assign(site=one.sites, **further))
        return pd.concat(
            [table.astype(object) for table in tables], ignore_index=True
        ).infer_objects()

"""Some subjects as a model sees them. A sample has no labels and shows nobody outside it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from abide_assets.catalog import FEATURES, SERIES
from abide_assets.catalog.view import MEASURES, Parts, computed_on
from abide_assets.cohort.names import loose
from abide_assets.cohort.scans.scan import Scan
from abide_assets.cohort.tables.covariates import Value
from abide_assets.models.vectors import Vectors
from abide_assets.store.entry import open_entry
from abide_assets.store.feature_parts import take, unpack_parts
from abide_assets.store.fingerprint import fingerprint
from abide_assets.study.study import Topology
from abide_assets.views.pairwise import family, layer_count, pairwise

ABSENT = -1
_SUBJECTS_AT_ONCE = 32


class Features(Protocol):
    """The features of a list of scans, in one parcellation."""

    @property
    def digests(self) -> np.ndarray: ...

    def parts(self, kind: str) -> Parts: ...

    def matrices(self, view: str) -> Parts | None:
        """Each part's (layers, scans, scans) pairwise matrices, if they are at hand."""


@dataclass(frozen=True)
class StoredFeatures:
    """Only paths travel to a worker, which maps the files."""

    digests: np.ndarray
    feature_files: Mapping[str, Path]
    pairwise_files: Mapping[str, Path]

    def parts(self, kind: str) -> Parts:
        return read_parts(self.feature_files[kind])

    def matrices(self, view: str) -> Parts | None:
        return read_parts(self.pairwise_files[view]) if view in self.pairwise_files else None


class NewFeatures:
    """Features of scans from outside a study, computed in the same way when first needed."""

    def __init__(
        self, scans: Sequence[Scan], settings: Topology, versions: Mapping[str, int] | None = None
    ) -> None:
        """`versions` are those that a model was trained on; today's by default."""
        self.digests = scan_digests(scans)
        self._settings, self._versions = settings, versions or {}
        self._computed = {SERIES: series_parts(scans)}

    def parts(self, kind: str) -> Parts:
        if kind not in self._computed:
            feature, version = FEATURES[kind], self._versions.get(kind)
            self._computed[kind] = feature.values(
                self.parts(feature.source), self._settings, version
            )
        return self._computed[kind]

    def matrices(self, view: str) -> Parts | None:
        return None


@dataclass(frozen=True)
class Sample:
    features: Mapping[str, Features]
    # For each parcellation, each subject's position in its features, or ABSENT.
    rows: Mapping[str, np.ndarray]
    sites: np.ndarray
    # (subjects, any): age, 1 for male, motion, then the study's `covariates`; NaN where unknown.
    covariates: np.ndarray
    derived: Mapping[tuple[str, str], np.ndarray] = field(default_factory=dict)
    # For each `[measures.NAME]` that the model reads, (subjects, measures) in their own units.
    # A subject who lacks them has a row of NaN; anyone else may have a few NaN.
    measures: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.sites)

    def subset(self, chosen: np.ndarray) -> "Sample":
        return Sample(
            self.features,
            {name: rows[chosen] for name, rows in self.rows.items()},
            self.sites[chosen],
            self.covariates[chosen],
            {key: values[chosen] for key, values in self.derived.items()},
            {name: values[chosen] for name, values in self.measures.items()},
        )

    def with_view(self, kind: str, parcellation: str, values: np.ndarray) -> "Sample":
        """The same subjects with a view that was fitted on a split: harmonized, say, or encoded."""
        return replace(self, derived={**self.derived, (kind, parcellation): values})

    @property
    def parcellation(self) -> str:
        (only,) = self.features
        return only

    @property
    def digests(self) -> np.ndarray:
        return self.features[self.parcellation].digests[self.rows[self.parcellation]]

    def view(self, kind: str, parcellation: str | None = None) -> Parts:
        """A feature's parts. A subject who lacks the parcellation has a row of NaN."""
        name = self._place(kind, parcellation)
        if (kind, name) in self.derived:
            return [self.derived[kind, name]]
        rows = self.rows[name]
        parts = [take(part, rows) for part in self.features[name].parts(kind)]
        if (rows == ABSENT).any():
            for part in parts:
                part[rows == ABSENT] = np.nan
        return parts

    def _place(self, kind: str, parcellation: str | None = None) -> str:
        """Measures belong to no parcellation."""
        return MEASURES if kind == MEASURES else parcellation or self.parcellation

    def embedded(self, feature: str, parcellation: str) -> Vectors:
        """A learner's `embedding`, with no copy of it or of its Gram matrix if those are stored."""
        declared, rows = FEATURES[feature], self.rows[parcellation]
        if (declared.source, parcellation) in self.derived:
            present = rows != ABSENT
            source = self.derived[declared.source, parcellation][present]
            return Vectors.of(declared.compute([source])[0], present, source)
        features = self.features[parcellation]
        (values,), (source,) = features.parts(feature), features.parts(declared.source)
        stored = features.matrices(feature)
        return Vectors(values, rows, source, None if stored is None else stored[0][0])

    def times(self, view: str, part: int, right: np.ndarray) -> np.ndarray:
        """`features @ right` for a float64 `right`, without a copy of everyone's features."""
        return np.concatenate([block @ right for _, block in self._blocks(view, part)])

    def weighted_sum(self, view: str, part: int, weights: np.ndarray) -> np.ndarray:
        """`weights @ features`, without a copy of everyone's features."""
        terms = (weights[chosen] @ block for chosen, block in self._blocks(view, part))
        return reduce(np.add, terms)

    def _blocks(self, view: str, part: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for chosen in np.array_split(np.arange(len(self)), len(self) // _SUBJECTS_AT_ONCE + 1):
            yield chosen, self.subset(chosen).view(view)[part]

    def pairwise(self, view: str) -> list[np.ndarray]:
        """Each part's (layers, subjects, subjects) matrices among this sample's subjects."""
        name = self._place(view)
        stored = None if (view, name) in self.derived else self.features[name].matrices(view)
        if stored is not None:
            rows = self.rows[name]
            return [matrices[:, rows[:, None], rows] for matrices in stored]
        return [
            np.stack([pairwise(view, part, layer) for layer in range(layer_count(view))])
            for part in self.view(computed_on(view))
        ]

    def against(
        self, view: str, part: int, layer: int, diagrams: list[np.ndarray], digests: np.ndarray
    ) -> np.ndarray:
        """The (subjects, diagrams) rows of a diagram kernel, looked up if the study has them."""
        features = self.features[self.parcellation]
        stored = features.matrices(view)
        position = {digest: row for row, digest in enumerate(features.digests.tolist())}
        if stored is not None and position.keys() >= set(digests.tolist()):
            columns = np.array([position[digest] for digest in digests.tolist()], dtype=np.intp)
            return stored[part][layer][np.ix_(self.rows[self.parcellation], columns)]
        return family(view).pairwise(self.view(computed_on(view))[part], diagrams, layer=layer)


def covariate_matrix(
    ages: Iterable[float | None],
    sexes: Iterable[str | None],
    motions: Iterable[float | None],
    further: Iterable[tuple[Iterable[Value], list[str] | None]] = (),
) -> np.ndarray:
    """A sample's `covariates`. Each of `further` is values, with their categories if any."""
    columns: list[Iterable[Any]] = [
        ages,
        [{"male": 1, "female": 0}.get(sex or "") for sex in sexes],
        motions,
    ]
    for values, categories in further:
        if categories is None:
            columns.append(values)
        else:
            names = [loose(value) for value in values]
            columns += [
                [name == category if name in categories else None for name in names]
                for category in categories
            ]
    return np.array(list(zip(*columns, strict=True)), dtype=float)


def read_parts(path: Path, subjects: slice = slice(None)) -> Parts:
    return unpack_parts(open_entry(path).arrays, subjects)


def series_parts(scans: Sequence[Scan]) -> Parts:
    return [[scan.values for scan in scans], np.array([scan.is_matrix for scan in scans])]


def scan_digests(scans: Sequence[Scan]) -> np.ndarray:
    """One number per scan that changes with any of its values."""
    return np.array([int(fingerprint(scan.values)[:15], 16) for scan in scans], dtype=np.int64)

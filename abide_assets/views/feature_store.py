"""One parcellation's label-free features, computed on first need and shared between studies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abide_assets.catalog import FEATURES, SERIES
from abide_assets.catalog.view import Parts, computed_on
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.cohort.scans.align import align_cohort
from abide_assets.cohort.scans.quality import scan_quality
from abide_assets.cohort.scans.scan import Labels, Scan
from abide_assets.store.atomic import discard_drafts
from abide_assets.store.entry import SUFFIX, Entry, intact_entry, open_entry, write_entry
from abide_assets.store.feature_parts import Part, pack_parts
from abide_assets.store.fingerprint import fingerprint
from abide_assets.store.home import Home
from abide_assets.store.keys import feature_key, pairwise_key
from abide_assets.study.reading import ReadingSettings
from abide_assets.study.study import Topology
from abide_assets.views.pairwise import Tile, layer_count, pairwise, tiles
from abide_assets.views.reading import ScanFiles, read_cohort
from abide_assets.views.sample import StoredFeatures, read_parts, scan_digests, series_parts
from abide_assets.workers.spread import Progress, spread

Content = tuple[dict[str, np.ndarray], dict[str, Any]]
QUALITY_VERSION = 2
# Raise it when what is stored beside the series changes. No feature or fit depends on it.
_SERIES_NOTES = 2
_SUBJECTS_PER_TASK = 32


class FeatureStore:
    def __init__(
        self,
        name: str,
        subjects: Sequence[ScanFiles],
        topology: Topology,
        home: Home,
        progress: Progress,
    ) -> None:
        self.name, self.subjects = name, subjects
        self.key = fingerprint(
            [subject.key for subject in subjects], subjects[0].settings.ignore_regions
        )
        self._topology, self._home, self._progress = topology, home, progress
        self._verified: set[Path] = set()

    def feature_path(self, kind: str) -> Path:
        version = feature_key(kind, self._topology)
        return self.derived_path(kind, [version, _SERIES_NOTES] if kind == SERIES else version)

    def pairwise_path(self, view: str) -> Path:
        return self.derived_path(f"pairwise_{view}", pairwise_key(view, self._topology))

    def feature(self, kind: str) -> Path:
        compute = self._read if kind == SERIES else lambda: self._per_subject(kind)
        return self.ensure(self.feature_path(kind), compute)

    def pairwise(self, view: str) -> Path:
        return self.ensure(self.pairwise_path(view), lambda: self._per_pair(view))

    def stored(self, kinds: Iterable[str], pairwise_views: Iterable[str]) -> StoredFeatures:
        return StoredFeatures(
            self.digests,
            {kind: self.feature(kind) for kind in kinds},
            {view: self.pairwise(view) for view in pairwise_views},
        )

    @cached_property
    def _series(self) -> Entry:
        return open_entry(self.feature(SERIES))

    @property
    def regions(self) -> tuple[str, ...]:
        return tuple(self._series.notes["regions"])

    @property
    def conventions(self) -> dict[str, Any]:
        """The cohort's `Conventions`, for a model to store."""
        return self._series.notes["conventions"]

    @property
    def digests(self) -> np.ndarray:
        return self._series.arrays["digests"]

    @property
    def missing(self) -> np.ndarray:
        """(scans, regions): whether the region has no signal in a run, or next to none."""
        return self._series.arrays["missing"]

    @property
    def connectivity(self) -> np.ndarray:
        return read_parts(self.feature(CORRELATIONS))[0]

    @property
    def quality_path(self) -> Path:
        return self.derived_path(
            "quality", [QUALITY_VERSION, feature_key(CORRELATIONS, self._topology)]
        )

    @cached_property
    def quality(self) -> pd.DataFrame:
        return pd.DataFrame(open_entry(self.ensure(self.quality_path, self._assess)).notes)

    def derived_path(self, kind: str, version: object) -> Path:
        """Where `derived` keeps an entry. `abide clean` spares it if `study_uses` lists it."""
        return self._home.features / kind / f"{fingerprint(self.key, version)}{SUFFIX}"

    def derived(self, kind: str, version: object, compute: Callable[[], Content]) -> Entry:
        """Arrays and notes that follow from these scans alone, computed only if not yet stored.

        They are shared between studies, so `compute` must use no label. `version` stands for all
        else that it depends on.
        """
        return open_entry(self.ensure(self.derived_path(kind, version), compute))

    def ensure(self, path: Path, compute: Callable[[], Content]) -> Path:
        """Writes the entry at `path` unless it is there and intact."""
        if path not in self._verified:
            with self._home.lock("features", path.parent.name, path.stem):
                if intact_entry(path, path.stem) is None:
                    discard_drafts(path.parent, path.name)
                    write_entry(path, path.stem, *compute())
            self._verified.add(path)
        return path

    def spread(self, compute: Callable[[Any], Any], tasks: Sequence[Any], work: str) -> list[Any]:
        """Runs tasks on these scans on all cores, under the store's own progress bars."""
        return spread(compute, tasks, f"{self.name}/{work}", self._progress, home=self._home)

    def chunks(self, size: int = _SUBJECTS_PER_TASK) -> list[slice]:
        """The scans, as many at a time as one task takes."""
        return [slice(start, start + size) for start in range(0, len(self.subjects), size)]

    def _read(self) -> Content:
        work = f"{self.name}/time_series"
        regions, scans, conventions = read_cohort(
            self.subjects, self._home, work, self._progress, self._align
        )
        arrays = {
            **pack_parts(series_parts(scans)),
            "digests": scan_digests(scans),
            "missing": np.array([scan.lacking for scan in scans]),
        }
        runs = [scan.runs for scan in scans]
        return arrays, {"regions": regions, "runs": runs, "conventions": asdict(conventions)}

    def _align(
        self, scans: Sequence[Scan], files: Sequence[Path], settings: ReadingSettings
    ) -> tuple[Labels, list[Scan]]:
        return align_cohort(scans, files, settings)

    def _assess(self) -> Content:
        series, is_matrix = read_parts(self.feature(SERIES))
        scans = [
            Scan(regions=self.regions, values=values, is_matrix=bool(ready), runs=runs)
            for values, ready, runs in zip(
                series, is_matrix, self._series.notes["runs"], strict=True
            )
        ]
        return {}, scan_quality(scans, self.connectivity).to_dict("list")

    def _per_subject(self, kind: str) -> Content:
        source, count = self.feature(FEATURES[kind].source), len(self.subjects)
        chunks = self.chunks()
        whole: Parts = []

        def place(index: int, parts: Parts) -> None:
            whole[:] = whole or [_room_for(count, part) for part in parts]
            for room, part in zip(whole, parts, strict=True):
                room[chunks[index]] = part

        tasks = [(kind, source, chunk, self._topology) for chunk in chunks]
        work = f"{self.name}/{kind}"
        spread(_compute_chunk, tasks, work, self._progress, home=self._home, receive=place)
        return pack_parts(whole), {}

    def _per_pair(self, view: str) -> Content:
        source, count = self.feature(computed_on(view)), len(self.subjects)
        stacks = [np.empty((layer_count(view), count, count)) for _ in read_parts(source)]
        places = list(product(range(len(stacks)), range(layer_count(view)), tiles(view, count)))

        def place(index: int, block: np.ndarray) -> None:
            part, layer, (rows, columns) = places[index]
            matrix = stacks[part][layer]
            matrix[columns, rows], matrix[rows, columns] = block.T, block

        tasks = [(view, source, *where) for where in places]
        work = f"{self.name}/{view} kernel"
        spread(_compute_tile, tasks, work, self._progress, home=self._home, receive=place)
        return pack_parts(stacks), {}


def _compute_chunk(task: tuple[str, Path, slice, Topology]) -> Parts:
    kind, source, subjects, settings = task
    return FEATURES[kind].values(read_parts(source, subjects), settings)


def _compute_tile(task: tuple[str, Path, int, int, Tile]) -> np.ndarray:
    view, source, part, layer, (rows, columns) = task
    others = None if rows == columns else read_parts(source, columns)[part]
    return pairwise(view, read_parts(source, rows)[part], layer, others)


def _room_for(subjects: int, like: Part) -> Any:
    if isinstance(like, np.ndarray):
        return np.empty((subjects, *like.shape[1:]), like.dtype)
    return [None] * subjects

"""The features of further cohorts: one in the study's regions, and several as one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from abide_assets.catalog import SERIES
from abide_assets.cohort.scans.across_cohorts import StudyRegions
from abide_assets.cohort.scans.scan import Labels, Scan
from abide_assets.store.entry import open_entry
from abide_assets.store.feature_parts import join_parts, pack_parts
from abide_assets.store.fingerprint import file_fingerprint, fingerprint
from abide_assets.study.further_cohort import about_cohort
from abide_assets.study.reading import ReadingSettings
from abide_assets.views.feature_store import Content, FeatureStore
from abide_assets.views.reading import ScanFiles
from abide_assets.views.sample import read_parts
from abide_assets.workers.spread import Progress

# Raise it when regions are matched in another way, so that further cohorts are read again.
_MATCHING_VERSION = 1


class AlignedStore(FeatureStore):
    """Scans in the regions of `main`, whose atlas is `image` and `labels`."""

    def __init__(
        self,
        name: str,
        subjects: Sequence[ScanFiles],
        main: FeatureStore,
        image: Path | None,
        labels: Path | None,
        cohort: str,
        progress: Progress,
    ) -> None:
        super().__init__(name, subjects, main._topology, main._home, progress)
        self._main, self._atlas, self._cohort = main, (image, labels), cohort
        atlas = [file_fingerprint(path) for path in self._atlas if path and path.is_file()]
        self.key = fingerprint(self.key, main.key, atlas, _MATCHING_VERSION)

    def _read(self) -> Content:
        _ = self._main.regions  # A fault in those scans is not this cohort's.
        with about_cohort(self._cohort):
            return super()._read()

    def _align(
        self, scans: Sequence[Scan], files: Sequence[Path], settings: ReadingSettings
    ) -> tuple[Labels, list[Scan]]:
        order = tuple(self._main.conventions["file_order"])
        return StudyRegions(self._main.regions, order, *self._atlas).align(scans, files, settings)


class JoinedStore(FeatureStore):
    """The scans of several stores in turn. Only what depends on a pair is computed anew."""

    def __init__(self, members: Sequence[FeatureStore]) -> None:
        main = members[0]
        subjects = [subject for member in members for subject in member.subjects]
        super().__init__(main.name, subjects, main._topology, main._home, main._progress)
        self.members, self.key = members, fingerprint([member.key for member in members])

    def _read(self) -> Content:
        entries = [open_entry(member.feature(SERIES)) for member in self.members]
        arrays, _ = self._per_subject(SERIES)
        for name in entries[0].arrays.keys() - arrays.keys():
            arrays[name] = np.concatenate([entry.arrays[name] for entry in entries])
        runs = [count for entry in entries for count in entry.notes["runs"]]
        return arrays, {**entries[0].notes, "runs": runs}

    def _per_subject(self, kind: str) -> Content:
        parts = join_parts([read_parts(member.feature(kind)) for member in self.members])
        return pack_parts(parts), {}

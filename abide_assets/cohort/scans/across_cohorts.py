"""Puts a further cohort's scans in the regions of the study's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from abide_assets.cohort.atlases.regions import describe_regions
from abide_assets.cohort.names import listing, loose
from abide_assets.cohort.scans.align import align_to
from abide_assets.cohort.scans.ignored_regions import ignored_labels, without_ignored
from abide_assets.cohort.scans.labels import are_default, positions, spelt_as
from abide_assets.cohort.scans.scan import Labels, Scan
from abide_assets.errors import InputError
from abide_assets.study.reading import ReadingSettings

_THE_STUDY = "the study"


@dataclass(frozen=True)
class StudyRegions:
    """`order` is as the study's files have them, which a file without labels is taken to follow."""

    regions: Labels
    order: Labels
    image: Path | None
    labels: Path | None

    @cached_property
    def by_name(self) -> dict[str, str]:
        """Each region under the atlas's name for it, where that name is its alone."""
        names = describe_regions(self.regions, self.image, self.labels).set_index("region")["name"]
        return {
            name: str(region)
            for region, name in names.map(loose).drop_duplicates(keep=False).items()
        }

    def align(
        self, scans: Sequence[Scan], files: Sequence[Path], settings: ReadingSettings
    ) -> tuple[Labels, list[Scan]]:
        """As `align_cohort`, but into these regions."""
        headers: dict[tuple[Labels | None, int], Labels | None] = {}
        aligned = []
        for scan, file in zip(scans, files, strict=True):
            if (form := (scan.regions, scan.width)) not in headers:
                headers[form] = self._translated(*form, settings)
            scan = replace(scan, regions=headers[form])
            scan = align_to(scan, self.regions, file, self.order, _THE_STUDY)
            aligned.append(without_ignored(scan, settings, file))
        self._require_every_region(list(headers.values()), files[0], settings)
        return self.regions, aligned

    def _translated(self, header: Labels | None, width: int, own: ReadingSettings) -> Labels | None:
        """The study's labels for a file's regions, by way of the atlas where need be."""
        other_table = own.labels is not None and own.labels != self.labels
        if other_table:
            # Two tables may number one atlas differently. Its names are the same.
            image = own.image if own.image != self.image else None
            table = describe_regions(header or positions(width), image, own.labels)
            if not (found := self._named(list(table["name"]))) and self.labels:
                unknown = [name for name in table["name"] if loose(name) not in self.by_name]
                theirs = describe_regions(self.regions, self.image, self.labels)["name"]
                if list(map(loose, table["name"])) != list(map(loose, theirs)):
                    raise InputError(
                        f"{own.labels} names regions that {self.labels} lacks, or names twice: "
                        f"{listing(unknown, 3)}. Give both cohorts one atlas, or remove `labels`."
                    )
            if found:
                return found
        if header is None or are_default(header):
            return header
        if set(spelt_as(header, self.regions)) <= set(self.regions):
            return header
        if found := self._named(header):
            return found
        if self.labels and not other_table:
            # The study's files have the atlas's names, and these its numbers.
            return (
                self._named(list(describe_regions(header, self.image, self.labels)["name"]))
                or header
            )
        return header

    def _named(self, names: Sequence[str]) -> Labels | None:
        found = tuple(self.by_name.get(loose(name), "") for name in names)
        return found if all(found) and len(set(found)) == len(found) else None

    def _require_every_region(
        self, headers: Sequence[Labels | None], file: Path, settings: ReadingSettings
    ) -> None:
        """One scan may not cover a region. If no scan does, the atlas is another."""
        if any(header is None or len(header) == len(self.regions) for header in headers):
            return
        present = {label for header in headers for label in spelt_as(header or (), self.regions)}
        present.update(ignored_labels(settings, self.regions))
        if absent := [region for region in self.regions if region not in present]:
            raise InputError(
                f"{file} and the cohort's other files lack {len(absent)} of the study's "
                f"{len(self.regions)} regions: {listing(absent)}. If it is the same atlas, list "
                "them in `ignore_regions` to have them count as missing."
            )

"""Puts scans' regions in one order, by label wherever there are labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from abide_assets.cohort.atlases.regions import atlas_size
from abide_assets.cohort.names import listing
from abide_assets.cohort.scans.ignored_regions import without_ignored
from abide_assets.cohort.scans.labels import are_default, are_integers, positions, spelt_as
from abide_assets.cohort.scans.layout import SET_LAYOUT
from abide_assets.cohort.scans.scan import Labels, Scan
from abide_assets.errors import InputError
from abide_assets.study.reading import ReadingSettings


def align_cohort(
    scans: Sequence[Scan], files: Sequence[Path], settings: ReadingSettings
) -> tuple[Labels, list[Scan]]:
    """The cohort's region labels, and each scan with those regions. `files` has one per scan."""
    check_layout(scans, files)
    regions, matched = match_regions(scans, files)
    if regions is None:
        regions = positions(scans[0].width)
        size = atlas_size(settings.image, settings.labels)
        if size not in (None, len(regions)):
            raise InputError(
                f"{files[0]} has {len(regions)} regions without labels, but "
                f"{settings.image or settings.labels} has {size}. Check the atlas and `layout`."
            )
    return regions, [
        without_ignored(replace(scan, regions=regions, unsettled_rows=()), settings, file)
        for scan, file in zip(matched, files, strict=True)
    ]


def align_to(
    scan: Scan,
    regions: Sequence[str],
    file: Path,
    order: Sequence[str] | None = None,
    owner: str = "the model",
) -> Scan:
    """A new scan with the regions of a trained model. `order` is its training `file_order`."""
    regions = tuple(regions)
    labels = scan.regions and spelt_as(scan.regions, regions)
    if labels is None or (are_default(labels) and not set(labels) <= set(regions)):
        if scan.width != len(regions):
            if len(regions) in (*scan.unsettled_rows, len(scan.values)):
                raise InputError(
                    f"{file} seems to be transposed: {owner} has {len(regions)} regions, which "
                    f"is the length of the axis that was taken for time. {SET_LAYOUT}"
                )
            raise InputError(
                f"{file} has {scan.width} regions without labels, but {owner} has {len(regions)}."
            )
        labels = regions if order is None else tuple(order)
        if not labels:
            raise _no_order(file, f"{owner}'s training files")
    elif not set(labels) <= set(regions) or _is_other_atlas(labels, regions):
        raise _mismatch(file, labels, regions, owner)
    return replace(_reordered(scan, labels, regions), unsettled_rows=())


def match_regions(scans: Sequence[Scan], files: Sequence[Path]) -> tuple[Labels | None, list[Scan]]:
    """Every region of any scan, and the scans with those. None if no scan has real labels."""
    scans = _spelt_alike(scans)
    labelled = _real_labels(scans)
    usage = Counter(scan.regions for scan in scans if scan.regions and scan.regions in labelled)
    if not usage:
        _check_widths(scans, files, Counter(scan.width for scan in scans).most_common(1)[0][0])
        return None, list(scans)

    counts: Counter[str] = Counter()
    for labels in sorted(usage, key=lambda labels: (-len(labels), -usage[labels], labels)):
        counts.update(dict.fromkeys(labels, usage[labels]))
    usual = tuple(label for label, count in counts.items() if 2 * count >= usage.total())
    usual = usual or usage.most_common(1)[0][0]
    foreign = {labels for labels in usage if _is_other_atlas(labels, usual)}
    for scan, file in zip(scans, files, strict=True):
        if scan.regions and scan.regions in foreign:
            raise _mismatch(file, scan.regions, usual, "the other files")

    regions = tuple(sorted(counts, key=int) if are_integers(counts) else counts)
    bare = [index for index, scan in enumerate(scans) if scan.regions not in labelled]
    _check_widths([scans[index] for index in bare], [files[index] for index in bare], len(regions))
    order = file_order(scans, regions)
    if bare and not order:
        raise _no_order(files[bare[0]], "the files with labels")
    return regions, [
        _reordered(scan, scan.regions if scan.regions in labelled else order, regions)
        for scan in scans
    ]


def file_order(scans: Sequence[Scan], regions: Labels) -> Labels:
    """The regions in the order that the scans' files have them. Empty if these disagree."""
    scans = _spelt_alike(scans)
    labelled = _real_labels(scans)
    headers = {
        header
        for scan in scans
        if scan.regions in labelled
        for header in (spelt_as(own, regions) for own in scan.run_headers or [scan.regions])
        if set(header) <= set(regions)
    }
    order = next((header for header in headers if len(header) == len(regions)), regions)
    position = {label: index for index, label in enumerate(order)}
    agree = all(list(header) == sorted(header, key=position.__getitem__) for header in headers)
    return order if agree else ()


def _spelt_alike(scans: Sequence[Scan]) -> list[Scan]:
    """The scans with each region in the letter case of the commonest header that has it."""
    known: set[str] = set()
    spelt: dict[Labels | None, Labels] = {}
    for header, _ in Counter(scan.regions for scan in scans if scan.regions).most_common():
        spelt[header] = spelt_as(header, known)
        known.update(spelt[header])
    return [replace(scan, regions=spelt.get(scan.regions)) for scan in scans]


def _no_order(file: Path, others: str) -> InputError:
    return InputError(
        f"{file} has no labels, and {others} differ in the order of their regions. "
        "Give it a header of its regions' labels."
    )


def _real_labels(scans: Sequence[Scan]) -> set[Labels]:
    """`V1 V2 V3` are mere positions, unless another file's `V1 V3` shows that they are labels."""
    headers = {scan.regions for scan in scans if scan.regions}
    real = {labels for labels in headers if not are_default(labels)}
    return real | {
        labels for labels in headers - real if any(set(other) <= set(labels) for other in real)
    }


def _is_other_atlas(labels: Labels, usual: Labels) -> bool:
    """Whether more regions differ than poor coverage of the brain would explain."""
    differing = len(set(labels) ^ set(usual))
    extra = len(set(labels) - set(usual))
    # 1 to 300 against 1 to 400: coverage does not take exactly the highest labels.
    if all(set(both) == set(positions(len(both))) for both in (labels, usual)):
        return differing > max(2, len(usual) / 20)
    return differing > max(1, len(usual) / 3) or extra > max(2, len(usual) / 10)


def _mismatch(file: Path, labels: Labels, expected: Labels, owner: str) -> InputError:
    have, want = set(labels), set(expected)
    absent = [label for label in expected if label not in have]
    extra = [label for label in labels if label not in want]
    differences = [
        f"{verb} {listing(names, 3)}"
        for verb, names in (("lacks", absent), ("adds", extra))
        if names
    ]
    return InputError(
        f"{file} does not have the atlas of {owner}: it has {len(labels)} regions against "
        f"{len(expected)}, and {'; it '.join(differences)}."
    )


def _check_widths(scans: Sequence[Scan], files: Sequence[Path], width: int) -> None:
    for scan, file in zip(scans, files, strict=True):
        if scan.width != width:
            advice = SET_LAYOUT if scan.unsettled_rows else "Check its atlas, and `layout`."
            what = "columns" if scan.unsettled_rows else "regions"
            raise InputError(
                f"{file} has {scan.width} {what} where the other files have {width}, "
                f"and no labels to match them by. {advice}"
            )


def check_layout(scans: Sequence[Scan], files: Sequence[Path]) -> None:
    """Rows are volumes if their number varies over the cohort, or if most files show it."""
    unsettled = [
        (scan, file) for scan, file in zip(scans, files, strict=True) if scan.unsettled_rows
    ]
    lengths = {rows for scan, _ in unsettled for rows in scan.unsettled_rows}
    if len(lengths) == 1 and 2 * len(unsettled) > len(scans):
        scan, file = unsettled[0]
        raise InputError(
            f"{file} has {min(lengths)} rows and {scan.width} columns, and neither it nor the "
            f"other files tell which are the regions. {SET_LAYOUT}"
        )
    # Scans differ in length, but not in their regions, unless these have labels that name them.
    widths = Counter(scan.width for scan in scans)
    counted = all(not s.is_matrix and (not s.regions or are_default(s.regions)) for s in scans)
    as_long = len({len(scan.values) for scan in scans}) == 1
    if counted and as_long and len(scans) - max(widths.values()) > max(2, len(scans) / 10):
        raise InputError(
            f"{files[0]} and the other files all have {len(scans[0].values)} values along the axis "
            f"that was taken for time, and {min(widths)} to {max(widths)} along the other, so "
            f"they seem to be transposed. {SET_LAYOUT} If they are not, label their regions."
        )


def _reordered(scan: Scan, labels: Labels, regions: Labels) -> Scan:
    """The scan, whose columns are `labels`, with `regions` as its columns."""
    if labels == regions:
        return replace(scan, regions=regions)
    position = {label: index for index, label in enumerate(regions)}
    target = [position[label] for label in labels]
    if scan.is_matrix:
        values = np.eye(len(regions), dtype=np.float32)
        values[np.ix_(target, target)] = scan.values
    else:
        values = np.zeros((len(scan.values), len(regions)), dtype=np.float32)
        values[:, target] = scan.values
    faint = np.ones(len(regions), dtype=bool)
    faint[target] = scan.lacking
    return replace(scan, regions=regions, values=values, faint=faint)

"""One run's table of numbers to a standardized time series."""

from pathlib import Path

import numpy as np

from abide_assets.cohort.scans import limits
from abide_assets.cohort.scans.companion_tables import outliers_file, read_outliers
from abide_assets.cohort.scans.denoising import denoised
from abide_assets.cohort.scans.layout import SET_LAYOUT, find_layout
from abide_assets.cohort.scans.scan import Grid, Labels, Scan
from abide_assets.errors import InputError
from abide_assets.features.connectivity import missing_regions, standardize
from abide_assets.study.reading import ReadingSettings

# Of the median region's standard deviation. Standardizing would make such noise look like signal.
_FAINT = 0.01


def read_series(path: Path, grid: Grid, settings: ReadingSettings, room: int | None) -> Scan | None:
    """At most `room` usable volumes. None if so few cannot be cleaned."""
    if np.isinf(grid.values).any():
        row, column = np.argwhere(np.isinf(grid.values))[0] + 1
        raise InputError(f"{path} has an infinite value in row {row}, column {column}.")
    layout = find_layout(path, grid, settings)
    transposed = layout == "regions_by_time"
    values, regions = (grid.values.T, grid.rows) if transposed else (grid.values, grid.columns)
    advice = "" if layout else f" {SET_LAYOUT}"

    usable = _usable_volumes(path, values, regions, settings)
    values = values[usable]
    values[np.isnan(values)] = 0
    volumes, width = values.shape
    if width > limits.MAX_REGIONS or volumes > limits.MAX_VOLUMES:
        content = f"{volumes:,} volumes of {width:,} regions"
        raise InputError(f"{limits.too_large(path, content)}{advice}")
    if volumes < limits.MIN_VOLUMES:
        what = "volumes" if layout else "rows"
        if settings.layout and not grid.layout and width > volumes:
            advice = f" Is it transposed? {SET_LAYOUT}"
        raise InputError(
            f"{path} has {volumes} {what} that are not censored; a run needs at least "
            f"{limits.MIN_VOLUMES} volumes.{advice}"
        )
    if width - missing_regions(values).sum() < limits.MIN_REGIONS:
        raise InputError(f"{path} has a signal in fewer than {limits.MIN_REGIONS} regions.")
    # Cut before cleaning and standardizing, which would carry later volumes into the kept ones.
    kept = denoised(values[:room], usable[:room], grid.nuisance) if grid.nuisance else values[:room]
    if kept is None:
        if room and room < volumes:
            return None
        raise InputError(
            f"{path}: removing `confounds` and drift (`detrend`) leaves too little of "
            f"{volumes} volumes."
        )
    series = standardize(kept).astype(np.float32)
    spread = values[:room].std(axis=0)
    faint = spread < _FAINT * np.median(spread[spread > 0] if spread.any() else spread)
    return Scan(regions, series, unsettled_rows=() if layout else (len(grid.values),), faint=faint)


def _usable_volumes(
    path: Path, series: np.ndarray, regions: Labels | None, settings: ReadingSettings
) -> np.ndarray:
    """Their places. A volume without numbers was censored, and a region without any is missing."""
    blank = np.isnan(series)
    kept = ~blank.all(axis=1)
    if outliers := outliers_file(path, settings):
        kept &= ~read_outliers(outliers, path, len(series))
    gaps = blank & kept[:, None] & ~blank[kept].all(axis=0)
    if gaps.any():
        volume, region = np.argwhere(gaps)[0]
        raise InputError(
            f"{path}: region {regions[region] if regions else region + 1} has no value in volume "
            f"{volume + 1}. Only whole regions and whole volumes may be blank."
        )
    return np.flatnonzero(kept)

"""How a scan is unlike the training scans. A model would give such a scan a confident score."""

import numpy as np

from abide_assets.cohort.scans.scan import Scan
from abide_assets.features.typical import Typical, likeness, pattern, spectrum, weakest_likeness

# Each of these is enough whatever the training scans had. So is half of what they had.
_ENOUGH_VOLUMES = 40
_ENOUGH_COMPONENTS = 12
# No matrix of partial correlations has an eigenvalue over 2, but for rounding.
_LARGEST_OF_PARTIAL = 2.1
# Pipelines differ in the strength of the first component by a factor of about 4.
_STRENGTH_FACTOR = 10
# A fifth of the regions must not fall under this likeness, where there are enough to tell.
_LEAST_REGIONAL_LIKENESS, _ENOUGH_REGIONS = 0.02, 50


def how_unlike(scan: Scan, typical: Typical) -> str | None:
    """The first of the scan's faults, and what to do about it."""
    matrix = scan.correlations
    return (
        _too_little(scan, typical)
        or _other_regions(matrix, typical)
        or _other_quantity(matrix, scan.is_matrix, typical)
        or _some_other_regions(matrix, typical)
    )


def _too_little(scan: Scan, typical: Typical) -> str | None:
    if (regions := np.sum(~scan.missing)) < typical.regions / 3:
        return (
            f"only {regions} regions have a signal, against their {typical.regions:.0f}. "
            "Check that it covers the brain."
        )
    least = min(_ENOUGH_VOLUMES, np.ceil((typical.volumes or np.inf) / 2))
    if not scan.is_matrix and len(scan.values) < least:
        return (
            f"it has {len(scan.values)} volumes, and this model needs {least:.0f}. "
            "If it is one of several runs, tie them together with --subject."
        )
    return None


def _other_regions(matrix: np.ndarray, typical: Typical) -> str | None:
    mean, own = np.array(typical.mean), pattern(matrix)
    found, chance = likeness(own, mean), 4 / np.sqrt(max(np.isfinite(own).sum(), 1))
    figures = (
        f"its connectome correlates {found:.2f} with their mean, "
        f"where theirs do {typical.likeness:.2f}"
    )
    # Neighbouring regions of some atlases are alike, so these mistakes can leave a fair likeness.
    for mistake, order in _orders(len(matrix)).items():
        mended = likeness(pattern(matrix[np.ix_(order, order)]), mean)
        if mended > max(found + max(0.15, chance), typical.likeness / 2):
            return f"{figures}. Its regions seem to be {mistake}; put them in the atlas's order."
    # A small atlas needs a higher bound to stop noise, but never one that real scans come near.
    least = np.clip(chance, 0.2 * typical.likeness, 0.4 * typical.likeness)
    if found < min(least, typical.likeness - 7 * typical.likeness_deviation):
        return (
            f"{figures}. That is so for noise, for regions of another atlas or in another order, "
            "and for a transposed file (see --layout)."
        )
    return None


def _some_other_regions(matrix: np.ndarray, typical: Typical) -> str | None:
    least = min(_LEAST_REGIONAL_LIKENESS, typical.weakest - 6 * typical.weakest_deviation)
    if len(matrix) < _ENOUGH_REGIONS or least < 0:
        return None
    if weakest_likeness(pattern(matrix), np.array(typical.mean), len(matrix)) >= least:
        return None
    return (
        "over a fifth of its regions are connected in no way like theirs. That is so where some "
        "regions hold noise, or are out of order."
    )


def _orders(regions: int) -> dict[str, np.ndarray]:
    """For each common mistake, the order that undoes it."""
    places = np.arange(regions)
    return {
        "one place too early": np.roll(places, 1),
        "one place too late": np.roll(places, -1),
        "reversed": places[::-1],
        "sorted as text (1, 10, 11, ...)": np.argsort(np.argsort((places + 1).astype(str))),
    }


def _other_quantity(matrix: np.ndarray, is_ready: bool, typical: Typical) -> str | None:
    largest, smallest, components = spectrum(matrix)
    advice = "Give time series, or matrices of the kind that the model was trained on."
    strength = f"its largest eigenvalue is {largest:.1f}, against their {typical.largest:.1f}"
    if is_ready and largest <= _LARGEST_OF_PARTIAL < typical.largest - 0.5:
        return f"{strength}, so these seem to be partial correlations. {advice}"
    if components < min(_ENOUGH_COMPONENTS, typical.components / 2):
        return (
            f"{components} components explain 99% of it, against their {typical.components:.0f}. "
            "That is so for a very short scan, and for repeated volumes or regions."
        )
    if not 1 / _STRENGTH_FACTOR < (largest - 1) / max(typical.largest - 1, 0.01) < _STRENGTH_FACTOR:
        return f"{strength}, so it measures connections in another way. {advice}"
    if is_ready and smallest < min(-_rounding(matrix), 3 * typical.smallest):
        return (
            f"it has an eigenvalue of {smallest:.1f}, which no correlations give. That is so for "
            f"thresholded, absolute or binary values. {advice}"
        )
    return None


def _rounding(matrix: np.ndarray) -> float:
    """How far below zero an eigenvalue can get by rounding, or by averaging the runs' Fisher z."""
    step = np.diff(np.unique(matrix)).min(initial=0.1)
    return float(np.sqrt(len(matrix)) * max(0.03, 0.8 * step))

"""Recognizes a person by their connectome, with no label.

Two scans of one person depart from the cohort's mean in the same way. The departure is taken in
the inverse of the correlation matrix, which damps the large networks that everyone shares.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from abide_assets.features.connectivity import (
    region_count,
    some_connections,
    to_matrices,
    unconnected_regions,
    without_mean_signal,
)
from abide_assets.features.precision import shrunk_inverse

# Raise it when signatures or bounds change, so that stored ones are redone.
VERSION = 2
# Raise it when `match_across` or `near_misses` changes.
ACROSS_VERSION = 2
# With fewer scans, nobody can stand out from the rest.
FEWEST_SCANS = 4
_SHRINKAGE = 0.89
# More connections than this cost time and tell people apart no better.
_MOST_CONNECTIONS = 10_000
# A scan may have this many others of its person. More that are all alike are taken for a site.
_MOST_MATCHES = 12
# In strangers' standard deviations.
_LEAST_DROP = 2
_SCANS_AT_ONCE = 256
# Two cohorts of strangers give a match or two. This many, and this share, show shared people.
_FEWEST_SHARED, _LEAST_SHARE = 4, 0.03


@dataclass(frozen=True)
class Gallery:
    """A cohort's scans, ready to be compared with each other and with new ones.

    Likeness is the Fisher z of a cosine. Two scans match if it exceeds the bound of each.
    """

    mean: np.ndarray
    # (scans, connections): each signature less the mean, at unit length.
    departures: np.ndarray
    bounds: np.ndarray
    # The standard deviation of likeness between strangers.
    spread: np.ndarray


@dataclass(frozen=True)
class Matches:
    """The positions of two scans of one person, and their cosine."""

    first: np.ndarray
    second: np.ndarray
    similarity: np.ndarray


def signatures(connectivity: np.ndarray) -> np.ndarray:
    """A float16 row for each row of correlations, with NaN where a region is missing."""
    count, connections = connectivity.shape
    rows, columns = some_connections(region_count(connections), _MOST_CONNECTIONS)
    result = np.empty((count, len(rows)), dtype=np.float16)
    for scan, vector in enumerate(connectivity):
        matrix = to_matrices(vector.astype(np.float32))
        missing = unconnected_regions(matrix)
        values = shrunk_inverse(without_mean_signal(matrix), _SHRINKAGE)[rows, columns]
        known = ~(missing[rows] | missing[columns])
        size = np.sqrt(np.sum(values[known] ** 2) / max(known.sum(), 1))
        result[scan] = np.where(known, values / (size or 1), np.nan)
    return result


def match_within(signed: np.ndarray) -> tuple[Gallery, Matches]:
    """The gallery of a cohort's `signatures`, and each pair of its scans that are one person's."""
    count = len(signed)
    mean = _mean(signed)
    departures = np.empty(signed.shape, dtype=np.float32)
    for block in _blocks(count):
        departures[block] = _departures(signed[block], mean)
    if count < FEWEST_SCANS:
        nobody = np.empty(0, dtype=np.intp)
        gallery = Gallery(mean, departures, np.full(count, np.inf), np.array(np.inf))
        return gallery, Matches(nobody, nobody, np.empty(0))

    ranked = []
    for block in _blocks(count):
        likeness = _fisher(departures[block] @ departures.T)
        others = np.arange(count) != np.arange(count)[block, None]
        ranked.append(_rank(likeness[others].reshape(-1, count - 1)))
    nearest, best, medians, deviations = map(np.concatenate, zip(*ranked, strict=True))
    nearest += nearest >= np.arange(count)[:, None]  # Each row had its own scan left out.
    # No cosine of this many independent numbers varies less, however a small cohort happens to.
    spread = np.array(max(np.median(deviations), signed.shape[1] ** -0.5))
    bounds = _bounds(best, medians, spread, count)
    own = np.maximum(bounds, _below_drop(best, spread))
    first, place = np.nonzero(best > np.maximum(own[:, None], own[nearest]))
    second = nearest[first, place]
    once = first < second
    matches = Matches(first[once], second[once], np.tanh(best[first, place][once]))
    return Gallery(mean, departures.astype(np.float16), bounds, spread), matches


def match_against(signed: np.ndarray, gallery: Gallery) -> Matches:
    """Each new scan (`first`) with the gallery's scans of its person, whatever else is new."""
    count = len(gallery.bounds)
    new = _departures(signed, gallery.mean)
    cosines = [new @ gallery.departures[block].astype(np.float32).T for block in _blocks(count)]
    nearest, best, medians, _ = _rank(_fisher(np.hstack(cosines)))
    bounds = _bounds(best, medians, gallery.spread, count)
    own = np.maximum(bounds, _below_drop(best, gallery.spread))
    first, place = np.nonzero(best > np.maximum(own[:, None], gallery.bounds[nearest]))
    return Matches(first, nearest[first, place], np.tanh(best[first, place]))


def match_across(signed: np.ndarray, gallery: Gallery) -> Matches:
    """As `match_against`, for a whole other cohort. A pair may be listed twice.

    Its own mean takes out what its scanner and pipeline add. The gallery's mean is tried too, since
    the mean of a few scans is mostly their people.
    """
    found = []
    for centred in (gallery, replace(gallery, mean=_mean(signed)))[: len(signed)]:
        for block in _blocks(len(signed), 4 * _SCANS_AT_ONCE):
            some = match_against(signed[block], centred)
            found.append((some.first + block.start, some.second, some.similarity))
    return Matches(*map(np.concatenate, zip(*found, strict=True)))


def near_misses(signed: np.ndarray, gallery: Gallery, found: Matches) -> Matches:
    """Further pairs that may be one person, where `match_across` has `found` more than chance does.

    They are each other scan's two nearest, if half as alike as the weakest matches. So an atlas
    that tells people apart with ease gives next to none, and one that barely does gives many.
    """
    best = np.full(len(signed), -np.inf)
    np.maximum.at(best, found.first, found.similarity)
    matched = np.isfinite(best)
    if matched.sum() < max(_FEWEST_SHARED, _LEAST_SHARE * len(signed)):
        return Matches(found.first[:0], found.second[:0], found.similarity[:0])
    bound = np.sort(best[matched])[2] / 2  # The two weakest may be chance.
    mean, theirs, pairs = _mean(signed), gallery.departures.astype(np.float32), []
    for block in _blocks(len(signed)):
        cosines = _departures(signed[block], mean) @ theirs.T
        cosines[matched[block]] = cosines[:, found.second] = -1
        second_best = np.partition(cosines, -2, axis=1)[:, [-2]]
        first, second = np.nonzero((cosines >= second_best) & (cosines > bound))
        pairs.append((first + block.start, second, cosines[first, second]))
    return Matches(*map(np.concatenate, zip(*pairs, strict=True)))


def margin(spread: np.ndarray, scans: int) -> float:
    """By how much a match must stand out. It grows with the number of pairs that are tried."""
    return float(spread * max(4, -ndtri(0.2 / scans**2)))


def _bounds(best: np.ndarray, medians: np.ndarray, spread: np.ndarray, scans: int) -> np.ndarray:
    """A match must be beyond chance, and clear of the scan's other near neighbours.

    The second keeps apart scans that are alike through their site, their length or an artefact.
    """
    beyond_chance = medians - spread * ndtri(0.002 / scans**2)
    return np.maximum(beyond_chance, best[:, -1] + margin(spread, scans))


def _below_drop(best: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The likeness after each row's last sharp drop; infinite where there is none.

    A person's scans end in such a drop. A scan with an artefact resembles many others by degrees.
    """
    sharp = -np.diff(best, axis=1) >= _LEAST_DROP * spread
    return np.where(sharp, best[:, 1:], np.inf).min(axis=1)


def _rank(likeness: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's nearest columns and their values, falling; its median; and its robust spread.

    The last of the nearest is taken for a stranger: no person is a third of a cohort.
    """
    last = min(_MOST_MATCHES, likeness.shape[1] // 3)
    nearest = np.argpartition(-likeness, last, axis=1)[:, : last + 1]
    order = np.argsort(-np.take_along_axis(likeness, nearest, axis=1), axis=1)
    nearest = np.take_along_axis(nearest, order, axis=1)
    medians = np.median(likeness, axis=1)
    deviations = np.median(np.abs(likeness - medians[:, None]), axis=1) / ndtri(0.75)
    return nearest, np.take_along_axis(likeness, nearest, axis=1), medians, deviations


def _mean(signed: np.ndarray) -> np.ndarray:
    total, known = np.zeros((2, signed.shape[1]))
    for block in _blocks(len(signed)):
        total += np.nansum(signed[block], axis=0, dtype=np.float64)
        known += np.isfinite(signed[block]).sum(axis=0)
    return (total / np.maximum(known, 1)).astype(np.float32)


def _departures(signed: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """A missing region counts as average, so lacking the same regions makes nobody alike."""
    centred = np.nan_to_num(signed.astype(np.float32) - mean, copy=False)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)


def _fisher(cosines: np.ndarray) -> np.ndarray:
    """Stretched near 1, so that a copy stands out even in an atlas of a few regions."""
    return np.arctanh(np.clip(cosines, -0.9999, 0.9999))


def _blocks(count: int, size: int = _SCANS_AT_ONCE) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]

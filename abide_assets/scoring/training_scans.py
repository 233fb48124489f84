"""What a study keeps of a final model's training scans: who they are, and what they are like.

It lies beside the fits and never in a model's file, which may be sent to others.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from abide_assets.catalog import SERIES
from abide_assets.cohort.scans.scan import Scan
from abide_assets.errors import StoreError
from abide_assets.features import identity, typical
from abide_assets.features.connectivity import to_vectors
from abide_assets.preparation.same_person import stored_gallery
from abide_assets.store.atomic import discard_drafts
from abide_assets.store.entry import SUFFIX, Entry, intact_entry, write_entry
from abide_assets.store.feature_parts import unpack_parts
from abide_assets.store.fingerprint import fingerprint
from abide_assets.store.home import Home
from abide_assets.views.feature_store import FeatureStore
from abide_assets.views.sample import read_parts

KEPT = "training_scans"
# Earlier releases did not keep it.
_MEAN = "mean connectivity"
About = Mapping[str, Any]


def keep_training_scans(home: Home, study: str, store: FeatureStore, rows: np.ndarray) -> None:
    """`rows` are their positions in `store`. Models that train on the same scans share the file."""
    path = home.studies / study / KEPT / _name(store.digests[rows].tolist())
    with home.lock(KEPT, study):
        if not len(rows) or ((entry := intact_entry(path, path.stem)) and _MEAN in entry.arrays):
            return
        whole, connectivity = stored_gallery(store).arrays, store.connectivity
        arrays = {name: whole[name] for name in ("mean", "spread")}
        arrays |= {name: whole[name][rows] for name in ("departures", "bounds")}
        trained = np.isin(np.arange(len(connectivity)), rows)[:, None]
        arrays[_MEAN] = connectivity.mean(axis=0, dtype=float, where=trained)
        series, is_matrix = read_parts(store.feature(SERIES))
        volumes = [len(series[row]) for row in rows if not is_matrix[row]]
        usual = typical.describe_typical([connectivity[row] for row in rows], volumes)
        discard_drafts(path.parent)
        write_entry(path, path.stem, arrays, asdict(usual))


def kept_for(models: Iterable[Path]) -> set[str]:
    """The names of the files that these final models need."""
    names = set()
    for path in models:
        with suppress(StoreError):
            if entry := intact_entry(path):
                names |= set(map(_name, entry.notes["about"].get(KEPT, {}).values()))
    return names


def find_typical(home: Home, about: About) -> dict[str, typical.Typical]:
    """For each of a model's parcellations whose training scans the store still knows."""
    found = {}
    for name, digests in about.get(KEPT, {}).items():
        if entry := _kept(home, about, digests):
            found[name] = typical.Typical(**entry.notes)
        elif scans := _stored_scans(home, digests):
            volumes = [len(scan.values) for scan in scans if not scan.is_matrix]
            found[name] = typical.describe_typical(list(_connectivity(scans)), volumes)
    return found


def find_galleries(home: Home, about: About) -> dict[str, identity.Gallery]:
    """As `find_typical`, but what it takes to recognize the people in those scans."""
    found = {}
    for name, digests in about.get(KEPT, {}).items():
        if len(digests) < identity.FEWEST_SCANS:
            continue
        if entry := _kept(home, about, digests):
            found[name] = identity.Gallery(
                **{key: array for key, array in entry.arrays.items() if key != _MEAN}
            )
        elif scans := _stored_scans(home, digests):
            found[name] = identity.match_within(identity.signatures(_connectivity(scans)))[0]
    return found


def find_mean(home: Home, about: About, parcellation: str) -> np.ndarray | None:
    """The training scans' mean correlations, if the store still knows them."""
    digests = about.get(KEPT, {}).get(parcellation, ())
    if (entry := _kept(home, about, digests)) and _MEAN in entry.arrays:
        return np.array(entry.arrays[_MEAN])
    scans = _stored_scans(home, digests)
    return _connectivity(scans).mean(axis=0, dtype=float) if scans else None


def _name(digests: Sequence[int]) -> str:
    return fingerprint(sorted(digests), identity.VERSION, typical.VERSION) + SUFFIX


def _kept(home: Home, about: About, digests: Sequence[int]) -> Entry | None:
    path = home.studies / about["study"] / KEPT / _name(digests)
    return intact_entry(path, path.stem)


def _stored_scans(home: Home, digests: Sequence[int]) -> list[Scan]:
    """Until a study is run again, an earlier release's models have only its stored time series."""
    for path in sorted((home.features / SERIES).glob(f"*{SUFFIX}")):
        entry = intact_entry(path, path.stem)
        if entry and np.isin(digests, entry.arrays["digests"]).all():
            series, is_matrix = unpack_parts(entry.arrays)
            rows = np.flatnonzero(np.isin(entry.arrays["digests"], digests))
            return [Scan(None, series[row], bool(is_matrix[row])) for row in rows]
    return []


def _connectivity(scans: Sequence[Scan]) -> np.ndarray:
    return np.array([to_vectors(scan.correlations).astype(np.float32) for scan in scans])

"""Which of a further cohort's scans are unlike the study's own, as `abide predict` judges it."""

from collections import Counter
from pathlib import Path

from abide_assets.catalog import FEATURES, SERIES
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.cohort.scans.scan import Scan
from abide_assets.cohort.scans.unlike import how_unlike
from abide_assets.errors import InputError
from abide_assets.features import typical
from abide_assets.views.feature_store import Content, FeatureStore
from abide_assets.views.sample import read_parts

_UNLIKE = "unlike the study's own scans"


def unlike_path(store: FeatureStore) -> Path:
    """The key of a further cohort's store covers the scans that it is compared with."""
    return store.derived_path("unlike", _version())


def unlike_reasons(store: FeatureStore, main: FeatureStore) -> list[str | None]:
    """For each scan. If most have a reason, the fault lies with the cohort, which is refused."""

    def compute() -> Content:
        series, is_matrix = read_parts(main.feature(SERIES))
        volumes = [len(one) for one, ready in zip(series, is_matrix, strict=True) if not ready]
        usual, known = typical.describe_typical(list(main.connectivity), volumes), set(main.digests)
        reasons = [
            None if digest in known else how_unlike(Scan(None, values, bool(ready)), usual)
            for values, ready, digest in zip(
                *read_parts(store.feature(SERIES)), store.digests, strict=True
            )
        ]
        return {}, {"reasons": reasons}

    reasons = store.derived("unlike", _version(), compute).notes["reasons"]
    unlike = [row for row, reason in enumerate(reasons) if reason]
    if 2 * len(unlike) > len(reasons):
        # The advice comes last, and is the same for one fault.
        advice = {row: reasons[row].partition(". ")[2] for row in unlike}
        ((commonest, _),) = Counter(advice.values()).most_common(1)
        row = next(row for row in unlike if advice[row] == commonest)
        raise InputError(
            f"{len(unlike):,} of its {len(reasons):,} {store.name} scans are {_UNLIKE}. "
            f"One is {store.subjects[row].files[0]}: {reasons[row]}"
        )
    return [reason and f"{_UNLIKE}: {reason.partition('. ')[0].rstrip('.')}" for reason in reasons]


def _version() -> list[int]:
    return [FEATURES[CORRELATIONS].version, typical.VERSION]

"""Which of a further cohort's scans are unlike the study's own, as `abide predict` judges it."""

from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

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
        usual = typical.describe_typical(list(main.connectivity), volumes)
        tasks = [(store.feature(SERIES), chunk, usual) for chunk in store.chunks()]
        found = chain(*store.spread(_judge, tasks, "likeness"))
        # A copy of one of the study's own scans is never unlike them.
        copies = np.isin(store.digests, main.digests)
        return {}, {
            "reasons": [None if copy else one for one, copy in zip(found, copies, strict=True)]
        }

    reasons = store.derived("unlike", _version(), compute).notes["reasons"]
    unlike = [row for row, reason in enumerate(reasons) if reason]
    if 2 * len(unlike) > len(reasons):
        # The advice comes last, and is the same for one fault.
        advice = {row: reasons[row].partition(". ")[2] for row in unlike}
        ((commonest, _),) = Counter(advice.values()).most_common(1)
        row = next(row for row in unlike if advice[row] == commonest)
        raise InputError(
            f"{len(unlike):,} of its {len(reasons):,} {store.name} scans are {_UNLIKE}. "
            f"One is {store.subjects[row].files[0]}: {reasons[row].replace('--layout', '`layout`')}"
        )
    return [reason and f"{_UNLIKE}: {reason.partition('. ')[0].rstrip('.')}" for reason in reasons]


def _judge(task: tuple[Path, slice, typical.Typical]) -> list[str | None]:
    series, subjects, usual = task
    scans = zip(*read_parts(series, subjects), strict=True)
    return [how_unlike(Scan(None, values, bool(ready)), usual) for values, ready in scans]


def _version() -> list[int]:
    return [FEATURES[CORRELATIONS].version, typical.VERSION]

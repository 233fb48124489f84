"""The connections that a model's score follows: Tables 4 and 5 of Heinsfeld et al. 2018."""

import numpy as np
import pandas as pd

from abide_assets.evaluation.brain_networks import Links, NetworkPairs
from abide_assets.evaluation.columns import COUNT, TEXT, numbers, typed_table
from abide_assets.evaluation.significance import ALPHA
from abide_assets.features.connectivity import connection_regions, region_count

ANTICORRELATED, CORRELATED, UNCORRELATED = "anticorrelated", "correlated", "uncorrelated"
# A mean correlation nearer to zero is written 0.00, and has no sign to speak of.
_LEAST_CORRELATION = 0.005
_SUBJECTS_AT_ONCE = 64

_LINK = numbers(*Links._fields)
_REGION = {"region": TEXT, "name": TEXT, "network": TEXT, **numbers("x", "y", "z")}
_ENDS = {f"{column}_{end}": kind for end in "ab" for column, kind in _REGION.items()}
BRAIN_NETWORKS = {
    **dict.fromkeys(("network_a", "network_b"), TEXT),
    "connections": COUNT,
    **numbers("pattern", "pattern_mean"),
    **_LINK,
}


def haufe_pattern(X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(features,): each feature's covariance with the score, over the (n, features) training split.

    Weights also serve to cancel noise, so they are no pattern; this is (Haufe's transform). The
    score is standardized, which makes folds and models comparable: a value is the change in the
    feature per standard deviation of the score. Subjects whose score is NaN are left out.
    """
    return np.einsum("n,nf->f", haufe_weights(scores), X)


def haufe_weights(scores: np.ndarray) -> np.ndarray:
    """What each subject's features weigh in `haufe_pattern`."""
    scored = ~np.isnan(scores)
    known = scores[scored].astype(float)
    weights = np.zeros(len(scores))
    if len(np.unique(known)) > 1:
        weights[scored] = (known - known.mean()) / known.std() / len(known)
    return weights


def gradient_pattern(X: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """(features,): Haufe's transform of a network's mean gradient of its score by its input.

    `gradients` is (n, features). Their mean is the weight vector of a linear stand-in for the
    network, so for a linear model this equals `haufe_pattern`.
    """
    return haufe_pattern(X, np.einsum("nf,f->n", X, gradients.mean(axis=0, dtype=float)))


def patterns_of_scores(
    connectivity: np.ndarray, rows: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """`haufe_pattern` for each row of (folds, subjects) scores, in one pass over the scans.

    `rows` has each subject's row in `connectivity`, and is negative for one who has none.
    """
    weights = np.array([haufe_weights(fold[rows >= 0]) for fold in scores], dtype=np.float32)
    rows = rows[rows >= 0]
    patterns = np.zeros((len(scores), connectivity.shape[1]))
    for start in range(0, len(rows), _SUBJECTS_AT_ONCE):
        some = slice(start, start + _SUBJECTS_AT_ONCE)
        patterns += weights[:, some] @ connectivity[rows[some]]
    return patterns


def rank_connections(
    patterns: np.ndarray,
    connectivity: np.ndarray,
    labels: np.ndarray | None,
    regions: pd.DataFrame,
    links: Links,
    top: int = 20,
) -> pd.DataFrame:
    """The `top` connections among those anticorrelated in cases, and among those correlated.

    `patterns` is (folds, connections), `connectivity` (subjects, connections), and `regions` has
    a row per region, in the time series' order. Without `labels` of two groups, the sign is that
    of everyone's mean. `pattern` is the mean over folds, `importance` its size, and `stability`
    the share of folds whose own top holds the connection.
    """
    expected = region_count(connectivity.shape[1])
    if len(regions) != expected or patterns.shape[1] != connectivity.shape[1]:
        raise ValueError(
            f"Connectivity has {connectivity.shape[1]} connections of {expected} regions, but "
            f"there are patterns for {patterns.shape[1]} connections and {len(regions)} regions."
        )
    scanned = ~np.isnan(connectivity[:, 0])
    groups = (
        {"r_mean": True} if labels is None else {"r_cases": labels == 1, "r_controls": labels == 0}
    )
    means = {
        name: connectivity.mean(axis=0, dtype=float, where=(scanned & group)[:, None])
        for name, group in groups.items()
    }
    mean, pattern = next(iter(means.values())), patterns.mean(axis=0)
    signs = {ANTICORRELATED: mean <= -_LEAST_CORRELATION, CORRELATED: mean >= _LEAST_CORRELATION}
    signs[UNCORRELATED] = np.abs(mean) < _LEAST_CORRELATION
    tables = []
    for sign, inside in signs.items():
        # So few have no sign that they must be among the strongest of all to be listed.
        candidates = np.flatnonzero((pattern != 0) & (inside | (sign == UNCORRELATED)))
        best = _strongest(pattern, candidates, top)
        best = best[inside[best]]
        in_fold = [np.isin(best, _strongest(fold, candidates, top)) for fold in patterns]
        columns = {
            "sign": sign,
            "rank": np.arange(1, len(best) + 1),
            "connection": best,
            "importance": np.abs(pattern[best]),
            "pattern": pattern[best],
            "stability": np.mean(in_fold, axis=0),
            **{name: values[best] for name, values in (means | links._asdict()).items()},
        }
        tables.append(pd.DataFrame(columns | _ends(regions, best)))
    kinds = {"sign": TEXT, "rank": COUNT, "connection": COUNT}
    kinds |= numbers("importance", "pattern", "stability", *means) | _LINK | _ENDS
    return typed_table(pd.concat([one for one in tables if len(one)] or tables[:1]), kinds)


def linked_connections(links: Links, regions: pd.DataFrame) -> pd.DataFrame:
    """Every connection that goes with the target, the closest first."""
    found = np.flatnonzero(links.p_adjusted < ALPHA)
    found = _strongest(links.partial_r, found, len(found))
    columns = {"connection": found, **{name: one[found] for name, one in links._asdict().items()}}
    table = pd.DataFrame(columns | _ends(regions, found))
    return typed_table(table, {"connection": COUNT, **_LINK, **_ENDS})


def network_patterns(patterns: np.ndarray, pairs: NetworkPairs, links: Links) -> pd.DataFrame:
    """The mean of (folds, connections) patterns, summed over each pair of networks."""
    (total,) = pairs.sums(patterns.mean(axis=0, dtype=float, keepdims=True))
    columns = {
        "network_a": pairs.first,
        "network_b": pairs.second,
        "connections": pairs.sizes,
        "pattern": total,
        "pattern_mean": total / pairs.sizes,
    }
    return typed_table(pd.DataFrame(columns | links._asdict()), BRAIN_NETWORKS)


def _ends(regions: pd.DataFrame, connections: np.ndarray) -> dict[str, np.ndarray]:
    return {
        f"{name}_{end}": regions[name].to_numpy()[positions[connections]]
        for end, positions in zip("ab", connection_regions(len(regions)), strict=True)
        for name in _REGION
    }


def _strongest(pattern: np.ndarray, candidates: np.ndarray, top: int) -> np.ndarray:
    sizes = np.abs(pattern[candidates])
    if top < len(sizes):  # Sorting them all would be slow.
        kept = sizes >= np.partition(sizes, -top)[-top]
        candidates, sizes = candidates[kept], sizes[kept]
    return candidates[np.argsort(-sizes, kind="stable")[:top]]

"""The label-permutation test: shuffled diagnoses to refit on, and what the refits show."""

from collections.abc import Collection, Mapping

import numpy as np

from abide_assets.evaluation.measures import as_observed, auc
from abide_assets.evaluation.number.measures import by_block
from abide_assets.evaluation.significance import ALPHA, monte_carlo_p
from abide_assets.models.numbering import codes


def shuffle_labels(
    labels: np.ndarray, blocks: np.ndarray, units: np.ndarray, count: int, seed: int
) -> np.ndarray:
    """(count, n) shuffles that keep each block's number of cases. A longer run extends a shorter.

    Families (`units`) are shuffled together, so relatives keep their labels' pattern: each takes
    the labels of a family of its size from the same blocks, in a random order within each block.
    """
    labels, block, unit = np.asarray(labels), codes(blocks), codes(units)
    blocks_of: dict[int, list[int]] = {}
    for row in np.lexsort((block, unit)):
        blocks_of.setdefault(unit[row], []).append(block[row])
    kind = codes(np.array([str(each) for each in blocks_of.values()]))[unit]

    places = np.lexsort((block, unit, kind))
    generator = np.random.default_rng(seed)
    shuffled = np.empty((count, len(labels)), dtype=labels.dtype)
    for shuffle in shuffled:
        among_units = generator.permutation(len(blocks_of))[unit]
        within_unit = generator.permutation(len(labels))
        shuffle[places] = labels[np.lexsort((within_unit, block, among_units, kind))]
    return shuffled


def permutation_summary(
    labels: np.ndarray, scores: np.ndarray, null_labels: np.ndarray, null_scores: np.ndarray
) -> dict[str, float]:
    """Accuracy and pooled AUC of (n,) held-out scores, against those of (shuffles, n) refits.

    Gives `n`, `shuffles` and, for `accuracy` and `auc`, the observed value with its `_null_mean`,
    `_null_low`, `_null_high` and one-sided `_p_value`.
    """
    label, score, fit = _stacked(labels, scores, null_labels, null_scores)
    label = label.astype(bool)
    found = {
        "accuracy": ((score > 0) == label).mean(axis=1),
        "auc": auc(label.ravel(), score.ravel(), fit, as_observed(score.size))[0][:, 0],
    }
    return _summary(found, score)


def number_permutation_summary(
    labels: np.ndarray, scores: np.ndarray, null_labels: np.ndarray, null_scores: np.ndarray
) -> dict[str, float]:
    """As `permutation_summary`, for `r` and `mae`."""
    label, score, fit = _stacked(labels, scores, null_labels, null_scores)
    found = by_block(label.ravel(), score.ravel(), fit, as_observed(score.size))
    return _summary({name: found[name][:, 0] for name in ("r", "mae")}, score, errors=["mae"])


def _stacked(
    labels: np.ndarray, scores: np.ndarray, null_labels: np.ndarray, null_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The labels and the scores of all fits, the true one first, and the fit of each entry."""
    label = np.vstack([labels, null_labels]).astype(float)
    score = np.vstack([scores, null_scores]).astype(float)
    if label.shape != score.shape or len(score) < 2 or not np.isfinite(score).all():
        raise ValueError("Expected at least one shuffle, and a finite score for every label.")
    return label, score, np.repeat(np.arange(len(score)), score.shape[1])


def _summary(
    found: Mapping[str, np.ndarray], score: np.ndarray, errors: Collection[str] = ()
) -> dict[str, float]:
    """Of `errors`, less is better."""
    summary: dict[str, float] = {"n": score.shape[1], "shuffles": len(score) - 1}
    for name, values in found.items():
        observed, null = float(values[0]), values[1:]
        sign = -1 if name in errors else 1
        summary |= {
            name: observed,
            f"{name}_null_mean": float(null.mean()),
            f"{name}_null_low": float(np.quantile(null, ALPHA / 2)),
            f"{name}_null_high": float(np.quantile(null, 1 - ALPHA / 2)),
            f"{name}_p_value": monte_carlo_p(sign * observed, sign * null),
        }
    return summary

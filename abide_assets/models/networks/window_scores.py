"""Scores scans by their first window, and allows for a scan that is shorter than one.

A `by_length` table has a row for each of a few lengths, up to the window's: the length, and the
mean and the spread of the scores that training scans get when they are cut to it.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from abide_assets.features.windows import least_volumes, window
from abide_assets.models.networks.module_inputs import Windows

Score = Callable[[np.ndarray], float]
_LENGTHS = 5


def scores_by_length(score: Score, windows: Windows, subjects: np.ndarray) -> np.ndarray:
    """The table ends where the module fails, as one does that takes a single length."""
    whole, rows = windows.shape[1], []
    with suppress(Exception):
        for length in np.linspace(whole, least_volumes(whole), _LENGTHS, dtype=int):
            # Both ends of the full window, so that chance differences from it mostly cancel.
            full = (windows.first(subject, whole) for subject in subjects)
            ends = (end for one in full for end in (one[:length], one[-length:]))
            scores = [score(window([end], length)) for end in ends]
            rows.append((length, np.mean(scores), np.std(scores)))
    return np.array(rows[::-1]).reshape(-1, 3)


def window_scores(
    score: Score, windows: Windows, subjects: np.ndarray, by_length: np.ndarray
) -> np.ndarray:
    """A short scan is scored whole, and given the mean and the spread of a full window's score."""
    lengths = np.minimum(windows.lengths[subjects], windows.shape[1])
    scores = np.array([score(windows.first(*one)) for one in zip(subjects, lengths, strict=True)])
    if (short := lengths < windows.shape[1]).any():
        known, means, spreads = by_length.T
        mean, spread = (np.interp(lengths[short], known, column) for column in (means, spreads))
        factor = np.divide(spreads[-1], spread, out=np.ones_like(spread), where=spread > 1e-6)
        scores[short] = means[-1] + (scores[short] - mean) * factor
    return scores.astype(np.float32)

"""Finds measures that cannot be of the kind that a model was trained on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

# In standard deviations, and as a share of a subject's measures.
_FAR, _MOST_FAR = 4, 0.25
# With fewer, one unusual brain can be far off in all of them.
_ENOUGH_FAR = 10


def usual_measures(values: pd.DataFrame) -> list[list[float]]:
    """Each column's mean and standard deviation."""
    values = values.astype(float)
    return [values.mean().fillna(0).tolist(), values.std().fillna(0).tolist()]


def unlike_rows(values: pd.DataFrame, mean: Sequence[float], spread: Sequence[float]) -> list[str]:
    """What is wrong with each subject whose measures are far off, as in other units."""
    judged = values.notna().to_numpy() & (np.array(spread) > 0)
    far = judged & (np.abs(values.to_numpy() - mean) > _FAR * np.array(spread))
    counts, totals = far.sum(axis=1), judged.sum(axis=1)
    return [
        f"{counts[row]:,} of the {totals[row]:,} measures of {values.index[row]!r} are over {_FAR} "
        f"standard deviations from the training mean, such as {values.columns[far[row].argmax()]!r}"
        ". Check their units, and that subject's processing."
        for row in np.flatnonzero((counts > _MOST_FAR * totals) & (counts >= _ENOUGH_FAR))
    ]

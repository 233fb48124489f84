"""A model's ROC curve, with a 95% interval at each point."""

import numpy as np
import pandas as pd

from abide_assets.evaluation.held_out import OUTSIDE
from abide_assets.evaluation.uncertainty import SHARED_TRAINING, critical_value

FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
_DRAWS = 100


def roc_band(predictions: pd.DataFrame, scheme: str) -> np.ndarray:
    """Sensitivity and the two ends of its interval, at each of `FALSE_POSITIVE_RATES`.

    The rows are one model's, with both groups and with each subject's `unit`. The curve is over
    the pooled scores of a repeat, averaged over repeats.
    """
    units, names = pd.factorize(predictions["unit"])
    # The Bayesian bootstrap, in which no draw can lose a whole group. The first is as observed.
    weights = np.random.default_rng(0).exponential(size=(1 + _DRAWS, len(names)))
    weights[0] = 1
    label, score = predictions["label"].to_numpy(bool), predictions["score"].to_numpy(float)
    repeats = predictions.groupby("repeat").indices.values()
    curves = np.mean([_curves(label[at], score[at], weights[:, units[at]]) for at in repeats], 0)
    inflation = 1 if scheme == OUTSIDE else SHARED_TRAINING
    reach = critical_value(np.inf) * np.sqrt(inflation) * curves[1:].std(axis=0, ddof=1)
    return np.clip([curves[0], curves[0] - reach, curves[0] + reach], 0, 1)


def _curves(label: np.ndarray, score: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(-score)
    last_of_ties = np.append(np.diff(score[order]) != 0, True)
    rates = []
    for group in (~label, label):
        called = (weights * group)[:, order].cumsum(axis=1)[:, last_of_ties]
        rates.append(np.pad(called / called[:, -1:], ((0, 0), (1, 0))))
    return [np.interp(FALSE_POSITIVE_RATES, x, y) for x, y in zip(*rates, strict=True)]

"""Connectome-based predictive modelling against the same protocol in scikit-learn."""

from collections.abc import Iterator

import numpy as np
from sklearn.feature_selection import SelectFpr, f_regression, r_regression
from sklearn.linear_model import LinearRegression

from abide_assets.models.cpm import CPMRegressor
from abide_assets.models.folds import stratified_folds
from benchmarks.timing import Cohort, Row, timed

FOLDS = 10
SHUFFLES, PEER_SHUFFLES = 100, 10
PEER = "SelectFpr(f_regression) and LinearRegression"


def peer(X: np.ndarray, y: np.ndarray, X_new: np.ndarray) -> np.ndarray:
    """One fit. It has no inner folds, so it could give no honest threshold or probability."""
    chosen = SelectFpr(f_regression, alpha=0.01).fit(X, y).get_support()
    X, X_new = X[:, chosen], X_new[:, chosen]
    rises = r_regression(X, y) > 0
    sums = np.column_stack([rises, ~rises]).astype(X.dtype)
    return LinearRegression().fit(X @ sums, y).predict(X_new @ sums)


def run(cohort: Cohort) -> Iterator[Row]:
    X, y = cohort.connectivity, cohort.labels.astype(np.float32)
    fold = stratified_folds(cohort.labels, FOLDS, seed=0, sites=cohort.sites)
    seconds, gaps = np.empty((2, FOLDS)), []
    for index in range(FOLDS):
        data = X[fold != index], y[fold != index], X[fold == index]
        seconds[0, index], ours = timed(lambda d=data: CPMRegressor().fit(*d[:2]).predict(d[2]))
        seconds[1, index], theirs = timed(lambda d=data: peer(*d))
        gaps.append(np.abs(ours - theirs).max())
    yield Row(
        "cpm with its inner folds, one fit",
        seconds[0].mean(),
        f"{PEER}, with no inner folds",
        seconds[1].mean(),
        note=f"the predictions of labels of 0 and 1 differ by at most {max(gaps):.1g}",
    )

    train, labels, test = data
    shuffled = np.random.default_rng(0).permuted(np.tile(labels, (SHUFFLES, 1)), axis=1)
    ours_seconds, _ = timed(lambda: CPMRegressor().scores_under(shuffled, train, test))
    peer_seconds, _ = timed(lambda: [peer(train, one, test) for one in shuffled[:PEER_SHUFFLES]])
    yield Row(
        f"cpm on {SHUFFLES} shuffles of the labels, one fold",
        ours_seconds,
        PEER,
        peer_seconds * SHUFFLES / PEER_SHUFFLES,
        extrapolated=True,
    )

"""The self-tuning forest on correlations against scikit-learn's, tuned on out-of-bag scores."""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from abide_assets.models.folds import stratified_folds
from abide_assets.models.forest import Forest
from benchmarks.timing import Cohort, Row, timed

FOLDS = 5


def run(cohort: Cohort) -> Iterator[Row]:
    X, y = cohort.connectivity, cohort.labels
    train = stratified_folds(y, FOLDS, seed=0, sites=cohort.sites) > 0
    training, forest = (X[train], y[train]), Forest()
    Forest(trees=1).fit(np.eye(10), np.arange(10) % 2)

    def peer() -> RandomForestClassifier:
        """One forest of each depth. Smaller ones are its first trees, which cost nothing more."""
        options = {"n_estimators": forest.trees, "oob_score": True, "random_state": 0}
        grown = [
            RandomForestClassifier(max_depth=depth, **options).fit(*training)
            for depth in forest.depths
        ]
        return max(grown, key=lambda one: one.oob_score_)

    ours_seconds, _ = timed(lambda: forest.fit(*training))
    peer_seconds, chosen = timed(peer)
    ours = roc_auc_score(y[~train], forest.decision_function(X[~train]))
    theirs = roc_auc_score(y[~train], chosen.predict_proba(X[~train])[:, 1])
    yield Row(
        f"rf_corr with its search, one of {FOLDS} folds",
        ours_seconds,
        "RandomForestClassifier, tuned out of bag",
        peer_seconds,
        note=f"AUC {ours:.3f} against {theirs:.3f}",
    )

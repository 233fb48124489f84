"""The linear SVM on correlations against scikit-learn's on a precomputed kernel. Both search."""

from collections.abc import Callable, Iterator

import numpy as np

from abide_assets.models.folds import stratified_folds
from abide_assets.models.svm import KernelSVM
from benchmarks.expert_script import linear_kernel, svm_scores
from benchmarks.timing import Cohort, Row, timed

FOLDS = 10


def our_scores(kernel: np.ndarray, labels: np.ndarray, train: np.ndarray) -> np.ndarray:
    model = KernelSVM().fit([[kernel[np.ix_(train, train)]]], labels[train])
    return model.decision_function([kernel[np.ix_(~train, train)]])


def run(cohort: Cohort) -> Iterator[Row]:
    y = cohort.labels
    fold = stratified_folds(y, FOLDS, seed=0, sites=cohort.sites)
    KernelSVM().fit([[np.eye(10)]], np.arange(10) % 2)

    def accuracy(scores_of: Callable[..., np.ndarray]) -> float:
        kernel, scores = linear_kernel(cohort.connectivity), np.empty(len(y))
        for index in range(FOLDS):
            scores[fold == index] = scores_of(kernel, y, fold != index)
        return float(np.mean((scores > 0) == y))

    ours_seconds, ours = timed(lambda: accuracy(our_scores))
    peer_seconds, theirs = timed(lambda: accuracy(svm_scores))
    yield Row(
        f"svm_corr with its search, {FOLDS} folds",
        ours_seconds,
        'GridSearchCV of SVC(kernel="precomputed")',
        peer_seconds,
        note=f"accuracy {ours:.1%} against {theirs:.1%}; both include the kernel",
    )

"""The study of `svm_corr` and `ridge_tangent`, as fast as we can script it with other libraries.

    python benchmarks/expert_script.py FOLDER

FOLDER has participants.tsv and scans/. It prints the two accuracies, and keeps nothing.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from pyriemann.tangentspace import TangentSpace
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

FOLDS = 10
COSTS = [0.1, 0.3, 1, 3, 10]


def correlations(file: Path) -> np.ndarray:
    signals = np.loadtxt(file, dtype=np.float32)
    signals -= signals.mean(axis=0)
    signals /= np.maximum(np.linalg.norm(signals, axis=0), 1e-12)
    matrix = signals.T @ signals
    np.fill_diagonal(matrix, 1)
    return matrix


def linear_kernel(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(axis=0)
    kernel = centred @ centred.T
    return kernel / kernel.diagonal().mean()


def svm_scores(kernel: np.ndarray, labels: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Of the subjects outside the `train` mask."""
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": COSTS})
    search.fit(kernel[train][:, train], labels[train])
    return search.decision_function(kernel[~train][:, train])


def shrunk(matrices: np.ndarray) -> np.ndarray:
    return (matrices + np.eye(matrices.shape[1], dtype=matrices.dtype)) / 2


def tangent_ridge() -> Pipeline:
    """The arithmetic mean is a closed form, where the Riemannian one is iterated."""
    space = TangentSpace(metric={"mean": "euclid", "map": "riemann"})
    return make_pipeline(space, RidgeClassifierCV(np.logspace(-1, 3, 9)))


def accuracies(
    matrices: np.ndarray, kernel: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> list[float]:
    train = ~np.isin(np.arange(len(labels)), test)
    tangent = tangent_ridge().fit(matrices[train], labels[train]).predict(matrices[~train])
    guesses = (svm_scores(kernel, labels, train) > 0, tangent)
    return [np.mean(guess == labels[~train]) for guess in guesses]


def main(folder: Path) -> None:
    table = pd.read_csv(folder / "participants.tsv", sep="\t")
    labels = table["label"].to_numpy()
    files = [folder / "scans" / f"{subject}.1D" for subject in table["subject"]]
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(files, labels)
    with Parallel(n_jobs=-1) as workers:
        matrices = np.stack(workers(map(delayed(correlations), files)))
        rows, columns = np.tril_indices(matrices.shape[1], -1)
        shared = shrunk(matrices), linear_kernel(matrices[:, rows, columns]), labels
        results = workers(delayed(accuracies)(*shared, test) for _, test in folds)
    print(*np.mean(results, axis=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

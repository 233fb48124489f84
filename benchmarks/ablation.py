"""`python -m benchmarks.ablation [ANATOMY]`: every row of docs/ensemble.md, on the folds of `best`.

ANATOMY is a pattern of FreeSurfer tables, as in `[measures.anatomy]`. Without it, the rows that
need them are left out.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score

from abide_assets.catalog import SERIES
from abide_assets.catalog.views.connectivity import CORRELATIONS, PRECISION
from abide_assets.evaluation.splits import Split
from abide_assets.features import precision
from abide_assets.features.connectivity import correlation, standardize, to_vectors
from abide_assets.features.robust import robust_correlation
from abide_assets.models import ensemble, pooling
from abide_assets.models.vectors import Vectors
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.store.home import Home
from abide_assets.study.load import load_study
from abide_assets.study.measures import Measures
from abide_assets.views.sample import Sample
from benchmarks.timing import print_table

OTHER_PIPELINE = Path(__file__).parents[1] / "docs/studies/another_pipeline.toml"
# Of the signals' own standard deviation.
NOISE = 0.7

Change = Callable[[], AbstractContextManager[Any]]
mean_signal_kept = partial(patch.object, precision, "without_mean_signal", lambda matrix: matrix)
only_centred = partial(patch.object, ensemble, "is_whole_brain", lambda connections: False)
equal_weights = partial(patch.object, pooling, "_LEAST_WEIGHT", 1e9)


class Variant(NamedTuple):
    parcellations: tuple[str, ...] = ("cc200", "cc400", "ho")
    tables: tuple[str, ...] = ()
    # If set, the precision matrices are computed anew, from this view.
    source: str | None = None
    change: Change = nullcontext


VARIANTS = {
    "`ensemble`": Variant(),
    "With anatomy": Variant(tables=("anatomy",)),
    "With age and sex": Variant(tables=("age and sex",)),
    "With two tables of noise": Variant(tables=("noise", "more noise")),
    "The same, with equal weights": Variant(tables=("noise", "more noise"), change=equal_weights),
    "Without CC400": Variant(("cc200", "ho")),
    "CC200 alone": Variant(("cc200",)),
    "Pearson’s r, as from ready matrices": Variant(source=CORRELATIONS),
    "Mean signal kept": Variant(source="robust", change=mean_signal_kept),
    "Centred, in place of step 4": Variant(change=only_centred),
}


def ablate(inputs: StudyInputs) -> Iterator[list[str]]:
    kinds = [CORRELATIONS, "robust", PRECISION]
    everyone = inputs.sample(
        {name: store.stored(kinds, [PRECISION]) for name, store in inputs.features.items()}
    )
    y, groups = inputs.subjects["label"].to_numpy(int), inputs.subjects["unit"].to_numpy()
    noise = np.random.default_rng(0).normal(size=(2, len(y), 100))
    tables = {"age and sex": everyone.covariates[:, :2], "noise": noise[0], "more noise": noise[1]}
    tables |= inputs.known.measures
    for name, variant in VARIANTS.items():
        if not tables.keys() >= set(variant.tables):
            continue
        row, read = [name], [tables[table] for table in variant.tables]
        with variant.change():
            views = [_view(everyone, one, variant.source) for one in variant.parcellations]
            for scheme in ("kfold", "site"):
                splits = [split for split in inputs.splits.values() if split.scheme == scheme]
                scores = held_out_scores(views, read, y, groups, splits)
                auc = np.mean([roc_auc_score(y, repeat) for repeat in scores])
                row += [f"{np.mean((scores > 0) == y):.1%}", f"{auc:.3f}"]
        yield row


def held_out_scores(
    views: list[Vectors],
    tables: list[np.ndarray],
    y: np.ndarray,
    groups: np.ndarray,
    splits: Sequence[Split],
) -> np.ndarray:
    """(repeats, subjects)."""

    def of(rows: np.ndarray) -> dict[str, Any]:
        X = [replace(view, rows=view.rows[rows]) for view in views]
        return {"X": X, "measures": [table[rows] for table in tables]}

    repeats = {split.repeat: np.full(len(y), np.nan) for split in splits}
    for split in splits:
        train = split.train
        model = ensemble.Ensemble().fit(y=y[train], groups=groups[train], **of(train))
        repeats[split.repeat][split.test] = model.decision_function(**of(split.test))
    return np.array([*repeats.values()])


def _view(everyone: Sample, parcellation: str, source: str | None) -> Vectors:
    if source:
        everyone = everyone.with_view("robust", parcellation, *everyone.view(source, parcellation))
    return everyone.embedded(PRECISION, parcellation).with_products()


def transfer(inputs: StudyInputs) -> Iterator[list[str]]:
    """The accuracy, and the share called cases, of the same people's scans in several forms."""
    same, other = inputs.further["same_pipeline"], inputs.further["other_pipeline"]
    shared = np.intersect1d(same.subjects["subject"], other.subjects["subject"])
    usual, y = _scans(same, shared)
    generator = np.random.default_rng(0)
    noisy = [scan + NOISE * generator.normal(size=scan.shape) * scan.any(axis=0) for scan in usual]
    forms = {
        f"As in training ({len(y)} subjects)": _robust(usual),
        "Without global signal regression": _robust(_scans(other, shared)[0]),
        "The first half of each scan": _robust([scan[: len(scan) // 2] for scan in usual]),
        "With white noise added": _robust(noisy),
        "As ready Pearson matrices": np.array([to_vectors(correlation(scan)) for scan in usual]),
    }
    scans, labels = _scans(inputs, inputs.subjects["subject"].to_numpy())
    X, rows = _robust(scans), {name: [name] for name in forms}
    for change in (nullcontext, mean_signal_kept, only_centred):
        with change():
            model = ensemble.Ensemble().fit(X, labels, inputs.subjects["unit"].to_numpy())
            for name, new in forms.items():
                called = model.predict(new)
                rows[name].append(f"{np.mean(called == y):.1%}, {called.mean():.1%}")
    yield from rows.values()


def _scans(inputs: StudyInputs, subjects: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """These subjects' CC200 series and labels, in the cohort's order."""
    chosen = np.flatnonzero(inputs.subjects["subject"].isin(subjects))
    sample = inputs.sample({"cc200": inputs.features["cc200"].stored([SERIES], [])})
    return sample.subset(chosen).view(SERIES)[0], inputs.subjects["label"].to_numpy(int)[chosen]


def _robust(scans: list[np.ndarray]) -> np.ndarray:
    return np.array([to_vectors(robust_correlation(standardize(scan))) for scan in scans])


def main() -> None:
    home = Home.from_environment()
    study = load_study("best", home.root)
    if anatomy := sys.argv[1:]:
        tables = Measures.model_construct(files=str(Path(anatomy[0]).absolute()))
        study = study.model_copy(update={"measures": {"anatomy": tables}})
    columns = ("Variant", "Accuracy", "AUC", "Leave-site-out accuracy", "AUC")
    print_table(columns, ablate(StudyInputs(study, home)))
    columns = ("Scans", "`ensemble`", "Mean signal kept", "Centred")
    print_table(columns, transfer(StudyInputs(load_study(OTHER_PIPELINE, home.root), home)))


if __name__ == "__main__":
    main()

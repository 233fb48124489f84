"""`python -m benchmarks.number_error_rates`: how often a number's verdict errs, in simulation."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from abide_assets.evaluation.held_out import OUTSIDE
from abide_assets.evaluation.significance import ALPHA
from abide_assets.evaluation.targets import target_named
from abide_assets.models.folds import stratified_folds
from benchmarks.simulated_studies import subject_table
from benchmarks.timing import print_table

TARGETS, SCANS_PER_TARGET = 40, 5
FEATURES = (5, 20, 40, 80)
NUMBER = target_named("y")

Shape = Callable[[pd.DataFrame], "pd.Series | float"]
Noise = Callable[[np.random.Generator, int], np.ndarray]


class Design(NamedTuple):
    # What the scans show and the target follows, and how far both scatter about it.
    shared: Shape = lambda people: 0.0
    spread: Shape = lambda people: 1.0
    noise: Noise = lambda rng, size: rng.normal(size=size)
    family: int = 1
    scheme: str = "kfold"


def _site(people: pd.DataFrame) -> pd.Series:
    return people["site"].map(dict(zip("ABCDEF", np.linspace(-2, 2, 6), strict=True)))


def _skewed(rng: np.random.Generator, size: int) -> np.ndarray:
    return rng.lognormal(size=size) / 2.16


DESIGNS = {
    "Noise": Design(),
    "Site": Design(_site),
    "Site, left out in turn": Design(_site, scheme="site"),
    "Motion": Design(lambda people: 15 * people["motion"]),
    "Motion, in a step": Design(lambda people: 3.0 * (people["motion"] > 0.16)),
    "Age, in a curve": Design(lambda people: 1.5 * ((people["age"] - 20) / 8) ** 2),
    "Age times motion": Design(lambda people: (people["age"] - 20) * people["motion"]),
    "Skewed": Design(noise=_skewed),
    "Heavy tails": Design(noise=lambda rng, size: rng.standard_t(3, size) / 1.73),
    "Sites of unequal variance": Design(_site, lambda people: 2 ** _site(people) / 2),
    "Families of three": Design(family=3),
    "Skewed, by site, in an outside cohort": Design(_site, noise=_skewed, scheme=OUTSIDE),
}


def trial(name: str, size: int, seed: int, cohorts: int = SCANS_PER_TARGET) -> pd.DataFrame:
    """A row for each of `cohorts` sets of scans of one set of people: what went wrong, if anything.

    The scans of `blank` and `other` show only the confounds. Those of `a` and `b` show the target.
    """
    design, features = DESIGNS[name], FEATURES[seed % 4]
    rng = np.random.default_rng([size, seed, *name.encode()])
    people = _people(rng, 2 * size if design.scheme == OUTSIDE else size, design)
    shared, spread = (np.broadcast_to(f(people), len(people)) for f in design[:2])
    own = _in_families(design.noise(rng, len(people)), people)
    people["label"] = shared + spread * own
    X = _in_families(rng.normal(size=(len(people), 4, cohorts, features)), people)
    X = np.moveaxis(X, 0, 2) * spread[:, None]
    X[..., 0] += 2 * shared
    # Sized to be found in most cohorts of plain noise, whatever their size.
    X[2:, ..., 1] += spread * own * np.sqrt((11 + np.sqrt(11**2 + 44 * features)) / size)
    kinds = ("blank", "other", "a", "b")
    names = [f"{kind}{number:03}" for kind in kinds for number in range(cohorts)]
    predictions = _held_out(X.reshape(-1, *X.shape[2:]), names, people, design.scheme, seed)
    people = people[people["subject"].isin(predictions["subject"].unique())]

    single = predictions[predictions["model"].str.startswith(("blank", "a"))]
    fits = single.drop_duplicates(["model", "split"]).assign(seconds=0.0)
    measured = NUMBER.metrics(single, fits, people, seed=seed)
    planted, blank = measured[:cohorts], measured[cohorts:]
    first, second = np.reshape(names, (2, 2, -1)).swapaxes(0, 1).reshape(2, -1)
    contrasts = [(("simulated", a), ("simulated", b)) for a, b in zip(first, second, strict=True)]
    differ = NUMBER.comparisons(predictions, people, contrasts, seed=seed)["p_value"] < ALPHA
    found = {
        "above chance": blank["p_value"] < ALPHA,
        "misses": (blank["r_adjusted_low"] > 0) | (blank["r_adjusted_high"] < 0),
        "plain r": blank["p_value_plain"] < ALPHA,
        "blank differ": differ[:cohorts],
        "a differ": differ[cohorts:],
        "power": planted["p_value"] < ALPHA,
    }
    return pd.DataFrame({column: values.to_numpy() for column, values in found.items()})


def _people(rng: np.random.Generator, size: int, design: Design) -> pd.DataFrame:
    unit = np.arange(size) // design.family
    return subject_table(
        np.zeros(size),
        unit=unit,
        site=np.array(list("ABCDEF"))[unit % 6],
        age=rng.uniform(6, 34, size),
        sex=rng.choice(["male", "female"], size),
        motion=rng.lognormal(-2, 0.6, size),
    )


def _in_families(values: np.ndarray, people: pd.DataFrame) -> np.ndarray:
    """Relatives take most of their values from the first of them."""
    _, first, unit = np.unique(people["unit"], return_index=True, return_inverse=True)
    return values if len(first) == len(unit) else 0.9 * values[first[unit]] + 0.44 * values


def _held_out(
    X: np.ndarray, names: list[str], people: pd.DataFrame, scheme: str, seed: int
) -> pd.DataFrame:
    """Ridge with a fixed penalty on (models, subjects, features)."""
    y, sites, units = (people[column].to_numpy() for column in ("label", "site", "unit"))
    fold = {
        "kfold": stratified_folds(NUMBER.strata(y), 10, seed, units, sites),
        "site": pd.factorize(sites)[0],
        OUTSIDE: np.where(np.arange(len(y)) < len(y) / 2, -1, 0),
    }[scheme]
    scores = np.empty(X.shape[:2])
    for held in fold == np.arange(fold.max() + 1)[:, None]:
        centred = X - X[:, ~held].mean(axis=1, keepdims=True)
        train, penalty = centred[:, ~held], (len(y) + X.shape[2]) * np.eye(X.shape[2])
        weights = np.linalg.solve(
            train.swapaxes(1, 2) @ train + penalty, (y[~held] @ train)[..., None]
        )
        scores[:, held] = (centred[:, held] @ weights)[..., 0] + y[~held].mean()
    table = people[["subject", "site", "label"]].assign(split=fold.astype(str))[fold >= 0]
    table = table.iloc[np.tile(range(len(table)), len(X))]
    scores = scores[:, fold >= 0].ravel()
    run = {"parcellation": "simulated", "model": np.repeat(names, np.sum(fold >= 0))}
    return table.assign(**run, scheme=scheme, repeat=0, score=scores, predicted=scores)


def main() -> None:
    rows = []
    for name, size in product(DESIGNS, (60, 200)):
        found = pd.concat(trial(name, size, seed) for seed in range(TARGETS)).mean()
        found["differ"] = found[["blank differ", "a differ"]].max()
        shares = found[["plain r", "above chance", "misses", "differ", "power"]]
        rows.append([name, str(size), *(f"{100 * share:.1f}" for share in shares)])
    headings = ["Plain r is above 0", "Above chance", "Interval misses", "Equal models differ"]
    print_table(["Target", "Subjects", *headings, "Power"], rows)


if __name__ == "__main__":
    main()

"""Tables of measures for the small simulated cohort, and a study of each way to read them."""

import numpy as np
import pandas as pd

MEASURES = """
[measures.anatomy]
files = "anatomy/*.tsv"
"""
_READERS = {
    "ridge": 'base = "ridge_corr"',
    "svm": 'base = "svm_corr"',
    "forest": 'base = "rf_corr"\ntrees = 25',
    "network": 'base = "nn3_corr"\nepochs = 3',
    "own": 'estimator = "sklearn.linear_model:LogisticRegression"',
}
_WAYS = {"alone": 'view = "measures"', "beside": 'measures = ["anatomy"]'}
READERS = [f"{learner}_{way}" for learner in _READERS for way in _WAYS]


def parameters(models):
    """The study file's tables for the measures, and for those of `models` that are in READERS."""
    ways = [name.split("_") for name in models if name in READERS]
    return MEASURES + "".join(
        f"[parameters.{learner}_{way}]\n{_READERS[learner]}\n{_WAYS[way]}\n"
        for learner, way in ways
    )


def anatomy(folder, effect=1.5, seed=0):
    """Thicknesses, of which five are larger in cases by `effect` standard deviations."""
    people = pd.read_csv(folder / "participants.tsv", sep="\t")
    values = np.random.default_rng(seed).normal(size=(len(people), 20))
    values[people["group"] == "ASD", :5] += effect
    subjects = pd.Index(people["participant_id"], name="lh.aparc.thickness")
    columns = [f"lh_region{number}_thickness" for number in range(20)]
    return pd.DataFrame(2.5 + values / 10, subjects, columns).round(3)


def write_anatomy(folder, table):
    (folder / "anatomy").mkdir(exist_ok=True)
    table.to_csv(folder / "anatomy/lh.tsv", sep="\t")

"""`python -m benchmarks.outside_error_rates`: how often a test cohort's figures err, in simulation.

The model is fixed and the subjects are independent, so a score is just a random number.
"""

import numpy as np
import pandas as pd
from scipy import special

from abide_assets.evaluation.held_out import OUTSIDE
from abide_assets.evaluation.metrics import metrics
from abide_assets.evaluation.significance import ALPHA
from benchmarks.simulated_studies import subject_table
from benchmarks.timing import print_table

COHORTS = 250
_EFFECT = 1.0
_TRUTH = {"auc_adjusted": special.ndtr(_EFFECT / 2**0.5), "accuracy": special.ndtr(_EFFECT / 2)}


def trial(size: int, share_of_cases: float, seed: int) -> dict[str, bool]:
    """Of one cohort whose diagnosis follows motion, what went wrong."""
    rng = np.random.default_rng([size, seed])
    moved = rng.normal(size=size)
    risk = moved + rng.logistic(size=size)
    label = (risk > np.quantile(risk, 1 - share_of_cases)) * 1
    known = {"site": rng.choice(list("AB"), size), "age": rng.uniform(6, 34, size)}
    subjects = subject_table(label, motion=np.exp(moved), **known)
    noise = rng.normal(size=(3, size))
    scores = {
        "noise": noise[0],
        "motion": noise[1] + 2 * moved,
        "real": noise[2] + _EFFECT * (label - 0.5),
    }
    predictions = pd.concat(
        subjects[["subject", "label"]].assign(model=name, score=score, predicted=score > 0)
        for name, score in scores.items()
    ).assign(parcellation="simulated", scheme=OUTSIDE, repeat=1, split=OUTSIDE, probability=np.nan)
    fits = predictions.drop_duplicates("model").assign(seconds=0.0)
    found = metrics(predictions, fits, subjects, seed=seed).set_index("model")

    def misses(model: str, measure: str, truth: float) -> bool:
        low, high = found.loc[model, [f"{measure}_low", f"{measure}_high"]]
        return bool(truth < low or truth > high)

    return {
        "AUC's interval misses, noise": misses("noise", "auc_adjusted", 0.5),
        "With an effect": misses("real", "auc_adjusted", _TRUTH["auc_adjusted"]),
        "Accuracy's": misses("real", "accuracy", _TRUTH["accuracy"]),
        "Noise is above chance": found.loc["noise", "p_value"] < ALPHA,
        "Motion is above chance": found.loc["motion", "p_value"] < ALPHA,
        "Motion, unadjusted": found.loc["motion", "p_value_plain"] < ALPHA,
    }


def rates(size: int, share_of_cases: float, cohorts: int = COHORTS) -> pd.Series:
    return pd.DataFrame(trial(size, share_of_cases, seed) for seed in range(cohorts)).mean()


def main() -> None:
    designs = [(20, 0.5), (60, 0.2), (200, 0.5)]
    found = {design: rates(*design) for design in designs}
    rows = [
        [str(size), f"{share:.0%}", *(f"{100 * rate:.1f}" for rate in row)]
        for (size, share), row in found.items()
    ]
    print_table(["Subjects", "Cases", *found[designs[0]].index], rows)


if __name__ == "__main__":
    main()

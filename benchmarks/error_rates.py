"""`python -m benchmarks.error_rates`: how often intervals and verdicts err, in simulation."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from scipy import special, stats

from abide_assets.evaluation.columns import COVARIATE
from abide_assets.evaluation.comparisons import comparisons
from abide_assets.evaluation.confound_effects import confound_effects
from abide_assets.evaluation.confounds import confound_table
from abide_assets.evaluation.metrics import metrics, split_metrics
from abide_assets.evaluation.significance import ALPHA
from abide_assets.evaluation.verdicts import ABOVE_CHANCE, verdicts
from benchmarks import number_error_rates
from benchmarks.simulated_studies import cross_validate, subject_table
from benchmarks.timing import print_table

COHORTS, BATCH = 1000, 50
FEATURES = (5, 20, 40, 80)
AT_CHANCE = ("auc_adjusted", "auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity")

Confounds = dict[str, np.ndarray]
# What the scans show, and the diagnosis follows, as a standardized value of the confounds.
TRAPS: dict[str, Callable[[Confounds], np.ndarray]] = {
    "motion": lambda c: (np.log(c["motion"]) + 2) / 0.6,
    "age, in a curve": lambda c: (((c["age"] - 20) / 8) ** 2 - 1) / 0.9,
    "a scanner": lambda c: np.where(c[f"{COVARIATE}scanner"] == "old", 1.0, -1.0),
    "site": lambda c: np.select([c["site"] == "A", c["site"] == "B"], [1.2, -1.2]),
    "age, in opposite ways by sex": lambda c: (c["age"] - 20) / 8 * ((c["sex"] == "male") * 2 - 1),
}


def trial(size: int, controls_per_case: int, batch: int, cohorts: int = BATCH) -> pd.DataFrame:
    """A row per cohort and number of repeats: what went wrong, and what was found."""
    rng, features = np.random.default_rng([size, controls_per_case, batch]), FEATURES[batch % 4]
    subjects = subject_table((np.arange(size) < round(size / (1 + controls_per_case))) * 1)
    X = dict(
        zip(
            ("noise", "other", "a", "b"), rng.normal(size=(4, cohorts, size, features)), strict=True
        )
    )
    for name in "ab":
        X[name][:, :, 0] += _effect(subjects["label"], features) * subjects["label"].to_numpy()
    every = pd.concat(cross_validate(X[name], subjects, 5, batch, name) for name in X)
    found = [_judge(every[every["repeat"] < count], subjects, batch) for count in (1, 5)]
    return pd.concat(found, keys=(1, 5), names=["repeats"]).reset_index("repeats")


def _effect(label: pd.Series, features: int) -> float:
    """A difference between the groups that is found in about half of the cohorts."""
    pairs = len(label) * label.var(ddof=0)
    return float(np.sqrt((11 + np.sqrt(11**2 + 44 * features)) / (2 * pairs)))


def _judge(predictions: pd.DataFrame, subjects: pd.DataFrame, seed: int) -> pd.DataFrame:
    def of(table: pd.DataFrame, name: str) -> pd.DataFrame:
        return table[table["model"].str.startswith(name)].reset_index(drop=True)

    single = predictions[~predictions["model"].str.startswith(("other", "b"))]
    measured = metrics(single, _fits(single), subjects, seed=seed)
    noise, planted = of(measured, "noise"), of(measured, "a")
    contrasts = [
        (("simulated", f"{first}{cohort:04}"), ("simulated", f"{second}{cohort:04}"))
        for first, second in (("noise", "other"), ("a", "b"))
        for cohort in range(len(noise))
    ]
    compared = comparisons(predictions, subjects, contrasts, seed=seed, swaps=1)
    folds = split_metrics(single, _fits(single))
    row = {name: ~noise.eval(f"{name}_low <= 0.5 <= {name}_high") for name in AT_CHANCE}
    row |= {"above chance": noise["p_value"] < ALPHA, "power": planted["p_value"] < ALPHA}
    row |= {f"{name} differ": of(compared, name)["p_value"] < ALPHA for name in ("noise", "a")}
    row |= {f"t {name}": _corrected_t(of(folds, name)) for name in ("noise", "a")}
    row["freedom"] = len(folds) // len(measured) - 1
    return pd.DataFrame(row).join(planted.filter(regex="^auc_adjusted").add_prefix("planted "))


def _corrected_t(folds: pd.DataFrame) -> np.ndarray:
    """Nadeau and Bengio's statistic, of each model's AUCs against one half."""
    by_model, count = folds.groupby("model")["auc"], folds["split"].nunique()
    variance = by_model.var() * (1 / by_model.size() + 1 / (count - 1))
    return ((by_model.mean() - 0.5) / np.sqrt(variance + 1e-12)).to_numpy()


def _fits(predictions: pd.DataFrame) -> pd.DataFrame:
    return predictions.drop_duplicates(["model", "repeat", "split"]).assign(seconds=0.0)


def rates(size: int, controls_per_case: int) -> list[dict[str, str]]:
    batches = range(COHORTS // BATCH)
    table = pd.concat(trial(size, controls_per_case, b).assign(kind=b % 4) for b in batches)
    rows = []
    for repeats, found in table.groupby("repeats"):
        truth = found.groupby("kind")["planted auc_adjusted"].transform("mean")
        covered = truth.between(
            found["planted auc_adjusted_low"], found["planted auc_adjusted_high"]
        )
        t_noise, t_planted = found["t noise"], found["t a"]
        critical = stats.t.isf(ALPHA / 2, found["freedom"].iloc[0])
        # The bar at which it calls noise above chance as rarely as a two-sided test at 5% should.
        honest = max(critical, t_noise.quantile(1 - ALPHA / 2))
        shares = {
            "AUC's interval misses": found["auc_adjusted"].mean(),
            "Worst other interval": found[list(AT_CHANCE[1:])].mean().max(),
            "AUC's, with an effect": 1 - covered.mean(),
            "Noise is above chance": found["above chance"].mean(),
            "Equal models differ": found[["noise differ", "a differ"]].mean().max(),
            "Power": found["power"].mean(),
            "t-test: errs": (t_noise.abs() > critical).mean(),
            "t-test: power": (t_planted > critical).mean(),
            "t-test: power at an honest bar": (t_planted > honest).mean(),
        }
        design = {"Subjects": size, "Groups": f"{controls_per_case}:1", "Repeats": repeats}
        rows.append({k: str(v) for k, v in design.items()} | _percent(shares))
    return rows


def trapped(trap: str, size: int, seed: int, effect: float = 0) -> str:
    """The verdict on a cohort whose scans show a confound that its diagnosis follows."""
    rng = np.random.default_rng([size, seed, len(trap)])
    confounds = {
        "site": rng.choice(list("ABC"), size),
        "age": rng.uniform(6, 34, size),
        "sex": rng.choice(["male", "female"], size),
        "motion": rng.lognormal(-2, 0.6, size),
        f"{COVARIATE}scanner": rng.choice(["old", "new"], size),
    }
    shown = TRAPS[trap](confounds)
    subjects = subject_table((rng.random(size) < special.expit(1.5 * shown)) * 1, **confounds)
    X = rng.normal(size=(1, size, 20))
    X[0, :, 0] += 3 * shown
    X[0, :, 1] += effect * subjects["label"].to_numpy()
    predictions = cross_validate(X, subjects, 1, seed, "ridge")
    measured = metrics(predictions, _fits(predictions), subjects, seed=seed)
    effects = confound_effects(predictions[:0], subjects)
    return verdicts(measured, confound_table(subjects), effects)["verdict"].iloc[0]


def _percent(shares: dict[str, float]) -> dict[str, str]:
    return {name: f"{100 * share:.1f}" for name, share in shares.items()}


def _print(rows: list[dict[str, str]]) -> None:
    print_table(list(rows[0]), [list(row.values()) for row in rows])


def main() -> None:
    _print([row for design in product((60, 400), (1, 3, 10)) for row in rates(*design)])
    _print(
        [
            {"The scans show": trap}
            | _percent(
                {
                    f"{size} subjects": np.mean(
                        [trapped(trap, size, seed) == ABOVE_CHANCE for seed in range(COHORTS // 5)]
                    )
                    for size in (60, 400)
                }
            )
            for trap in TRAPS
        ]
    )
    number_error_rates.main()


if __name__ == "__main__":
    main()

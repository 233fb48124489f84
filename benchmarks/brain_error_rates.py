"""`python -m benchmarks.brain_error_rates`: false connections and networks, in simulation."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from abide_assets.evaluation.brain_networks import NetworkPairs
from abide_assets.evaluation.brain_tests import Scans, brain_tests
from abide_assets.evaluation.significance import ALPHA
from benchmarks.timing import print_table

COHORTS, SUBJECTS, SHUFFLES = 1000, 100, 199
REGIONS, NETWORKS = 20, 4
PAIRS = NetworkPairs(pd.Series(np.arange(REGIONS) % NETWORKS, dtype="category"))
CONNECTIONS = REGIONS * (REGIONS - 1) // 2
# (connections, pairs): 1 where the connection joins the pair.
MEMBERS = PAIRS.sums(np.eye(CONNECTIONS))
PLANTED_PAIR, PLANTED = 1, np.flatnonzero(MEMBERS[:, 5])[:3]


class Design(NamedTuple):
    # What both the target and the scans follow.
    confound: str = ""
    # The log odds of being a case.
    odds: float = 0
    number: bool = False
    planted: bool = False


DESIGNS = {
    "Noise": Design(),
    "Site": Design("site"),
    "Motion": Design("motion"),
    "Age, in a curve": Design("curve"),
    "Age, in opposite ways by sex": Design("product"),
    "Site, and motion times age": Design("site and motion"),
    "The same, for a continuous target": Design("site and motion", number=True),
    "Families, and people scanned twice": Design("family"),
    "One case in six, with shorter scans": Design("volumes", odds=-2.2),
    "Planted effects, with motion": Design("motion", planted=True),
}


def trial(design: Design, seed: int, size: int = SUBJECTS) -> dict[str, float]:
    """Whether anything was falsely found in one cohort, and how much of what was planted."""
    rng = np.random.default_rng([seed, size])
    subjects, X = _cohort(design, rng, size)
    found = brain_tests(subjects, {"": Scans(X, np.arange(size), PAIRS)}, seed, SHUFFLES)
    connections, pairs = (kind[""].p_adjusted < ALPHA for kind in found)
    real = np.zeros(CONNECTIONS, dtype=bool)
    if design.planted:
        real[PLANTED] = real[MEMBERS[:, PLANTED_PAIR] == 1] = True
    false = connections[~real].any() or pairs[real @ MEMBERS == 0].any()
    return {"false": false, "connections": connections[PLANTED].mean(), "pair": pairs[PLANTED_PAIR]}


def _cohort(design: Design, rng: np.random.Generator, size: int) -> tuple[pd.DataFrame, np.ndarray]:
    site, male = rng.integers(3, size=size), rng.random(size) < 0.5
    age, motion = rng.uniform(-1.7, 1.7, size), rng.normal(size=size)
    volumes = rng.uniform(50, 300, size).round()
    unit, by_family = np.arange(size), design.confound == "family"
    if by_family:
        unit = unit // 2
        site = site[unit]
    shown = {
        "site": 1.2 * (site - 1),
        "motion": motion,
        "site and motion": 1.2 * (site - 2) + np.exp(0.6 * motion) * (2 + age) / 2,
        "curve": (age**2 - 1) / 0.9,
        "product": np.where(male, age, -age),
        "volumes": (175 - volumes) / 72,
        "family": rng.normal(size=size)[unit],
    }.get(design.confound, np.zeros(size))
    chance = special.expit(design.odds + 1.5 * shown)
    label = shown + rng.exponential(size=size) if design.number else 1 * (rng.random(size) < chance)

    # Connections vary together, and more widely in a short scan or at some sites.
    X = rng.normal(size=(size, CONNECTIONS)) + 0.4 * rng.normal(size=(size, 10)) @ MEMBERS.T
    X *= (np.sqrt(175 / volumes) * (1 + site / 4))[:, None]
    if (
        by_family
    ):  # Relatives are alike in their scans and in their diagnoses, for unrelated reasons.
        X += rng.normal(size=X.shape)[unit]
        twice = np.flatnonzero(unit % 2)[::2]
        X[twice + 1], label[twice + 1] = X[twice] + 0.3 * X[twice + 1], label[twice]
    else:
        X += np.outer(shown, rng.normal(size=CONNECTIONS) + 1)
    if design.planted:
        X[:, PLANTED] += 2.5 * label[:, None]
        X += 0.8 * np.outer(label, MEMBERS[:, PLANTED_PAIR])
    subjects = {
        "subject": rng.permutation(size).astype(str),
        "label": label,
        "unit": unit,
        "site": site.astype(str),
        "age": 20 + 8 * age,
        "sex": np.where(male, "male", "female"),
        "motion": np.exp(0.6 * motion - 2),
        "volumes": volumes,
    }
    return pd.DataFrame(subjects), X.astype(np.float32)


def main() -> None:
    rows = []
    for name, design in DESIGNS.items():
        shares = pd.DataFrame([trial(design, seed) for seed in range(COHORTS)]).mean()
        power = [f"{share:.1%}" if design.planted else "" for share in shares.iloc[1:]]
        rows.append([name, f"{shares['false']:.1%}", *power])
    print_table(["Design", "Any false finding", "Planted connections", "Planted pair"], rows)


if __name__ == "__main__":
    main()

"""The cohort and the study behind the golden files. Changing either makes them meaningless."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from abide_assets.assembly.model_file import load_model
from abide_assets.catalog import DIAGRAM_KERNELS, FEATURES, LEARNERS, SERIES
from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.catalog.view import GRAM_VERSION, feature_of
from abide_assets.cohort.scans.scan import Scan
from abide_assets.features.connectivity import standardize
from abide_assets.fitting import plan, run_fits
from abide_assets.models.networks import training
from abide_assets.store.entry import intact_entry
from abide_assets.study.recipe import FIT_VERSION
from abide_assets.study.study import Topology
from abide_assets.views import reading
from abide_assets.views.sample import NewFeatures, Sample, read_parts
from abide_assets_tests.studies import COHORT, fit_all, open_analysis, write_study

FOLDER = Path(__file__).parent
REGIONS, VOLUMES, SUBJECTS = 8, 40, 24
TOPOLOGY = Topology(image_resolution=6, landscape_orders=2, landscape_samples=12)
MODELS = {
    **dict.fromkeys(["svm_corr", "svm_pi", "svm_pl", "svm_pd", "svm_kg", "svm_kw", "svm_kf"], ""),
    **dict.fromkeys(["svm_ae2", "ridge_corr", "ridge_tangent", "confounds"], ""),
    **dict.fromkeys(["ensemble", "ensemble_age_sex"], ""),
    "corrected": 'base = "ridge_corr"\nharmonize = true\nregress_confounds = true',
    "cpm": "p_threshold = 0.2",
    "rf_corr": "trees = 10\ndepths = [3]",
    "nn3_pd_corr": 'epochs = 2\ndevice = "cpu"',
    "sdae": 'epochs = 2\ndevice = "cpu"',
}
# Each is also fitted on a number, under its name with "_number".
REGRESSORS = [
    "ridge_corr",
    "ridge_tangent",
    "confounds",
    "cpm",
    "corrected",
    "ensemble",
    "ensemble_age_sex",
]
# These are fitted in a study that has a table of measures.
MEASURED = {
    "ridge_measured": 'base = "ridge_corr"\nmeasures = ["sizes"]',
    "ensemble_measured": 'base = "ensemble"',
}
AUTOENCODERS = 'widths = [6, 4]\nepochs = [2, 2]\ndevice = "cpu"'


def subject(number):
    """Signals, site, and age, sex and motion. NumPy never changes RandomState's numbers."""
    rng = np.random.RandomState(number)
    signals = rng.normal(size=(VOLUMES, REGIONS))
    # Each region follows its neighbour round a ring, which gives the diagrams a loop.
    signals += np.roll(signals, 1, axis=1)
    signals[:, 0] += (number % 2) * signals[:, 4]
    covariates = [round(rng.uniform(8, 30), 1), number % 3 > 0, round(rng.uniform(0, 0.3), 3)]
    return signals, "AB"[number // 2 % 2], covariates


def sizes(numbers):
    """A table of measures, of which the first is larger in cases."""
    rows = [np.random.RandomState(1000 + n).normal([n % 2 * 2, 50, 9]).round(3) for n in numbers]
    return pd.DataFrame(rows, pd.Index([f"s{n}" for n in numbers], name="id"), list("abc"))


def new_scores(model_file):
    """A stored model's scores and probabilities for six subjects whom it has not seen."""
    signals, sites, covariates = zip(*map(subject, range(100, 106)), strict=True)
    scans = [Scan(None, standardize(values).astype(np.float32), False) for values in signals]
    features, rows = {"ring": NewFeatures(scans, TOPOLOGY)}, {"ring": np.arange(len(scans))}
    entry = intact_entry(model_file)
    model, read = load_model(entry), entry.notes["about"].get("measures", ())
    measures = {name: sizes(range(100, 106)).to_numpy(np.float32) for name, _ in read}
    sample = Sample(features, rows, np.array(sites), np.array(covariates), measures=measures)
    scores = model.decision_function(sample)
    probabilities = model.probability(scores) if model.predicts == TWO_GROUPS else []
    return np.concatenate([scores, probabilities]).tolist()


def fit_study(folder):
    """Returns the plan of each model, with its final fit finished."""
    rows = ["participant_id\tgroup\tsite\tage\tsex\tmean_fd\tlevel"]
    for number in range(SUBJECTS):
        signals, site, (age, male, motion) = subject(number)
        np.save(folder / f"s{number}.npy", signals)
        group, level = ["TC", "ASD"][number % 2], round(number % 2 + 4 * motion + number % 5 / 5, 3)
        rows.append(f"s{number}\t{group}\t{site}\t{age}\t{'FM'[male]}\t{motion}\t{level}")
    (folder / "participants.tsv").write_text("\n".join(rows))
    plans = _fit(folder, "golden", COHORT, MODELS, {"parameters.autoencoders": AUTOENCODERS})
    regressors = _fit(folder, "number", f'{COHORT}target = "level"\n', REGRESSORS, {})
    sizes(range(SUBJECTS)).to_csv(folder / "sizes.csv")
    plans |= _fit(folder, "measured", COHORT, MEASURED, {"measures.sizes": 'files = "sizes.csv"'})
    return plans | {f"{name}_number": one for name, one in regressors.items()}


def _fit(folder, name, cohort, models, tables):
    tables = {f"parameters.{model}": (MODELS | MEASURED)[model] for model in models} | tables
    tables["topology"] = "\n".join(f"{name} = {value!r}" for name, value in TOPOLOGY)
    study = write_study(
        folder,
        models,
        name=name,
        cohort=cohort,
        parcellations='[parcellations.ring]\nfiles = "{subject}.npy"\nlayout = "time_by_regions"\n',
        validation="",
        more="".join(f"[{name}]\n{text}\n" for name, text in tables.items()),
    )
    analysis = open_analysis(study, folder / "home")
    # In float32 on every processor, and so in this process, which a patch can reach.
    with (
        patch.object(training, "has_bfloat16", lambda device: False),
        patch.object(run_fits, "spread", lambda run, tasks, *_: list(map(run, tasks))),
    ):
        fit_all(analysis, ["final"])
    return {model.name: plan.Plan(analysis.inputs, model) for model in analysis.study.classifiers}


def summaries(plans):
    """For each feature and model: the version numbers that decide it, and a few of its values."""
    store = plans["svm_corr"].inputs.features["ring"]
    found = {kind: (_versions(kind), _digest(store.feature(kind))) for kind in (SERIES, *FEATURES)}
    for view in ("corr", "ks", "kg", "kw", "kf"):
        found[f"pairwise_{view}"] = _kernel_versions(view), _digest(store.pairwise(view))
    for name, one in plans.items():
        model = one.model
        learners = [model.learner.name, *["autoencoders"] * model.pretrained]
        versions = [f"{learner} {LEARNERS[learner].version}" for learner in learners]
        versions += [f"plan {FIT_VERSION}", *map(_kernel_versions, model.stored_views)]
        found[name] = ", ".join(versions), new_scores(one.partition("final").model_file)
    return found


def _versions(kind):
    if kind == SERIES:
        return f"reading {reading.VERSION}"
    return f"{kind} {FEATURES[kind].version}, {_versions(FEATURES[kind].source)}"


def _kernel_versions(view):
    version = DIAGRAM_KERNELS[view].version if view in DIAGRAM_KERNELS else GRAM_VERSION
    return f"pairwise {version}, {_versions(feature_of(view))}"


def _digest(path):
    """Weighted means, which change with the values' order too."""
    parts = [np.concatenate(part, axis=None).astype(float) for part in map(_rows, read_parts(path))]
    return [
        float(np.mean(values * weights))
        for values in parts
        for weights in (np.linspace(0, 1, len(values)), np.sign(values))
    ]


def _rows(part):
    return [np.ravel(row) for row in part]

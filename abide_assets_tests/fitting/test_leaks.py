"""On frozen splits, a held-out subject's score depends on no held-out label and no other scan."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from abide_assets.assembly.model_file import load_model
from abide_assets.cohort.scans.read import read_scan
from abide_assets.fitting.plan import Plan
from abide_assets.preparation import splitting
from abide_assets.store.entry import intact_entry
from abide_assets.views import feature_store
from abide_assets.views.sample import NewFeatures, Sample
from abide_assets_tests.fitting.every_model import (
    EVERY_MODEL,
    OF_A_NUMBER,
    frozen_cohort,
    frozen_study,
    write_table,
)
from abide_assets_tests.studies import fit_all, open_analysis

pytestmark = pytest.mark.slow
WATCHED = 4


def run(folder, models, *, labels=False, scans=False, partition="fold-01", **study):
    """Fits one split from the time series, in a store of its own, after changing held-out data."""
    table = frozen_cohort(folder)
    held = table["fold"] == 1 if partition == "fold-01" else table["site"] == "North"
    watched = table["participant_id"][held][:WATCHED]
    others = held & ~table["participant_id"].isin(watched)
    if labels:
        flipped = held & (held.cumsum() % 3 > 0)
        table.loc[flipped, "group"] = table["group"][flipped].map({"ASD": "TC", "TC": "ASD"})
        table.loc[flipped, "level"] = "41"
    if scans:
        table.loc[others, ["age", "mean_fd"]] = "60", "0.9"
        generator = np.random.default_rng(0)
        for subject in table["participant_id"][others]:
            for path in folder.glob(f"*/{subject}_timeseries.tsv"):
                columns = pd.read_csv(path, sep="\t").columns
                noise = generator.normal(size=(40, len(columns))) + generator.normal(size=(40, 1))
                pd.DataFrame(noise, columns=columns).to_csv(path, sep="\t", index=False)
    write_table(folder, table)
    analysis = open_analysis(frozen_study(folder, models, **study), folder / "home")
    fit_all(analysis, [partition])
    scores = analysis.fit_records.predictions.set_index(["model", "scheme", "subject"])["score"]
    scores = scores.sort_index()
    return analysis, scores[scores.index.get_level_values("subject").isin(watched)]


def unchanged(before, after):
    assert len(before) == len(after) >= WATCHED
    return np.allclose(before, after[before.index], rtol=1e-5, atol=1e-6)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Of every model of a number, or of two groups: as it is, or with held-out data changed."""

    @cache
    def once(number, changed):
        folder, models = tmp_path_factory.mktemp("run"), OF_A_NUMBER if number else EVERY_MODEL
        return run(folder, models, labels=changed, scans=changed, number=number)

    return once


every_model = pytest.mark.parametrize(
    ("model", "number"),
    [pytest.param(model, False, id=model) for model in EVERY_MODEL]
    + [pytest.param(model, True, id=f"{model}-number") for model in OF_A_NUMBER],
)


@every_model
def test_held_out_labels_and_other_scans_change_no_score(model, number, runs):
    before, after = (runs(number, changed)[1][model] for changed in (False, True))
    assert before.nunique() > 1, "a model that gives one score to all would pass whatever it saw"
    assert unchanged(before, after)


@every_model
def test_the_stored_model_scores_one_new_scan_as_the_study_did(model, number, runs):
    analysis, _ = runs(number, False)
    inputs, study = analysis.inputs, analysis.study
    plan = Plan(inputs, next(each for each in study.classifiers if each.name == model))
    fit = plan.partition("fold-01")
    known = plan.everyone().subset(fit.split.test[:1])
    subject = inputs.subjects["subject"][fit.split.test[0]]
    scans = {
        name: read_scan(inputs.located[name].files[subject], study.parcellations[name])
        for name in known.features
    }
    alone = Sample(
        {name: NewFeatures([scan], study.topology) for name, scan in scans.items()},
        dict.fromkeys(scans, np.array([0])),
        known.sites,
        known.covariates,
    )
    score = load_model(intact_entry(fit.model_file)).decision_function(alone)
    assert score == pytest.approx(fit.record().arrays["score"][:1], rel=1e-4, abs=1e-5)


def test_a_model_that_adapts_to_a_site_sees_its_scans_but_not_its_labels(tmp_path):
    options = {"partition": "site-North", "validation": "[validation]\nadapt_to_site = true\n"}
    models = ["ridge_corr_h", "ensemble"]
    _, before = run(tmp_path / "before", models, **options)
    _, relabelled = run(tmp_path / "labels", models, labels=True, **options)
    _, rescanned = run(tmp_path / "scans", models, scans=True, **options)
    assert unchanged(before, relabelled)
    for model in models:
        assert unchanged(before[model, "site"], rescanned[model, "site"])
        assert not unchanged(before[model, "site_adapted"], rescanned[model, "site_adapted"])


@pytest.mark.parametrize("number", [False, True])
def test_training_on_one_held_out_subject_is_caught(tmp_path, monkeypatch, number):
    hold_out = splitting.hold_out

    def leaky(*arguments):
        split = hold_out(*arguments)
        return replace(split, train=np.append(split.train, split.test[WATCHED : WATCHED + 1]))

    monkeypatch.setattr(splitting, "hold_out", leaky)
    _, before = run(tmp_path / "before", ["ridge_corr"], number=number)
    _, after = run(tmp_path / "after", ["ridge_corr"], labels=True, number=number)
    assert not unchanged(before, after)


def test_scaling_by_the_whole_cohort_is_caught(tmp_path, monkeypatch):
    honest = feature_store.FeatureStore._per_subject

    def leaky(store, kind):
        arrays, notes = honest(store, kind)
        return {name: values / values.std(axis=0) / 10 for name, values in arrays.items()}, notes

    monkeypatch.setattr(feature_store.FeatureStore, "_per_subject", leaky)
    _, before = run(tmp_path / "before", ["ridge_corr"])
    _, after = run(tmp_path / "after", ["ridge_corr"], scans=True)
    assert not unchanged(before, after)

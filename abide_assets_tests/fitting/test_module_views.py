"""A study of modules on matrices and series, from its files to a new scan's score."""

import shutil

import numpy as np
import pandas as pd
import pytest

from abide_assets import load_data, predict
from abide_assets.errors import AbideError, InputError, StudyError
from abide_assets.features.connectivity import to_vectors
from abide_assets_tests.final_models import invoke
from abide_assets_tests.fitting.every_model import frozen_cohort, write_table
from abide_assets_tests.models.networks import own_modules
from abide_assets_tests.pipeline.runs import definitions_of
from abide_assets_tests.studies import COHORT, fit_all, open_analysis, write_study

pytestmark = pytest.mark.slow
MODELS = ["squares", "windows"]
SETTINGS = """
[parameters.squares]
module = "own_modules:Rows"
view = "matrix"
harmonize = true
epochs = 3

[parameters.windows]
module = "own_modules:Rows"
view = "series"
epochs = 3
patience = 2
"""


def write(folder, more=SETTINGS):
    shutil.copy(own_modules.__file__, folder)
    return write_study(folder, MODELS, cohort=f'{COHORT}fold = "fold"\n', validation="", more=more)


def scan(folder, subject):
    return folder / "coarse" / f"{subject}_timeseries.tsv"


def rewrite(path, change):
    change(pd.read_csv(path, sep="\t")).to_csv(path, sep="\t", index=False)


def scores(analysis):
    return analysis.fit_records.predictions.set_index(["model", "scheme", "subject"])["score"]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    frozen_cohort(folder)
    analysis = open_analysis(write(folder), folder / "home")
    fit_all(analysis)
    return folder, analysis


def test_held_out_labels_scans_and_lengths_change_no_other_score(fitted, tmp_path):
    table = frozen_cohort(tmp_path)
    held = table["participant_id"][table["fold"] == 1]
    table.loc[held.index[::2], "group"] = "ASD"
    write_table(tmp_path, table)
    for subject in held[4:]:
        rewrite(scan(tmp_path, subject), lambda series: series[:30].cumsum())
    analysis = open_analysis(write(tmp_path), tmp_path / "home")
    fit_all(analysis, ["fold-01"])
    after = scores(analysis).loc[:, :, list(held[:4])]
    assert after.nunique() == 8
    assert np.allclose(after, scores(fitted[1])[after.index], atol=1e-6)


def test_a_fit_records_its_window_and_its_best_epoch(fitted):
    _, analysis = fitted
    volumes = analysis.inputs.subjects["volumes:coarse"].to_numpy()
    windows = set()
    for fit, record in analysis.fit_records.finished:
        if fit.model.name == "windows":
            chosen, losses = record.notes["chosen"], record.notes["curves"]["validation_loss"]
            assert chosen["window"] == volumes[fit.split.train].min()
            assert losses[chosen["best_epoch"] - 1] == min(losses)
            windows.add(chosen["window"])
    assert len(windows) == 2, "the site with the shortest scans is held out once"


def test_a_new_scan_scores_the_same_alone_longer_and_from_an_exported_folder(fitted, tmp_path):
    folder, analysis = fitted
    study, home = folder / "small.toml", folder / "home"
    files = [scan(folder, subject) for subject in analysis.inputs.subjects["subject"][:3]]
    together = predict(study, "windows", files, home=home).scores["score"]
    longer = shutil.copy(files[0], tmp_path / "longer.tsv")
    rewrite(longer, lambda series: pd.concat([series, 3 * series[::-1]]))
    invoke("export", study, "--model", "windows", "--out", tmp_path / "sent", home=home)
    words = ["predict", tmp_path / "sent", "--out", tmp_path / "scores.csv", longer]
    assert invoke(*words, "--trust-code", home=tmp_path / "empty").exit_code == 0
    assert pd.read_csv(tmp_path / "scores.csv")["score"][0] == pytest.approx(together[0], abs=1e-4)

    ready = tmp_path / "ready.tsv"
    pd.read_csv(files[0], sep="\t").corr().to_csv(ready, sep="\t", index=False)
    with pytest.raises(InputError, match=r"ready\.tsv.* has no time series"):
        predict(study, "windows", [ready], home=home)
    rewrite(longer, lambda series: series[:20])
    with pytest.raises(InputError, match=r"longer\.tsv.* 20 volumes.* `window = 20`"):
        predict(study, "windows", [longer], home=home)


def test_the_views_load_as_arrays(fitted):
    folder, analysis = fitted
    study, home = folder / "small.toml", folder / "home"
    vectors, matrices, series = (
        load_data(study, view=view, home=home).X for view in ("corr", "matrix", "series")
    )
    assert np.array_equal(to_vectors(matrices), vectors)
    shortest = int(analysis.inputs.subjects["volumes:coarse"].min())
    raw = pd.read_csv(scan(folder, analysis.inputs.subjects["subject"][0]), sep="\t")[:shortest]
    assert series.shape == (48, shortest, 12)
    assert np.allclose(series[0], (raw - raw.mean()) / raw.std(ddof=0), atol=1e-4)


def test_the_models_depend_on_the_assets_that_they_read(fitted):
    specs = definitions_of(fitted[0] / "small.toml", fitted[0] / "home").resolve_all_asset_specs()
    sources = {spec.key.path[-1]: {dep.asset_key.path[-1] for dep in spec.deps} for spec in specs}
    assert "time_series" in sources["windows"] and "connectivity" in sources["squares"]


@pytest.mark.parametrize(
    ("change", "more", "message"),
    [
        (lambda series: series.corr(), "", "came as ready matrices"),
        (lambda series: series[:20], "", "'sub-001'.* `window = 20`"),
        (lambda series: series[:40], "window = 41", "`min_volumes = 41`"),
    ],
)
def test_unusable_series_are_refused_before_any_fit(tmp_path, change, more, message):
    frozen_cohort(tmp_path)
    rewrite(scan(tmp_path, "sub-001"), change)
    with pytest.raises(StudyError, match=message):
        _ = open_analysis(write(tmp_path, SETTINGS + more), tmp_path / "home").inputs.splits


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("module =", "estimator =", "only for a module"),
        ("patience = 2", "harmonize = true", "on connectivity"),
        ("harmonize = true", "window = 20", "window is only for"),
        ("patience = 2", 'optimizer = "lion"', "'adamw'"),
    ],
)
def test_settings_that_do_not_fit_a_view_are_refused(fitted, tmp_path, old, new, message):
    with pytest.raises(AbideError, match=message):
        _ = open_analysis(write(tmp_path, SETTINGS.replace(old, new)), tmp_path).inputs.phenotypes

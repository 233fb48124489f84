"""Figures show the numbers that they are given."""

import subprocess
import sys
from dataclasses import replace
from itertools import product
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from abide_assets.cli import main
from abide_assets.evaluation.roc_band import FALSE_POSITIVE_RATES, roc_band
from abide_assets.features.diagrams import persistence_diagrams
from abide_assets.features.images import persistence_images
from abide_assets.reporting.facts import Facts
from abide_assets.reporting.figures import errors, groups, learning, matrices, models, topology
from abide_assets.reporting.figures.cohort_data import principal_components
from abide_assets.reporting.figures.contents import FIGURES
from abide_assets.reporting.figures.style import GREEN, GREY, VERMILION, render, short
from abide_assets.study.study import Topology
from abide_assets_tests.reporting.pages import texts_in
from abide_assets_tests.studies import small_cohort, write_study

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

FACTS = Facts(True, "diagnosis", "auc_adjusted", "auc_pooled", "AUC", 0.5, adjusted_for=("age",))


def correlations(seed):
    return np.corrcoef(np.random.default_rng(seed).normal(size=(14, 30)))


def test_the_roc_curve_encloses_the_mean_auc_of_the_repeats():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"repeat": np.repeat([1, 2], 300), "label": rng.integers(2, size=600)})
    table["score"] = (table["label"] * table["repeat"] + rng.normal(size=600)).round()
    areas = [roc_auc_score(rows["label"], rows["score"]) for _, rows in table.groupby("repeat")]
    curve, _, _ = roc_band(table.assign(unit=table.index % 300), "kfold")
    assert curve.mean() == pytest.approx(np.mean(areas), abs=0.003)


def test_the_roc_band_holds_the_true_curve_as_often_as_it_says():
    rng, label, held = np.random.default_rng(0), np.arange(120) % 2, []
    true = norm.sf(norm.isf(FALSE_POSITIVE_RATES[20:121]) - 1)
    for _ in range(120):
        table = pd.DataFrame({"label": label, "score": label + rng.normal(size=120), "repeat": 1})
        _, low, high = roc_band(table.assign(unit=table.index), "outside")[:, 20:121]
        held.append((low <= true) & (true <= high))
    assert 0.91 < np.mean(held) < 0.98


def test_a_model_keeps_its_colour_whichever_others_a_figure_has():
    facts = replace(FACTS, models=("a", "b", "c"))
    table = pd.DataFrame({"title": ["c", "b"], "scheme": "kfold", "site": "x", "n": 9})
    table = table.assign(below_rest=False, training_subjects=9, probability=0.5, observed=0.5)
    for name in ("auc_pooled", "auc_adjusted", "balanced_accuracy"):
        table[[name, f"{name}_low", f"{name}_high"]] = 0.6
    colours = set()
    for draw, rows in product((groups.sites, learning.learning_curve, errors.calibration), (1, -1)):
        (legend,) = draw(table[::rows], facts).legends
        colours |= {(key.get_label(), key.get_color()) for key in legend.legend_handles}
    assert colours - {("Chance", GREY)} == {("b", VERMILION), ("c", GREEN)}


def test_confusion_has_diagnoses_in_rows_and_counts_a_subject_once():
    once = pd.DataFrame({"label": [1, 1, 1, 1, 0, 0], "predicted": [1, 1, 1, 0, 0, 0]})
    table = pd.concat([once.assign(repeat=repeat, title="m") for repeat in (1, 2)])
    (ax,) = matrices.confusion(table).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Case", "Control"]
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0.5, 0.5): "75%\n(3)",
        (1.5, 0.5): "25%\n(1)",
        (0.5, 1.5): "0%\n(0)",
        (1.5, 1.5): "100%\n(2)",
    }


def test_a_ranking_of_74_models_puts_each_on_its_own_legible_row():
    names = [f"model_{number}" for number in range(37)]
    table = pd.DataFrame({"name": names * 2, "parcellation": np.repeat(["a", "b"], 37)})
    auc = np.linspace(0.75, 0.5, 74)
    table = table.assign(
        title=table["name"] + table["parcellation"],
        scheme="kfold",
        n=100,
        above_chance=True,
        imaging=True,
        is_baseline=False,
        auc_pooled=auc,
        auc_adjusted=auc,
        auc_adjusted_low=auc - 0.03,
        auc_adjusted_high=auc + 0.03,
    )
    figure = models.ranking(table, FACTS)
    render(figure, [])
    (ax,) = figure.axes
    labels = ax.get_yticklabels()
    points = [
        point for line in ax.lines if line.get_linestyle() == "None" for point in line.get_xydata()
    ]
    shown = {x: labels[round(y)].get_text() for x, y in points}
    assert shown == dict(zip(auc, table["name"], strict=True))
    boxes = [label.get_window_extent() for label in labels]
    assert all(box.count_overlaps(boxes) == 1 and box.x0 > 0 for box in boxes)


def test_replication_sets_each_published_accuracy_on_the_row_of_ours():
    table = pd.DataFrame(
        {
            "name": ["a", "b", "b"],
            "scheme": ["kfold", "kfold", "site"],
            "detail": ["", "", "NYU"],
            "published": [0.65, 0.7, 0.66],
            "ours": [0.6, 0.69, 0.7],
        }
    )
    table = table.assign(parcellation="cc200", model=table["name"], ours_low=0.5, ours_high=0.8)
    (ax,) = models.replication(table.assign(title=table["name"]), FACTS).axes
    rows = [label.get_text() for label in ax.get_yticklabels()]
    assert rows == ["a, cross-validation", "b, cross-validation", "b, NYU left out"]
    assert [point for line in ax.lines[:-1] for point in line.get_xydata().tolist()] == [
        [0.6, 0],
        [0.69, 1],
        [0.7, 2],
    ]
    assert ax.lines[-1].get_xydata().tolist() == [[0.65, 0], [0.7, 1], [0.66, 2]]


def test_group_images_are_the_means_of_the_subjects_images():
    dimensions = list(zip(*(persistence_diagrams(correlations(s)) for s in range(5)), strict=True))
    labels = np.array([1, 0, 1, 0, 0])
    figure = topology.group_topology(dimensions, labels, Topology(image_resolution=40))
    shown = {ax.get_title("left"): ax.images[0].get_array() for ax in figure.axes if ax.images}
    images = persistence_images(dimensions[1], 40).reshape(5, 40, 40)
    for label, title in ((1, "H₁ image, cases"), (0, "H₁ image, controls")):
        np.testing.assert_allclose(shown[title].T, images[labels == label].mean(axis=0), atol=1e-7)


def test_principal_components_keep_the_distances_between_subjects():
    features = np.random.default_rng(0).normal(size=(20, 300))
    components = principal_components(features)
    np.testing.assert_allclose(pdist(components), pdist(features))
    assert (np.diff(components.std(axis=0)) <= 0).all()


def test_long_names_keep_both_ends_and_lose_control_characters():
    assert short("a\x0bb") == "a b"
    assert short("The Hospital for Sick Children, scanner 2") == "The Hospital f…en, scanner 2"


@pytest.fixture
def figure_command(tmp_path):
    small_cohort(tmp_path, subjects=12)
    study, home = write_study(tmp_path), {"ABIDE_HOME": str(tmp_path / "home")}
    return lambda *words: CliRunner().invoke(main, ["figure", str(study), *words], env=home)


@pytest.mark.slow
def test_the_command_draws_any_subject(figure_command, tmp_path):
    finished = figure_command("7", "--out", str(tmp_path / "one.svg"))
    assert finished.exit_code == 0, finished.output
    texts = set(texts_in((tmp_path / "one.svg").read_bytes()))
    assert {"Subject sub-007, coarse", "Simulated data", "Persistence diagram", "H₁ image"} <= texts


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nobody", "--out", "a.png"], "no scan of 'nobody' in coarse. Its subjects are 'sub-001'"),
        (
            ["7", "--parcellation", "fine", "--out", "a.png"],
            "no parcellation 'fine'. It has coarse",
        ),
        (["7", "--out", "a.docx"], "must end in .svg, .png or .pdf"),
    ],
)
def test_the_command_says_what_is_wrong(figure_command, words, message):
    finished = figure_command(*words)
    assert finished.exit_code != 0 and message in finished.output


@pytest.mark.slow
def test_a_worker_draws_without_importing_the_statistics():
    """They would take it longer than the drawing."""
    paths = {f"abide_assets.reporting.figures.{kind.draw}" for kind in FIGURES.values()}
    assert all(callable(resolve_name(path)) for path in paths)
    modules = ", ".join(path.partition(":")[0] for path in paths if "topology" not in path)
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert {"matplotlib", "numba", "sklearn", "pandera"} & set(loaded.split()) == {"matplotlib"}

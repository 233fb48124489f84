"""The tables of the finished demo, whose cohort has a planted difference."""

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from abide_assets.cohort.simulate import simulate_cohort
from abide_assets.features.connectivity import connection_regions
from abide_assets.results.contents import tables_of
from abide_assets.store.home import Home
from abide_assets.study.load import load_study
from abide_assets_tests.studies import result

pytestmark = pytest.mark.slow


def test_every_table_has_rows_a_csv_copy_and_says_simulated(demo_home):
    for name in tables_of(load_study("demo", demo_home)):
        table = result(demo_home, "demo", name)
        assert (len(table) or name in ("exclusions", "same_person")) and table["simulated"].all(), (
            name
        )
        copy = pd.read_csv(Home(demo_home).results("demo") / f"{name}.csv")
        assert copy.shape == table.shape


def test_metrics_are_those_of_the_predictions(demo_home):
    metrics = result(demo_home, "demo", "metrics").set_index(["model", "scheme"])
    for key, rows in result(demo_home, "demo", "predictions").groupby(["model", "scheme"]):
        assert metrics.loc[key, "accuracy"] == pytest.approx(rows.eval("label == predicted").mean())
        assert metrics.loc[key, "auc_pooled"] == pytest.approx(
            roc_auc_score(rows.label, rows.score)
        )


def test_every_imaging_model_finds_the_planted_difference(demo_home):
    metrics = result(demo_home, "demo", "metrics").query("scheme == 'kfold'").set_index("model")
    assert (metrics["auc"].drop("confounds") > 0.75).all()
    assert metrics["brier"].notna().all()
    verdicts = result(demo_home, "demo", "verdicts").query("scheme == 'kfold'").set_index("model")
    assert set(verdicts["verdict"].drop("confounds")) == {"above chance"}


def test_linear_models_and_the_network_point_at_the_planted_connections(demo_home, tmp_path):
    planted = simulate_cohort(tmp_path)
    pairs = {frozenset((one.first, one.second)) for one in planted}
    first, second = connection_regions(32)
    connections = result(demo_home, "demo", "connections")
    assert set(connections["model"]) == {
        "svm_corr",
        "ridge_corr",
        "ridge_tangent",
        "sdae",
        "ensemble",
    }
    for model, rows in connections.groupby("model"):
        top = rows.nlargest(len(pairs) // 2, "importance")["connection"]
        found = sum(frozenset((first[index], second[index])) in pairs for index in top)
        assert found >= 0.75 * len(top), model


def test_shuffled_labels_give_chance_and_the_true_ones_the_study_result(demo_home):
    metrics = result(demo_home, "demo", "metrics").query("scheme == 'kfold'").set_index("model")
    for row in result(demo_home, "demo", "label_permutation").itertuples():
        assert row.auc == pytest.approx(metrics.loc[row.model, "auc_pooled"], abs=2e-3)
        assert row.auc_null_mean == pytest.approx(0.5, abs=0.06)
        assert row.auc_p_value == 1 / (row.shuffles + 1)


def test_the_learning_curve_rises_to_the_study_result(demo_home):
    metrics = result(demo_home, "demo", "metrics").query("scheme == 'kfold'").set_index("model")
    for model, rows in result(demo_home, "demo", "learning_curve").groupby("model"):
        assert list(rows["training_subjects"]) == [24, 48, 96]
        assert rows["auc"].iloc[0] < rows["auc"].iloc[-1] == metrics.loc[model, "auc"]

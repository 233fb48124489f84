import numpy as np
import pandas as pd
import pytest
from scipy import stats

from abide_assets.evaluation.columns import typed_table
from abide_assets.evaluation.comparisons import COMPARISONS, comparisons
from abide_assets.evaluation.error_balance import error_balance
from abide_assets.evaluation.metrics import metrics
from abide_assets.evaluation.replication import replication
from abide_assets.evaluation.sites import site_metrics
from abide_assets.evaluation.topology_verdict import topology_answer, topology_verdict
from abide_assets_tests.evaluation.simulated import (
    make_fits,
    make_predictions,
    make_subjects,
    scores_for,
)

SUBJECTS = make_subjects(400, sites=2).replace({"site": {"S0": "NYU", "S1": "UM"}})


def right_on(count, model, **keys):
    scores = scores_for(SUBJECTS, np.arange(400) < count)
    return make_predictions(SUBJECTS, model, scores=scores, **keys)


def replicate(paper, *tables, contrasts=(), severity=()):
    predictions = pd.concat(tables)
    table = replication(
        paper,
        metrics(predictions, make_fits(predictions), SUBJECTS, prevalence=0.0224, seed=0),
        site_metrics(predictions, SUBJECTS, seed=0),
        comparisons(predictions, SUBJECTS, contrasts, seed=0),
        error_balance(predictions),
        pd.DataFrame(severity),
    )
    return table.set_index(["parcellation", "model", "scheme", "measure", "detail"]).sort_index()


def test_published_tables_are_whole_and_add_up():
    heinsfeld, rathore = (replicate(paper, right_on(0, "x")) for paper in ("heinsfeld", "rathore"))
    sites = heinsfeld.published["cc200", "sdae", "site"]
    assert (len(sites["n"]), sites["n"].sum()) == (17, 1035)
    for rate in ("accuracy", "sensitivity", "specificity"):
        assert sites[rate].drop("").mean() == pytest.approx(sites[rate][""], abs=0.006)
    counts = rathore.source.value_counts().to_dict()
    assert counts == {"Figure 4": 62, "Figure 5 left": 24, "Figure 5 right": 16}
    assert rathore.agrees.isna().all()
    assert rathore.note.str.startswith("Not in this study.").all()


def test_a_figure_agrees_when_our_interval_holds_it():
    network = {"parcellation": "cc200", "model": "sdae", "level": "mean", "n": 351}
    table = replicate(
        "heinsfeld",
        right_on(280, "sdae"),
        right_on(320, "svm_corr"),
        right_on(260, "sdae", scheme="site"),
        right_on(400, "sdae", scheme="site_adapted"),
        severity=[
            network | {"sign": "correlated", "correlation": 0.3, "p_adjusted": 0.001},
            network | {"sign": "anticorrelated", "correlation": 0.0, "p_adjusted": 0.9},
        ],
    ).loc["cc200"]
    assert table.agrees["sdae", "kfold", "accuracy", ""]
    assert not table.agrees["svm_corr", "kfold", "accuracy", ""]
    assert table.difference["svm_corr", "kfold", "accuracy", ""] == pytest.approx(0.15)
    assert table.agrees["sdae", "kfold", "seconds", ""] is pd.NA
    assert table.ours["sdae", "site", "accuracy", "NYU"] == pytest.approx(0.65)
    assert not table.agrees["sdae", "site", "n", "NYU"]
    assert table.agrees["sdae", "kfold", "wilcoxon_p", ""]
    assert not table.agrees["svm_corr", "kfold", "wilcoxon_p", ""]
    severity = table.agrees["sdae", "kfold", "correlates_with_severity"]
    assert severity.to_dict() == {"anticorrelated": True, "correlated": False}


@pytest.mark.parametrize("step", [1, -1])
def test_p_values_are_one_sided_whichever_way_the_contrast_was_declared(step):
    contrast = (("cc200", "nn3_corr"), ("cc200", "svm_corr"))[::step]
    table = replicate(
        "rathore", right_on(275, "nn3_corr"), right_on(270, "svm_corr"), contrasts=[contrast]
    )
    row = table.loc[[("cc200", "nn3_corr", "kfold", "p_value", "svm_corr")]].iloc[0]
    assert row.ours == pytest.approx(stats.binomtest(5, 5, alternative="greater").pvalue, abs=0.002)
    assert row.agrees
    assert row.note.startswith("The paper has 1,035 subjects.")


def contrast(model, baseline, difference, p_adjusted, **changes):
    return {
        **{"scheme": "kfold", "parcellation": "cc200", "baseline_parcellation": "cc200", "n": 99},
        **{"model": model, "baseline": baseline, "p_value": 0.001, "p_adjusted": p_adjusted},
        **{
            "auc_adjusted_difference": difference,
            "auc_adjusted_difference_high": difference + 0.02,
            **changes,
        },
    }


def test_verdicts_pair_each_hybrid_with_its_own_learner():
    rows = [
        contrast("nn3_pd_corr", "nn3_corr", 0.05, 0.01),
        contrast("svm_kg_corr", "svm_corr", -0.04, 0.01),
        contrast("svm_pi_corr", "svm_corr", 0.01, 0.3),
        contrast("svm_pi_corr", "svm_corr", 0.09, 0.01, scheme="site_adapted"),
        contrast("nn3_pd_corr", "svm_corr", 0.1, 0.01),
        contrast("svm_pd", "svm_corr", -0.1, 0.01),
        contrast("svm_pl_corr", "svm_corr", 0.1, 0.01, parcellation="cc400"),
    ]
    verdicts = topology_verdict(typed_table(rows, COMPARISONS))
    assert verdicts.verdict.tolist() == ["better", "worse", "no clear difference", "better"]
    assert topology_answer(verdicts) == (
        "Topology helped some models: added to correlation, it was significantly better in 1 of 3 "
        "comparisons and worse in 1, after Holm's correction. "
        "It changed the adjusted AUC by -0.040 to +0.050."
    )
    assert topology_answer(verdicts[1:]).startswith("There is no evidence that topology helps")
    assert topology_answer(verdicts[1:]).endswith("beyond a gain of 0.030.")
    assert "no hybrid" in topology_answer(topology_verdict(typed_table([], COMPARISONS)))

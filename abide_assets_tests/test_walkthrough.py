"""docs/walkthrough.md, followed as it is printed."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from docs.follow_walkthrough import RESULTS, STUDY, follow, pictures

pytestmark = [pytest.mark.slow, pytest.mark.exhaustive]
DECIMAL = r"0\.\d+"


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkthrough")
    excerpts, verdicts = [], []
    with pytest.MonkeyPatch.context() as patch:
        # Each worker spends seconds on its imports, and results do not depend on their number.
        patch.setenv("ABIDE_WORKERS", "1")
        for excerpt in follow(folder):
            excerpts.append(excerpt)
            if (folder / RESULTS / "verdicts.parquet").exists():
                verdicts.append(table(folder, "verdicts"))
    return SimpleNamespace(folder=folder, excerpts=excerpts, verdicts=verdicts)


def table(folder, name):
    return pd.read_parquet(folder / RESULTS / f"{name}.parquet")


def test_the_page_quotes_what_is_printed_and_drafted(walked):
    assert len(walked.excerpts) == 4
    for excerpt, original in walked.excerpts:
        for line in excerpt.splitlines():
            parts = [re.escape(part) for part in re.split(DECIMAL, line)]
            found = re.search(f"({DECIMAL})".join(parts), " ".join(original.split()))
            assert found, f"{line}\nis not in\n{original}"
            # The last digit may differ with the processor.
            quoted = [float(number) for number in re.findall(DECIMAL, line)]
            assert [float(number) for number in found.groups()] == pytest.approx(quoted, abs=0.003)
    assert "TODO" not in (walked.folder / STUDY).read_text()


def test_the_pictures_are_the_reports_figures(walked):
    assert len(pictures(walked.folder)) == 3
    for figure in pictures(walked.folder).values():
        assert "Simulated data" in figure.with_suffix(".svg").read_text(encoding="utf-8")
    assert (walked.verdicts[-1]["auc_adjusted_low"] > 0.5).all()


def test_the_six_strongest_connections_are_the_planted_ones(walked):
    readme = (walked.folder / "lab" / "README.md").read_text()
    planted = {frozenset(pair) for pair in re.findall(r"- (\w+) and (\w+):", readme)}
    connections = table(walked.folder, "connections").query("model == 'ridge_tangent'")
    top = connections.nlargest(6, "importance")
    assert {frozenset(pair) for pair in top[["name_a", "name_b"]].to_numpy()} == planted
    assert (top["p_adjusted"] < 0.05).all()


def test_the_clinic_changes_no_result_of_the_lab_and_shifts_the_scores(walked):
    before, after = walked.verdicts
    of_lab = after.query("cohort == 'main'").reset_index(drop=True)
    pd.testing.assert_frame_equal(of_lab[before.columns], before)
    assert (table(walked.folder, "metrics").query("cohort == 'clinic'")["sensitivity"] <= 0.6).all()


def test_the_sent_model_scores_as_the_study_did_and_explains_it(walked):
    scores = pd.read_csv(walked.folder / "scores.csv")
    in_study = table(walked.folder, "predictions").query(
        "cohort == 'clinic' and model == 'ridge_tangent'"
    )
    assert len(scores) == 50 and in_study["label"].mean() == 0.5
    np.testing.assert_allclose(scores["score"], in_study.sort_values("subject")["score"], atol=1e-4)
    parts = scores.filter(regex="^network:|^constant$")
    assert parts.shape[1] == 5
    np.testing.assert_allclose(parts.sum(axis=1), scores["score"], atol=1e-4)
    assert "above chance" in (walked.folder / "my_model" / "README.md").read_text()

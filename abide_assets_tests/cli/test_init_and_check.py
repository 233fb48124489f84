import re

import pytest

from abide_assets.preparation import memory
from abide_assets_tests.final_models import FINE, invoke, scans
from abide_assets_tests.studies import (
    PARCELLATION,
    fit_all,
    open_analysis,
    small_cohort,
    write_study,
)

pytestmark = pytest.mark.slow


def lines(result, kind):
    return [line for line in result.output.splitlines() if line.startswith(kind)]


def test_a_folder_goes_from_init_through_check_to_a_fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    home = tmp_path / "home"
    small_cohort(tmp_path / "My scans", parcellations=["coarse"])
    drafted = invoke("init", "My scans", home=home)
    assert re.search("48 subjects(.|\n)*abide check My_scans.toml", drafted.output)

    checked = invoke("check", "My_scans.toml", home=home)
    assert checked.exit_code == 0
    for fact in ("48 (24 cases, 24 controls), simulated", "48 scans of 12 regions", "Memory: a"):
        assert fact in checked.output
    assert not list(home.glob("studies/*/fits"))
    fitted = fit_all(open_analysis("My_scans.toml", home), ["fold-01"])
    assert fitted == [(name, "fold-01") for name in ("ensemble", "ridge_tangent", "svm_corr")]


def test_init_keeps_an_existing_file_and_avoids_built_in_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_cohort(tmp_path / "ABIDE", subjects=8)
    assert invoke("init", "ABIDE", home=tmp_path).exit_code == 0
    (draft,) = tmp_path.glob("*.toml")
    assert draft.name == "my_ABIDE.toml"
    draft.write_text("edited")
    assert "exists already" in invoke("init", "ABIDE", home=tmp_path).output
    assert "built-in" in invoke("init", "ABIDE", "--out", "best.toml", home=tmp_path).output
    assert "not a folder" in invoke("init", "nowhere", home=tmp_path).output
    assert [file.read_text() for file in tmp_path.glob("*.toml")] == ["edited"]


def test_check_lists_every_problem_at_once(tmp_path):
    small_cohort(tmp_path)
    more = "[parameters.ridge_tangent]\nshrinkag = 0.5\n[parameters.mine]\nestimator = 'no:Model'"
    parcellations = PARCELLATION + FINE + FINE.replace("fine", "lost")
    study = write_study(tmp_path, ["ridge_tangent", "mine"], parcellations=parcellations, more=more)
    table = tmp_path / "participants.tsv"
    table.write_text(table.read_text() + "sub-001\tASD\tNorth\t10\tM\t0.1\t1\n")
    coarse, fine = scans(tmp_path), scans(tmp_path, "fine")
    for file in coarse[:22]:
        file.write_text("")
    for file in fine[:2]:
        file.write_text(coarse[-1].read_text())
    fine[5].unlink()

    checked = invoke("check", study, home=tmp_path / "home")
    causes = ["'shrinkag'", "'no:Model'", "subject 'sub-001' is on lines", "[parcellations.lost]"]
    causes += map(str, [coarse[0], fine[0]])
    assert checked.exit_code == 1
    for problem, cause in zip(lines(checked, "Problem"), causes, strict=True):
        assert cause in problem
    empty, foreign = lines(checked, "Problem")[-2:]
    assert all(file.name in empty for file in coarse[:22])
    assert fine[1].name in foreign
    assert lines(checked, "Warning") == ["Warning: Left out of fine, no file: 'sub-006'."]


def test_check_warns_of_what_a_run_would_survive(tmp_path):
    small_cohort(tmp_path)
    files = scans(tmp_path)
    files[0].unlink()
    files[2].write_text(files[4].read_text())
    checked = invoke("check", write_study(tmp_path), home=tmp_path / "home")
    assert checked.exit_code == 0
    assert "no file: 'sub-001'" in checked.output
    assert "Copies of one scan in coarse: 'sub-003', 'sub-005'" in checked.output


def test_check_refuses_a_wrong_study_file_and_one_too_large(tmp_path, monkeypatch):
    small_cohort(tmp_path)
    checked = invoke("check", write_study(tmp_path, more="repeets = 2"), home=tmp_path / "home")
    assert checked.exit_code == 1
    assert "did you mean 'repeats'" in checked.output
    monkeypatch.setattr(memory, "memory_limit", lambda: 2**28)
    checked = invoke("check", write_study(tmp_path), home=tmp_path / "home")
    assert checked.exit_code == 1
    assert "GiB of memory" in lines(checked, "Problem")[0]

"""A model that is sent as a folder, and measures for new subjects."""

import json
import shutil
import zipfile
from types import SimpleNamespace

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from abide_assets import predict
from abide_assets.errors import InputError, StoreError
from abide_assets_tests.final_models import in_study_scores, invoke, scans
from abide_assets_tests.measured import anatomy, parameters, write_anatomy
from abide_assets_tests.studies import command, fit_all, open_analysis, small_cohort, write_study

pytestmark = [pytest.mark.slow, pytest.mark.exhaustive]

MODELS = ["ridge_alone", "ridge_corr", "ridge_beside", "ensemble", "mine"]
WITH_MEASURES = ["ridge_alone", "ridge_beside", "ensemble"]
MINE = '[parameters.mine]\nestimator = "sent_code:Mine"\n'
CODE = """
import pathlib, joblib
from sklearn.svm import SVC
pathlib.Path(__file__).with_name("ran").touch()
class Mine(SVC): ...
"""


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    """Models, scans and tables on "another machine". The study and its home are gone."""
    root, there = tmp_path_factory.mktemp("sender"), tmp_path_factory.mktemp("there")
    home = root / "home"
    small_cohort(root)
    write_anatomy(root, anatomy(root))
    (root / "sent_code.py").write_text(CODE)
    study = write_study(root, MODELS, more=parameters(MODELS) + MINE)
    analysis = open_analysis(study, home)
    fit_all(analysis, ["final"])
    for name in ("coarse", "anatomy"):
        shutil.copytree(root / name, there / name)
    shutil.copy(root / "participants.tsv", there)
    options = {name: {"measure_files": there / "anatomy"} for name in WITH_MEASURES}
    expected = {}
    for name in MODELS:
        given = options.setdefault(name, {})
        expected[name] = predict(study, name, scans(there), home=home, **given).scores["score"]
        assert_allclose(expected[name], in_study_scores(analysis, name), atol=1e-4)
        said = invoke("export", study, "--model", name, "--out", root / name, home=home)
        assert said.exit_code == 0, said.output
        (root / name).rename(there / name)
    again = invoke("export", study, "--model", "mine", "--out", there / "coarse", home=home)
    assert not (home / "mlflow.db").exists()
    shutil.rmtree(root)
    return SimpleNamespace(root=root, there=there, expected=expected, options=options, again=again)


@pytest.mark.parametrize("name", MODELS)
def test_a_folder_gives_the_scores_of_its_study(sent, name, tmp_path, monkeypatch):
    from mlflow.pyfunc import load_model

    monkeypatch.chdir(tmp_path)
    folder, files = shutil.copytree(sent.there / name, tmp_path / name), scans(sent.there)
    words, rows = ["--out", "scores.csv", *files], pd.DataFrame({"file": map(str, files)})
    if tables := sent.options[name].get("measure_files"):
        words += ["--measure-files", tables / "*.tsv"]
        rows["measures_anatomy"] = str(tables)
    trust = ["--trust-code"] if name == "mine" else []
    said = invoke("predict", folder, *words, *trust, home=tmp_path / "home")
    assert said.exit_code == 0, said.output
    assert_allclose(pd.read_csv("scores.csv")["score"], sent.expected[name], atol=1e-9)
    model = load_model(str(folder), model_config={"trust_code": True} if trust else None)
    assert_allclose(model.predict(rows)["score"], sent.expected[name], atol=1e-9)
    assert {path.name for path in tmp_path.iterdir()} == {name, "scores.csv"}


def test_a_folder_names_no_path_and_no_subject(sent):
    files = [file for name in MODELS for file in (sent.there / name).rglob("*") if file.is_file()]
    content = b"".join(file.read_bytes() for file in files if file.suffix != ".whl")
    assert b"not a diagnosis" in content and b"--measure-files" in content
    for trace in (str(sent.root.parent), "sub-0", "training_scans"):
        assert trace.encode() not in content


def test_a_folder_lists_its_regions_and_measures(sent):
    folder = sent.there / "ensemble"
    inputs = json.loads((folder / "inputs.json").read_text())
    assert "`inputs.json`" in (folder / "README.md").read_text()
    assert inputs["regions"]["coarse"] == list(pd.read_csv(scans(sent.there)[0], sep="\t"))
    assert len(inputs["measures"]["anatomy"]) == 20


def test_a_folder_of_the_user_is_never_replaced(sent):
    assert "exists, and is left as it is" in sent.again.output
    assert len(scans(sent.there)) == 48


def test_the_senders_code_runs_only_when_it_is_trusted(sent):
    from mlflow.pyfunc import load_model

    folder = sent.there / "mine"
    with pytest.raises(InputError, match="--trust-code"):
        predict(folder, files=scans(sent.there))
    with pytest.raises(InputError, match="trust_code"):
        load_model(str(folder))
    assert not list(folder.rglob("ran"))
    assert "joblib==" in (folder / "requirements.txt").read_text()


def test_a_folder_validates_on_a_table(sent):
    table = sent.there / "participants.tsv"
    found = predict(sent.there / "ridge_corr", files=scans(sent.there), table=table)
    assert found.measures["n"].item() == 48 and found.scores["in_training"].isna().all()
    assert any("training cohort is not known" in note for note in found.notes)


def test_the_requirements_bring_this_package_along(sent):
    folder = sent.there / "ridge_corr"
    requirements = (folder / "requirements.txt").read_text().split()
    (wheel,) = (line for line in requirements if "abide" in line)
    assert "abide_assets/pipeline/exported.py" in zipfile.ZipFile(folder / wheel).namelist()


def test_the_wheel_installs_and_scores(sent, tmp_path):
    folder, site = sent.there / "ridge_corr", tmp_path / "site"
    (wheel,) = folder.glob("wheels/*")
    where = {"home": tmp_path / "home", "cwd": tmp_path, "PYTHONPATH": str(site)}
    pip = ["-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site]
    command("python", *pip, wheel, **where)
    command(site / "bin/abide", "predict", folder, "--out", "s.csv", *scans(sent.there), **where)
    assert_allclose(pd.read_csv(tmp_path / "s.csv")["score"], sent.expected["ridge_corr"])


def test_a_newer_or_damaged_folder_is_refused(sent, tmp_path):
    folder = shutil.copytree(sent.there / "ridge_corr", tmp_path / "copy")
    described = folder / "data/final/study.json"
    weights = described.with_name("model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(StoreError, match=r"model\.safetensors is missing or damaged"):
        predict(folder, files=scans(sent.there))
    described.write_text(json.dumps({"format": 2}))
    with pytest.raises(StoreError, match="from a newer abide-assets"):
        predict(folder, files=scans(sent.there))
    with pytest.raises(InputError, match="holds no model"):
        predict(tmp_path, files=scans(sent.there))


def test_new_measures_are_matched_by_subject_and_by_column(sent, tmp_path):
    table = anatomy(sent.there)
    shuffled = table.iloc[::-1, ::-1].rename(index="/subjects/{}/".format).assign(note="fine")
    shuffled.to_csv(tmp_path / "new.csv")
    files = scans(sent.there)[:5]
    found = predict(sent.there / "ridge_beside", files=files, measure_files=tmp_path / "new.csv")
    assert_allclose(found.scores["score"], sent.expected["ridge_beside"][:5], atol=1e-6)


def test_a_model_of_measures_alone_needs_no_scans(sent):
    tables, table = [sent.there / "anatomy/lh.tsv"], sent.there / "participants.tsv"
    found = predict(sent.there / "ridge_alone", files=tables, table=table)
    assert_allclose(found.scores["score"], sent.expected["ridge_alone"], atol=1e-9)
    assert found.scores["subject"][47] == "sub-048" and found.measures["auc"].item() > 0.9


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.iloc[1:], "The tables lack those of"),
        (lambda table: table.iloc[:, :10], "lacks 10 of the study's measures"),
        (lambda table: table / 10, "Check their units"),
        (lambda table: table.rename(index="other{}x".format), "no file is named after"),
    ],
)
def test_unusable_new_measures_are_refused(sent, tmp_path, change, words):
    write_anatomy(tmp_path, change(anatomy(sent.there)))
    with pytest.raises(InputError, match=words):
        predict(sent.there / "ridge_beside", files=scans(sent.there), measure_files=tmp_path)


def test_without_tables_the_ensemble_scores_the_scans_and_other_models_refuse(sent):
    found = predict(sent.there / "ensemble", files=scans(sent.there))
    assert any("48 subjects are scored without the measures" in note for note in found.notes)
    assert set(found.scores["measures"]) == {""}
    assert 0 < found.scores["score"].corr(sent.expected["ensemble"]) < 0.99
    with pytest.raises(InputError, match="needs each subject's measures 'anatomy'"):
        predict(sent.there / "ridge_beside", files=scans(sent.there))

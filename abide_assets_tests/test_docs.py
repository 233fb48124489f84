"""The manual's links, study files, commands and Python examples, tried on simulated data."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from abide_assets.study.load import load_study
from abide_assets_tests.studies import PARCELLATION, SCRIPTS, abide, small_cohort, write_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These install, serve, need a GPU or a real study, or have tests of their own.
NOT_RUN_HERE = re.compile(r"^(make|pip|git|dask|dg|abide ui|python -m)|dask |predict best", re.M)
PAGES_RUN_ELSEWHERE = ("own-models.md", "cluster.md", "walkthrough.md")
ON_THE_DEMO = {
    "ABIDE_STUDY=abide": "ABIDE_STUDY=demo",
    "abide/cc200": "demo/coarse",
    "abide/predictions": "demo/predictions",
    "studies/abide": "studies/demo",
    "site-NYU": "site-North",
}
ARRAYS = """
import numpy as np
X_train, X_test = np.random.default_rng(0).normal(size=(2, 20, 10)).astype("float32")
y_train = np.arange(20) % 2
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def on_the_demo(text):
    for real, simulated in ON_THE_DEMO.items():
        text = text.replace(real, simulated)
    return text


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_study_file_and_part_of_one_loads(tmp_path):
    pages = [page for page in PAGES if page.name not in PAGES_RUN_ELSEWHERE]
    examples = [block for page in pages for block in blocks(page, "toml")]
    examples += [path.read_text() for path in (ROOT / "docs" / "studies").glob("*.toml")]
    assert len(examples) > 5
    for example in examples:
        given = tomllib.loads(example)
        own = "files" in example
        missing = {
            "models": f"models = {list(given.get('parameters', ['ridge_corr']))}\n",
            "cohort": '[cohort]\nsource = "abide"\n'
            if not own
            else '[cohort]\nsource = "files"\ntable = "t.tsv"\ncase = 1\ncontrol = 0\n'
            'columns = { subject = "id", diagnosis = "dx" }\n',
            "parcellations": PARCELLATION if own else "[parcellations.cc200]\n",
        }
        first, *rest = (text * (key not in given) for key, text in missing.items())
        (tmp_path / "example.toml").write_text(first + example + "".join(rest))
        assert load_study(tmp_path / "example.toml", tmp_path).classifiers


@pytest.fixture(scope="module")
def desk(demo_home, tmp_path_factory):
    """A folder with the finished demo, and the files that the examples name."""
    folder = tmp_path_factory.mktemp("desk")
    shutil.copytree(demo_home, folder / "data")
    small_cohort(folder)
    schaefer = PARCELLATION.replace("parcellations.coarse", "parcellations.schaefer")
    study = write_study(folder, ["ridge_tangent"], name="my_study", parcellations=schaefer)
    abide("run", study, home=folder / "data")
    abide("export", study, "--model", "ridge_tangent", "--out", "sent", cwd=folder, home="data")

    small_cohort(folder / "other", seed=1)
    scans = sorted(shutil.copytree(folder / "other" / "coarse", folder / "outside").iterdir())
    (folder / "new").mkdir()
    for number in (1, 2):
        shutil.copy(scans[number], folder / "new" / f"sub-0{number}.tsv")
    small_cohort(folder / "my_cohort", parcellations=["coarse"])
    table = pd.read_csv(folder / "other" / "participants.tsv", sep="\t")
    table["dx"] = table.pop("group").map({"ASD": "autism", "TC": "typical"})
    table.to_excel(folder / "outside.xlsx", index=False)
    return folder


def examples(language):
    for page in (page for page in PAGES if page.name not in PAGES_RUN_ELSEWHERE):
        runnable = [
            on_the_demo(block)
            for block in blocks(page, language)
            if not NOT_RUN_HERE.search(block) and "my_lab" not in block
        ]
        if runnable:
            yield pytest.param("\n".join(runnable), id=page.name)


def run_in(folder, *words):
    environment = {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    environment["DAGSTER_HOME"] = str(folder / "data" / "dagster")
    finished = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("script", list(examples("sh")))
def test_the_commands_run(script, desk):
    run_in(desk, "bash", "-e", "-O", "expand_aliases", "-c", script)


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("script", list(examples("python")))
def test_the_python_examples_run(script, desk):
    run_in(desk, sys.executable, "-c", ARRAYS + script)


def notebook_cells():
    cells = json.loads((ROOT / "docs" / "python-api.ipynb").read_text(encoding="utf-8"))["cells"]
    return [cell for cell in cells if cell["cell_type"] == "code"]


def test_the_notebook_stores_no_output():
    assert {len(cell["outputs"]) for cell in notebook_cells()} == {0}


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_notebook_runs_and_shows_what_it_says(desk):
    cells = ["".join(cell["source"]) for cell in notebook_cells()]
    claims = [
        "data.simulated and len(data.y) == 120",
        "aucs['TangentRidge'].mean() > 0.7 and age_r2 < 0.05",
        "'above chance' in set(verdicts['verdict']) and len(held_out) == 120",
        "prediction.scores['in_training'].tolist() == [False] * 4",
    ]
    script = "\n".join([*cells, *(f"assert {claim}" for claim in claims)])
    run_in(desk, sys.executable, "-c", script)

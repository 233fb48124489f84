import ast
import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.utils.validation import has_fit_parameter

import abide_assets
from abide_assets.assembly.model_file import DECLARED
from abide_assets.catalog import DIAGRAM_KERNELS, FEATURES, LEARNERS, VIEWS, Model
from abide_assets.catalog.learner import add_learner
from abide_assets.catalog.model import CATALOG, add_model
from abide_assets.catalog.view import add_view
from abide_assets.study.study import Topology

PACKAGE = Path(abide_assets.__file__).parent
NAMES = {*VIEWS, *LEARNERS}
# These also name a column, a table or a setting, so they count only beside a word of `TELLING`.
EVERYDAY = {"network", "confounds", "estimator", "module", "autoencoders", "series", "matrix"}
TELLING = re.compile(r"learner|view|model")
# The public table of kernels, which the catalog points to.
EXEMPT = {PACKAGE / "features/kernels/families.py"}


def knows_a_name(node):
    """By spelling out a view's or a learner's name, or by testing whichever name one has."""
    if isinstance(node, ast.Constant):
        return node.value in NAMES - EVERYDAY
    if isinstance(node, ast.Attribute) and node.attr in ("startswith", "endswith"):
        return "learner" in ast.unparse(node.value)
    if not isinstance(node, ast.Compare | ast.Match):
        return False
    sides = (
        [node.left, *node.comparators]
        if isinstance(node, ast.Compare)
        else [node.subject, *(case.pattern for case in node.cases)]
    )
    text = " ".join(map(ast.unparse, sides))
    parts = [part for side in sides for part in ast.walk(side)]
    spelt = any(isinstance(part, ast.Constant) and part.value in NAMES for part in parts)
    return "learner.name" in text or (spelt and bool(TELLING.search(text)))


def offending_lines(code):
    return sorted({node.lineno for node in ast.walk(ast.parse(code)) if knows_a_name(node)})


def test_only_the_catalog_knows_a_name():
    files = set(PACKAGE.rglob("*.py")) - set((PACKAGE / "catalog").rglob("*.py")) - EXEMPT
    found = {str(file): offending_lines(file.read_text(encoding="utf-8")) for file in files}
    assert {name: lines for name, lines in found.items() if lines} == {}


@pytest.mark.parametrize(
    "code",
    [
        'kind == "corr"',
        'FAMILIES = {"svm": "svms"}',
        'recipe.learner in ("network", "module")',
        "model.learner.name != AUTOENCODERS",
        'recipe.learner.startswith("ens")',
        'match classifier.learner:\n case "confounds": pass',
    ],
)
def test_the_search_for_names_finds_them(code):
    assert offending_lines(code)


def test_the_catalog_and_its_keys_load_without_numpy():
    program = "import sys, abide_assets.store.keys; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learners_classes_exist_and_share_no_stored_name(name):
    for path in (LEARNERS[name].estimator, *LEARNERS[name].holds):
        assert DECLARED[resolve_name(path).__name__] == path


@pytest.mark.parametrize("name", LEARNERS)
def test_a_built_in_learner_is_told_who_belongs_together(name):
    assert has_fit_parameter(resolve_name(LEARNERS[name].estimator), "groups")


@pytest.mark.parametrize(
    "name", [name for name, model in CATALOG.items() if model.learner.arguments]
)
def test_a_learner_is_handed_only_the_covariates_that_it_declares(name):
    """Its fits' fingerprints and its label as imaging only both rest on the declaration."""
    model, roles = CATALOG[name], ["age", "sex", "motion"]
    sample = SimpleNamespace(
        features={"only": None},
        view=lambda *view: [np.array([["imaging"]])],
        embedded=lambda *view: "imaging",
        measures={},
        sites=np.array(["site"]),
        covariates=np.array([roles]),
    )
    handed = repr(model.learner.arguments(sample, model.views))
    assert [role for role in roles if repr(role) in handed] == list(model.learner.covariates)
    assert ("'site'" in handed) == model.learner.baseline


def test_a_views_asset_and_settings_are_its_own():
    assets = [view.asset for view in (*FEATURES.values(), *DIAGRAM_KERNELS.values())]
    assert len(set(assets)) == len(assets)
    assert {key for view in VIEWS.values() for key in view.settings} == set(Topology.model_fields)


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: add_view(VIEWS["ks"]), "declared twice"),
        (lambda: add_learner(LEARNERS["svm"]), "declared twice"),
        (lambda: add_model("svm_corr", CATALOG["rf_corr"]), "declared twice"),
        (lambda: Model(LEARNERS["svm"], ("unheard",), ""), "declared before"),
        (lambda: Model(LEARNERS["svm"], ("corr", "ae1"), ""), "reads it alone"),
        (lambda: Model(LEARNERS["forest"], ("ks",), ""), "takes kernels"),
    ],
)
def test_a_declaration_that_could_not_run_is_refused(declare, message):
    with pytest.raises(ValueError, match=message):
        declare()

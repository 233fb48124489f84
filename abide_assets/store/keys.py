"""The fingerprints of views and recipes. The store and Dagster both judge freshness by them."""

from dataclasses import asdict

from abide_assets.catalog import DIAGRAM_KERNELS, FEATURES, SERIES
from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.catalog.view import GRAM_VERSION, computed_on
from abide_assets.store.fingerprint import fingerprint, library_versions
from abide_assets.study.recipe import Recipe
from abide_assets.study.study import Topology


def feature_key(kind: str, topology: Topology) -> str:
    """Of all that decides a subject's feature, but for the scan."""
    if kind == SERIES:
        return fingerprint(library_versions("numpy", "scipy"))
    feature = FEATURES[kind]
    return fingerprint(
        kind,
        feature.version,
        list(feature.chosen_settings(topology).values()),
        library_versions(*feature.libraries),
        feature_key(feature.source, topology),
    )


def pairwise_key(view: str, topology: Topology) -> str:
    """Of all that decides a diagram kernel or a feature's Gram matrix, but for the scans."""
    features = feature_key(computed_on(view), topology)
    if kernel := DIAGRAM_KERNELS.get(view):
        return fingerprint(
            view, kernel.version, features, library_versions("numba", *kernel.libraries)
        )
    return fingerprint(view, GRAM_VERSION, features, library_versions("numba"))


def recipe_key(recipe: Recipe) -> str:
    """Of a recipe, and of the code and the libraries that would follow it today."""
    versions = [recipe.view_versions, recipe.fitting_versions]
    fields = asdict(recipe)
    if recipe.predicts == TWO_GROUPS:
        del fields["predicts"]  # Fits that were stored before there was a choice stay valid.
    if not recipe.measures:
        del fields["measures"]
    return fingerprint(fields, versions, library_versions(*recipe.libraries))

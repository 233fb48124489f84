"""Views with one value for each pair of regions."""

from collections.abc import Callable
from typing import Any

from abide_assets.catalog.reference import Reference
from abide_assets.catalog.view import SERIES, Feature, FittedView, Parts, add_view

# Every study computes these, for its checks of quality and identity.
CORRELATIONS = "corr"
PRECISION = "precision"
VAROQUAUX = Reference(
    "Varoquaux et al. 2010",
    "Detection of brain functional-connectivity difference in post-stroke patients using "
    "group-level covariance modeling. MICCAI, 200–208.",
)


def each_connection(estimate: Callable[[Any], Any], series: Parts) -> Parts:
    """`estimate` makes a (regions, regions) matrix of a scan. A ready matrix is taken as it is."""
    import numpy as np

    from abide_assets.features.connectivity import to_vectors

    values, is_matrix = series
    vectors = [
        to_vectors(scan if ready else estimate(scan))
        for scan, ready in zip(values, is_matrix, strict=True)
    ]
    return [np.array(vectors, dtype=np.float32)]


def _pearson(series: Parts) -> Parts:
    from abide_assets.features.connectivity import correlation

    return each_connection(correlation, series)


def _robust(series: Parts) -> Parts:
    from abide_assets.features.robust import robust_correlation

    return each_connection(robust_correlation, series)


def _precision(correlations: Parts) -> Parts:
    from abide_assets.features.precision import precision_connections

    return [precision_connections(correlations[0])]


def _precision_detail() -> str:
    from abide_assets.features.precision import SHRINKAGE, WHOLE_BRAIN_REGIONS

    return (
        "the inverse of each correlation matrix, once the regions’ mean signal was regressed out "
        f"(from {WHOLE_BRAIN_REGIONS} regions up) and it was shrunk by {SHRINKAGE} towards the "
        "identity"
    )


add_view(
    Feature(
        CORRELATIONS,
        "correlations",
        source=SERIES,
        compute=_pearson,
        asset="connectivity",
        connectivity=True,
    )
)
add_view(
    Feature(
        "robust",
        "outlier-resistant correlations",
        source=SERIES,
        compute=_robust,
        asset="robust_connectivity",
        connectivity=True,
        from_matrices=CORRELATIONS,
    )
)
add_view(
    Feature(
        PRECISION,
        "the inverse of the shrunk correlations, once the mean signal is regressed out",
        source="robust",
        compute=_precision,
        detail=_precision_detail,
        asset="precision",
        # Only the ensemble reads it, as corrections must come before it.
        vectors=False,
    )
)
add_view(
    FittedView(
        "tangent",
        "the tangent space",
        source=CORRELATIONS,
        transformer="abide_assets.models.tangent:TangentSpace",
        reference=VAROQUAUX,
    )
)

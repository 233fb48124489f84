"""Views that keep a subject's two axes, for a study's own networks."""

from typing import Any

from abide_assets.catalog.view import SERIES, Parts, TensorView, add_view
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.errors import InputError


def _matrices(connectivity: Parts) -> Any:
    from abide_assets.features.matrices import Matrices

    return Matrices(connectivity[0])


def _scans(series: Parts) -> Any:
    scans, is_matrix = series
    if is_matrix.any():
        raise InputError(
            'A ready matrix has no time series. Give time series, or use view = "matrix".'
        )
    return scans


def _first_windows(series: Parts) -> Any:
    from abide_assets.features.windows import first_windows

    return first_windows(_scans(series))


add_view(
    TensorView(
        "matrix",
        "correlation matrices",
        source=CORRELATIONS,
        arrange=_matrices,
        whole=lambda connectivity: _matrices(connectivity)[:],
    )
)
# It shares its name with the input that it is cut from.
add_view(
    TensorView(
        SERIES,
        "time series, in windows of one length",
        source=SERIES,
        arrange=_scans,
        whole=_first_windows,
    )
)

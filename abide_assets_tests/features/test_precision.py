import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from abide_assets.features.connectivity import correlation, standardize, to_vectors
from abide_assets.features.precision import SHRINKAGE, WHOLE_BRAIN_REGIONS, precision_connections


@given(seed=st.integers(0, 1000), regions=st.integers(2, 30), volumes=st.integers(8, 40))
def test_it_inverts_the_correlations_of_what_the_mean_signal_leaves(seed, regions, volumes):
    generator = np.random.default_rng(seed)
    shared = generator.normal(size=(volumes, 1))
    signals = rest = standardize(generator.normal(size=(volumes, regions)) + shared)
    if regions >= WHOLE_BRAIN_REGIONS:
        mean = signals.mean(axis=1, keepdims=True)
        rest = signals - mean @ np.linalg.lstsq(mean, signals, rcond=None)[0]
    shrunk = (1 - SHRINKAGE) * correlation(rest) + SHRINKAGE * np.eye(regions)
    found = precision_connections(to_vectors(correlation(signals))[None])
    assert np.allclose(found[0], to_vectors(np.linalg.inv(shrunk)), atol=1e-5)


def test_a_matrix_that_shrinkage_cannot_mend_stays_bounded():
    assert np.abs(precision_connections(np.full((1, 190), -0.9, dtype=np.float32))).max() < 10

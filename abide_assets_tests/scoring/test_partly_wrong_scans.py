import numpy as np
import pytest

from abide_assets.cohort.scans.scan import Scan
from abide_assets.cohort.scans.unlike import how_unlike
from abide_assets.features.connectivity import standardize
from abide_assets.features.typical import describe_typical
from abide_assets_tests.features.simulated_people import People, connectomes

REGIONS = 200
PEOPLE = People(REGIONS)
TYPICAL = describe_typical(list(connectomes(map(PEOPLE.scan, range(40)))), [150])


def reason(values):
    return how_unlike(Scan(None, standardize(values).astype(np.float32)), TYPICAL)


def test_sound_scans_of_another_site_pass():
    assert not any(reason(PEOPLE.scan(person, site=1)) for person in range(100, 130))


@pytest.mark.parametrize("fault", ["noise", "order"])
def test_a_scan_with_half_of_its_regions_wrong_is_refused(fault):
    generator = np.random.default_rng(0)
    for person in range(100, 105):
        scan = PEOPLE.scan(person)
        moved = generator.permutation(scan[:, ::2], axis=1)
        scan[:, ::2] = moved if fault == "order" else generator.normal(size=moved.shape)
        assert reason(scan)

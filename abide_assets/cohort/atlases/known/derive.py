"""Writes the tables in this folder again. README.md says where the inputs are published.

`python -m abide_assets.cohort.atlases.known.derive RESOURCES YEO7.nii.gz`

If a table changes, raise `VERSION` in `results/analysis.py`.
"""

import re
import sys
from pathlib import Path

import pandas as pd

from abide_assets.cohort.atlases.known import ATLASES, CEREBELLUM, SUBCORTEX, YEO
from abide_assets.cohort.atlases.network_images import networks_at, voxels_of
from abide_assets.cohort.atlases.networks import UNASSIGNED
from abide_assets.cohort.atlases.regions import describe_regions
from abide_assets.cohort.sources.abide import atlas_paths

# Yeo's networks cover only the cortex, but the mask spills into what lies against it.
OUTSIDE_CORTEX = {
    CEREBELLUM: r"cerebel|vermis",
    SUBCORTEX: r"thalamus|caudate|putamen|pallidum|accumbens|amygdala|brain-stem"
    r"|(?<!para)hippocampus",
}


def derive(atlas: str, resources: Path, yeo: Path) -> pd.DataFrame:
    image, labels = (resources / Path(path).name for path in atlas_paths(atlas))
    voxels = voxels_of(image)
    table = describe_regions(list(voxels), image, labels)
    table["network"] = [(UNASSIGNED, *YEO)[n] for n in networks_at(yeo, list(voxels.values()))]
    for part, names in OUTSIDE_CORTEX.items():
        table.loc[[bool(re.search(names, name, re.I)) for name in table["name"]], "network"] = part
    return table


if __name__ == "__main__":
    for known in ATLASES:
        derived = derive(known, *map(Path, sys.argv[1:]))
        derived.to_csv(Path(__file__).with_name(f"{known}.csv"), index=False, float_format="%.1f")

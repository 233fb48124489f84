"""A small study of every model in the catalog, on folds that a column of the table fixes."""

import pandas as pd

from abide_assets.catalog import CATALOG
from abide_assets.catalog.learner import NUMBER
from abide_assets.catalog.view import connectivity_of
from abide_assets_tests.studies import COHORT, PARCELLATION, small_cohort, write_study

CORRECTED = {f"{name}_h": name for name, model in CATALOG.items() if connectivity_of(model.views)}
EVERY_MODEL = [*CATALOG, *CORRECTED]
OF_A_NUMBER = [
    name for name in EVERY_MODEL if NUMBER in CATALOG[CORRECTED.get(name, name)].learner.targets
]

_SMALL = {"network": "epochs = 3", "sdae": "epochs = 3\nwidths = [8, 4]", "forest": "trees = 25"}
_SECOND_PARCELLATION = """
[parcellations.fine]
files = "fine/{subject}_timeseries.tsv"
"""
_TOPOLOGY = """
[topology]
image_resolution = 12
landscape_samples = 30
"""
_AUTOENCODERS = """
[parameters.autoencoders]
widths = [8, 4]
epochs = [2, 2]
"""


def read_table(folder):
    return pd.read_csv(folder / "participants.tsv", sep="\t", dtype=str)


def write_table(folder, table):
    table.to_csv(folder / "participants.tsv", sep="\t", index=False)


def frozen_cohort(folder):
    """Fold 1 is the first third of each site's cases and controls."""
    small_cohort(folder)
    table = read_table(folder)
    table["fold"] = table.groupby(["site", "group"]).cumcount() % 3 + 1
    # So that the baseline has something to learn.
    table["age"] = (table["age"].astype(float) + 3 * (table["group"] == "ASD")).round(1).astype(str)
    table["level"] = (50 + 10 * (table["group"] == "ASD") + table.index % 7).astype(str)
    write_table(folder, table)
    return table


def frozen_study(folder, models, validation="", number=False):
    more = _TOPOLOGY
    for name in models:
        model = CATALOG[CORRECTED.get(name, name)]
        more += f"\n[parameters.{name}]\n{_SMALL.get(model.learner.name, '')}\n"
        more += "" if model.spans_parcellations else 'parcellations = ["coarse"]\n'
        if name in CORRECTED:
            more += f'base = "{CORRECTED[name]}"\nharmonize = true\nregress_confounds = true\n'
    if any(CATALOG[CORRECTED.get(name, name)].pretrained for name in models):
        more += _AUTOENCODERS
    return write_study(
        folder,
        models,
        cohort=f'{COHORT}fold = "fold"\n' + ('target = "level"\n' if number else ""),
        parcellations=PARCELLATION + _SECOND_PARCELLATION,
        validation=validation,
        more=more,
    )

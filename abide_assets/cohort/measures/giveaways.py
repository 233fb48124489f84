"""Columns of measures that are what the study predicts, by their name or by their values."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from abide_assets.cohort.names import name_words
from abide_assets.cohort.tables.usual_names import USUAL_NAMES
from abide_assets.errors import InputError
from abide_assets.study.cohort import TableForm
from abide_assets.wording import CLINICAL_NAME

# No measure of a brain follows a target this closely. The target in other units does.
_SAME_QUANTITY = 0.999
# A column with more values is an amount, and no code for the groups.
_MOST_CODES = 5
# Among this many subjects, a thousand columns do not match the labels by chance.
_ENOUGH_ORDERS = 1e7


def require_no_giveaway(
    table: pd.DataFrame, label: pd.Series, form: TableForm, source: object
) -> None:
    """`table` and `label` are indexed by subject."""
    what = f"{form.target!r}" if form.target else "the diagnosis"
    for name, cause in (*_by_name(table, form), *_by_values(table, label, bool(form.target))):
        raise InputError(
            f"{source}: {name.rpartition('/')[2]!r} gives {what} away: {cause}. "
            "Remove the column, or list it under `ignore`."
        )


def _by_name(table: pd.DataFrame, form: TableForm) -> Iterator[tuple[str, str]]:
    predicted = (
        [form.target] if form.target else [form.columns.diagnosis, *USUAL_NAMES["diagnosis"]]
    )
    names = {"".join(name_words(name)) for name in predicted if name}
    for name in table.columns:
        column = name.rpartition("/")[2]
        if "".join(name_words(column)) in names:
            yield name, "it is named like it"
        elif CLINICAL_NAME.search(column) or column == form.columns.severity:
            yield name, "it is a clinical assessment"


def _by_values(table: pd.DataFrame, label: pd.Series, is_number: bool) -> Iterator[tuple[str, str]]:
    labels = label.reindex(table.index).to_numpy(float)
    for name, column in zip(table.columns, table.to_numpy().T, strict=True):
        known = ~np.isnan(column) & ~np.isnan(labels)
        values, y = column[known], labels[known]
        if len(values) < 2 or not np.ptp(values) or not np.ptp(y):
            continue
        if is_number:
            if len(y) > 10 and abs(np.corrcoef(values, y)[0, 1]) > _SAME_QUANTITY:
                yield name, "it is the same quantity"
        elif (
            len(np.unique(values)) <= _MOST_CODES
            and not np.isin(values[y == 1], values[y == 0]).any()
            and math.comb(len(y), int(y.sum())) > _ENOUGH_ORDERS
        ):
            yield name, "each of its values belongs to one group alone"

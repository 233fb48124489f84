"""The values that a setting may have, declared in its constructor's annotation.

`trees: Annotated[int, whole(1, 20_000)]` is enforced by `fit`, and before that by `abide check`.
"""

import math
from collections.abc import Callable, Collection, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from sklearn.base import BaseEstimator

from abide_assets.errors import TrainingError

MOST_LAYERS = 10


class Limit(NamedTuple):
    expected: str
    holds: Callable[[Any], bool]
    per_layer: bool = False


def whole(least: int, most: int) -> Limit:
    return Limit(
        f"a whole number from {least:,} to {most:,}",
        lambda value: _is(Integral, value) and least <= value <= most,
    )


def number(expected: str, holds: Callable[[float], bool]) -> Limit:
    return Limit(expected, lambda value: _is(Real, value) and holds(value))


def one_of(choices: Collection[object]) -> Limit:
    return Limit(f"one of {list(choices)}", lambda value: value in list(choices))


def optional(limit: Limit) -> Limit:
    return limit._replace(holds=lambda value: value is None or limit.holds(value))


def list_of(limit: Limit, longest: int) -> Limit:
    def holds(values: Any) -> bool:
        values = values.tolist() if isinstance(values, np.ndarray) else values
        is_list = isinstance(values, Sequence) and 1 <= len(values) <= longest
        return is_list and all(map(limit.holds, values))

    return Limit(f"a list of 1 to {longest} values, each {limit.expected}", holds)


def per_layer(limit: Limit) -> Limit:
    return list_of(limit, MOST_LAYERS)._replace(per_layer=True)


POSITIVE = number("a number above 0", lambda value: 0 < value < math.inf)
FRACTION = number("above 0 and below 1", lambda value: 0 < value < 1)
SHARE = number("at least 0 and below 1", lambda value: 0 <= value < 1)
EPOCHS = whole(1, 20_000)
BATCH_SIZE = whole(2, 1_000_000)
WIDTHS = per_layer(whole(1, 10_000))


def check_settings(estimator: BaseEstimator) -> None:
    lengths = {}
    for name, annotation in get_type_hints(type(estimator).__init__, include_extras=True).items():
        for limit in getattr(annotation, "__metadata__", ()):
            value = getattr(estimator, name)
            if not limit.holds(value):
                raise TrainingError(f"`{name}` must be {limit.expected}, not {value!r:.80}.")
            if limit.per_layer:
                lengths[f"`{name}`"] = len(value)
    if len(set(lengths.values())) > 1:
        raise TrainingError(f"{', '.join(lengths)} must be lists of one length: a value per layer.")


def _is(kind: type, value: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)

"""Which connections, and which pairs of networks, go with the target beyond the confounds.

The confounds are regressed out of the target and of each connection. What is left of the target
is shuffled among subjects who are alike, and each statistic is set against every shuffle's largest
(Westfall and Young 1993). No model is refitted: a pattern is never zero, even on noise, so what
can be tested is the link to the target that it suggests.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from abide_assets.evaluation.brain_networks import Links, NetworkPairs
from abide_assets.evaluation.confound_strata import Adjustment, adjustment
from abide_assets.evaluation.label_permutation import shuffle_labels

SHUFFLES = 999
# Bounds the memory of one block of connections, over the subjects or the shuffles.
_VALUES_AT_ONCE = 2**21
# With less of its length left than this, a column holds only confounds and rounding.
_LEAST_LEFT = 1e-4
_FEWEST_FREEDOMS = 4


class Scans(NamedTuple):
    """One parcellation's correlations, with each subject's row in them: negative for none."""

    connectivity: np.ndarray
    rows: np.ndarray
    pairs: NetworkPairs | None


class BrainTests(NamedTuple):
    """By parcellation. One without networks is absent from `network_pairs`."""

    connections: dict[str, Links]
    network_pairs: dict[str, Links]


class _Tested(NamedTuple):
    r: np.ndarray
    statistic: np.ndarray
    # The largest statistic of the observed target, then of each shuffle.
    largest: np.ndarray


def brain_tests(
    subjects: pd.DataFrame, scans: Mapping[str, Scans], seed: int, shuffles: int = SHUFFLES
) -> BrainTests:
    """All the p-values are one family: the chance of any false one under 0.05 is 5%."""
    present = np.column_stack([one.rows >= 0 for one in scans.values()])
    alike = adjustment(subjects, present)
    among = np.arange(len(alike.subjects))
    units = subjects["unit"].to_numpy()[alike.subjects]
    orders = np.vstack([among, shuffle_labels(among, alike.strata, units, shuffles, seed)])

    connections, pairs = {}, {}
    for name, (connectivity, rows, networks) in scans.items():
        rows = rows[alike.subjects]
        test = _Test(alike, orders, rows >= 0)
        rows = rows[rows >= 0]
        width = max(_VALUES_AT_ONCE // max(len(rows), len(orders)), 1)
        sums = np.zeros((len(rows), len(networks.sizes) if networks else 0))
        blocks = []
        for columns in _slices(connectivity.shape[1], width):
            values = connectivity[rows, columns]
            blocks.append(test.run(values))
            if networks:
                sums += networks.sums(values, columns)
        connections[name] = _joined(blocks)
        if networks:
            pairs[name] = _joined([test.run(sums[:, at]) for at in _slices(sums.shape[1], width)])
    return BrainTests(*_one_family(connections, pairs))


class _Test:
    """One parcellation's subjects, and their target under every shuffle."""

    def __init__(self, alike: Adjustment, orders: np.ndarray, has: np.ndarray) -> None:
        basis = alike.basis(has)
        rest = np.zeros(len(has))
        rest[has] = _left(alike.target[has, None], basis)[:, 0]
        rest *= has.sum() - basis.shape[1] >= _FEWEST_FREEDOMS
        self.basis = basis.astype(np.float32)
        # A shuffle goes with the confounds a little by chance, so they are taken out again.
        self.targets = _left(rest.astype(np.float32)[orders[:, has].T], self.basis).T
        self.squares = self.targets**2

    def run(self, values: np.ndarray) -> _Tested:
        rest = _left(values.astype(np.float32), self.basis)
        products = self.targets @ rest
        tested = rest.any(axis=0) & self.targets[0].any()
        r = np.where(tested, products[0], np.nan)
        # Each sum is set against the spread of its own terms. Otherwise a group whose scans are
        # only noisier, as short ones are, would seem to differ.
        spread = self.squares @ np.square(rest, out=rest)
        np.square(products, out=products)
        products /= np.maximum(spread, np.finfo(np.float32).tiny, out=spread)
        return _Tested(r, np.where(tested, products[0], np.nan), products.max(axis=1))


def _left(columns: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """In place: what the basis does not explain of each column, at unit length, or zeros."""
    before = np.sqrt(np.einsum("nf,nf->f", columns, columns))
    columns -= basis @ (basis.T @ columns)
    after = np.sqrt(np.einsum("nf,nf->f", columns, columns))
    columns *= np.divide(1, after, out=np.zeros_like(after), where=after > _LEAST_LEFT * before)
    return columns


def _slices(count: int, width: int) -> Iterator[slice]:
    return (slice(start, start + width) for start in range(0, count, width))


def _joined(blocks: list[_Tested]) -> _Tested:
    r, statistic, largest = zip(*blocks, strict=True)
    return _Tested(np.concatenate(r), np.concatenate(statistic), np.max(largest, axis=0))


def _one_family(*kinds: dict[str, _Tested]) -> Iterator[dict[str, Links]]:
    """Each kind gets an equal share of the error, or the few pairs would drown in connections."""
    nulls = {
        at: np.max([one.largest for one in kind.values()], axis=0)
        for at, kind in enumerate(kinds)
        if kind
    }
    # Each shuffle's best rank in any kind. A finding must rank better than most of these.
    best = np.min([_reaching(null, null) for null in nulls.values()], axis=0)
    for at, kind in enumerate(kinds):
        links = {}
        for name, (r, statistic, _) in kind.items():
            p_value = _reaching(-best, -_reaching(nulls[at], statistic)) / len(best)
            links[name] = Links(r.astype(float), np.where(np.isnan(r), np.nan, p_value))
        yield links


def _reaching(null: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many of `null` are as large as each value. Ties count, whatever the rounding."""
    return len(null) - np.searchsorted(np.sort(null), values - 1e-5 * np.abs(values))

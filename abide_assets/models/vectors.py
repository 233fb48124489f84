"""Some subjects' rows of an array that may be far larger, and is read a few rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from abide_assets.features.gram import gram

_ROWS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Vectors:
    values: np.ndarray
    # Each subject's row in `values`. It is negative for a subject who has none.
    rows: np.ndarray
    # What `values` were made from, row for row.
    source: np.ndarray | None = None
    # The Gram matrix of `values`, if it is at hand.
    products: np.ndarray | None = None

    @classmethod
    def of(cls, values: np.ndarray, present: np.ndarray, source: np.ndarray | None = None) -> Self:
        """`values` has a row for each subject who is `present`."""
        return cls(values, np.where(present, np.cumsum(present) - 1, -1), source)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return self.values.shape[1]

    @property
    def present(self) -> np.ndarray:
        return self.rows >= 0

    def with_products(self) -> Self:
        return self if self.products is not None else replace(self, products=gram(self.values))

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The vectors of those who are present, each block with its place among them."""
        for place, rows in self._chunks():
            yield place, self.values[rows]

    def gram_blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The same for the rows of their Gram matrix, in which nobody else has a part."""
        products, columns = self.with_products().products, self.rows[self.present]
        assert products is not None
        for place, rows in self._chunks():
            yield place, products[rows].take(columns, axis=1)

    def _chunks(self) -> Iterator[tuple[slice, np.ndarray]]:
        rows = self.rows[self.present]
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            place = slice(start, start + _ROWS_AT_ONCE)
            yield place, rows[place]

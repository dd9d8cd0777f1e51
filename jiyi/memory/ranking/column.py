"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


class Column:
    """`values` is a view of the rows so far. Rows may be changed through it; growing replaces it."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._room: NDArray[Any] = np.zeros((0, *row_shape), dtype)
        self.values: NDArray[Any] = self._room

    def grow_to(self, length: int) -> None:
        """New rows are zero."""
        if length > len(self._room):
            # Little spare room, as the index has a memory budget; copying is still amortised.
            room = np.zeros((length + len(self._room) // 32 + 8, *self._room.shape[1:]), self._room.dtype)
            room[: len(self.values)] = self.values
            self._room = room
        self.values = self._room[:length]

    def extend(self, rows: ArrayLike) -> None:
        rows, start = np.asarray(rows), len(self.values)
        if len(rows):
            self.grow_to(start + len(rows))
            self.values[start:] = rows

    @property
    def nbytes(self) -> int:
        return self._room.nbytes

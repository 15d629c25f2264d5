"""A preallocated ring buffer whose newest rows are always one contiguous view."""

import numpy as np

from keelwatch.models.arrays import Floats


class Ring:
    def __init__(self, capacity: int, *shape: int) -> None:
        self.capacity = capacity
        self.count = 0  # rows ever appended
        self._rows = np.full((capacity + capacity // 8 + 16, *shape), np.nan)  # with room to move back only seldom
        self._end = capacity

    def __len__(self) -> int:
        return min(self.count, self.capacity)

    def append(self, row: Floats | list[float]) -> None:
        if self._end == len(self._rows):
            self._rows[: self.capacity], self._end = self._rows[-self.capacity :], self.capacity
        self._rows[self._end] = row
        self._end += 1
        self.count += 1

    def last(self, rows: int | None = None) -> Floats:
        """The newest rows, oldest first, and NaN before the first. The view is good until the next append."""
        return self._rows[self._end - (len(self) if rows is None else rows) : self._end]

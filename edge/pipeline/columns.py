"""Tables that grow a row at a time and are read by kernels a column at a time."""

import numpy as np

from edge.arrays import Array


class Columns:
    """A subclass's array attributes are its columns. Their first `count` rows are in use, and the rest are zero."""

    count = 0

    def add_rows(self, rows: int) -> slice:
        """Where the new rows are. The columns may be new arrays afterwards."""
        first, self.count = self.count, self.count + rows
        for name, column in vars(self).items():
            if isinstance(column, np.ndarray):
                if len(column) >= self.count:
                    break
                grown = np.zeros((max(64, self.count * 3 // 2), *column.shape[1:]), column.dtype)
                grown[:first] = column[:first]
                setattr(self, name, grown)
        return slice(first, self.count)


def column(*shape: int, dtype: type = np.float64) -> Array:
    """An empty column whose rows have this shape."""
    return np.zeros((0, *shape), dtype)

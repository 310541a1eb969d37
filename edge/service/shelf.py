"""Where trees' patches wait for the landing: on the disk, so that memory stays level through a long flight."""

import mmap
import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from edge.arrays import Floats

BOARD_BYTES = 16 << 20


class Shelf:
    """Its files have no names, so they go with the last patch that is in them, or with a crash."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._board: tuple[BinaryIO, mmap.mmap] | None = None
        self._used = 0

    def put(self, patch: Floats) -> Floats:
        """The same values, which take no memory until they are read. If the disk refuses, the patch itself."""
        with suppress(OSError):
            if self._board is None or self._used + patch.nbytes > len(self._board[1]):
                self._add_board(max(BOARD_BYTES, patch.nbytes))
            assert self._board
            file, view = self._board
            if os.pwrite(file.fileno(), patch.tobytes(), self._used) == patch.nbytes:
                offset, self._used = self._used, self._used + patch.nbytes
                return np.ndarray(patch.shape, patch.dtype, view, offset)
        return patch

    def close(self) -> None:
        """The patches stay readable."""
        if self._board:
            self._board[0].close()
        self._board = None

    def _add_board(self, size: int) -> None:
        self.close()
        with ExitStack() as on_failure:
            file = on_failure.enter_context(tempfile.TemporaryFile(dir=self._folder, buffering=0))
            file.truncate(size)
            self._board, self._used = (file, mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ)), 0
            on_failure.pop_all()

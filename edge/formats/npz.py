"""Reading NumPy's .npz from anyone: nothing is unpickled, and an array's size is checked before it is inflated."""

import lzma
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

from numpy.lib import format as npy

from edge.arrays import Array
from edge.errors import InputError

MAX_TEXT = 1000
"""Characters in one label or file name."""

_WIDEST_NUMBER_BYTES = 8

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, SyntaxError, TokenError),  # An array's header is parsed as Python.
)


@dataclass(frozen=True)
class Archive:
    """Arrays by name, in any letter case."""

    path: Path
    zip_file: zipfile.ZipFile
    max_values: int

    def __contains__(self, name: str) -> bool:
        return name in self._members()

    def shape(self, name: str) -> tuple[int, ...]:
        """From the array's header alone. Refuses an array that is absent, pickled or too large."""
        if name not in self:
            held = ", ".join(repr(found[:40]) for found in list(self._members())[:8]) or "nothing"
            raise InputError(self.path, f"it has no array called {name} (it holds {held})", "add it with numpy.savez")
        with self.zip_file.open(self._members()[name]) as file:
            read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
            shape, _, dtype = read_header(file)
            stored_bytes = self.zip_file.getinfo(file.name).file_size - file.tell()
        if dtype.kind not in "biufSU":
            cause = f"its array {name} is pickled, as ragged arrays and Python objects are, and pickles can run code"
            remedy = "save patches of one size with numpy.stack, and text with .astype(str)"
            raise InputError(self.path, cause if dtype.hasobject else f"its array {name} has the type {dtype}", remedy)
        if math.prod(shape) * max(1, dtype.itemsize / _WIDEST_NUMBER_BYTES) > self.max_values:
            cause = f"its array {name}, of shape {shape}, passes the limit of {self.max_values:,} values"
            raise InputError(self.path, cause, "split the file")
        if dtype.itemsize > 4 * MAX_TEXT:
            raise InputError(self.path, f"its {name} pass the limit of {MAX_TEXT} characters", "shorten them")
        if math.prod(shape) * dtype.itemsize > stored_bytes or min(shape, default=0) < 0:
            raise EOFError(name)  # Before NumPy makes room for what the header promises.
        return tuple(shape)

    def read(self, name: str) -> Array:
        self.shape(name)
        with self.zip_file.open(self._members()[name]) as file:
            array = npy.read_array(file, allow_pickle=False)
        if array.dtype.kind == "U":  # NumPy takes any four bytes for a character, and Python then cannot show it.
            str(array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes(), "utf-32-le")
        return array

    def numbers(self, name: str) -> Array:
        array = self.read(name)
        if array.dtype.kind not in "iuf":
            raise InputError(self.path, f"its array {name} does not hold numbers", "save it with .astype(float)")
        return array

    def _members(self) -> dict[str, str]:
        return {member.lower().removesuffix(".npy"): member for member in self.zip_file.namelist()}


@contextmanager
def open_archive(path: Path, max_values: int) -> Iterator[Archive]:
    """Damage that comes to light while the block reads is reported as bad input too."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as zip_file:
                yield Archive(path, zip_file, max_values)
        except _DAMAGE as error:
            remedy = "copy it again, or save it with numpy.savez"
            raise InputError(path, "it is not a whole .npz file", remedy) from error

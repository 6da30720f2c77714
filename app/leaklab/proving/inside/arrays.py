"""Many arrays in one file, which the two sides of the sandbox hand each other. No pickle is involved."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Address = tuple[int, str, int]
"""Offset, type and length."""

UNKNOWN, INVENTED = -1, -2
"""In place of a row's number: it could not be told from another row, or it was made from other rows."""


class ArrayFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, array: Array) -> Address:
        with self.path.open("ab") as file:
            address = file.tell(), array.dtype.str, len(array)
            file.write(np.ascontiguousarray(array).data)
        return address

    def read(self, address: Address) -> Array:
        offset, dtype, length = address
        return np.fromfile(self.path, dtype, length, offset=offset)

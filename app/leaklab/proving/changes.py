"""How rows are changed: enough for any step that learns to notice, and not so that the code takes another path.

Gaps stay gaps, copies stay copies, and every category keeps a row. Dates and ids are left alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from leaklab.proving.columns import FEW_VALUES, SAMPLE, ReadColumn
from leaklab.proving.inside.arrays import Array
from leaklab.proving.inside.frames import weights

Cells = tuple[ReadColumn, Array, Array, bool]
"""A column, its rows, their new values, and whether those are instead the rows to copy from."""


class Strength(Enum):
    """Each is tried if the code cannot bear the one before."""

    FAR = ""
    GENTLE = ", to values that other rows have"
    NUMBERS = ", in their numbers alone"


@dataclass
class RowChange:
    rows: Array
    columns: list[ReadColumn]
    labels: list[ReadColumn]
    used: Array
    """The rows that reach the model. Their values pass whatever filter the code has."""
    copies: Array
    """For each row that was read, the first row that it is a copy of, or else itself."""
    strength: Strength = Strength.FAR
    is_of_one_row: bool = False

    @property
    def is_of_labels(self) -> bool:
        return self.columns == self.labels != []

    def cells(self) -> Iterator[Cells]:
        for column in self.columns:
            values = column.values
            rows, used = (at[~np.isnan(values[at])] for at in map(column.positions, (self.rows, self.used)))
            if len(rows) and len(used) and not column.is_date and (cells := self._of(column, values, rows, used)):
                yield cells

    def _of(self, column: ReadColumn, values: Array, rows: Array, used: Array) -> Cells | None:
        is_text, is_label, known = column.texts is not None, column in self.labels, values[used]
        is_whole = is_text or bool((known == known.round()).all())
        # Far values need only the range, which is quicker to find.
        if not is_whole and self.strength is Strength.FAR and len(np.unique(known[:SAMPLE])) > 2:
            ends = np.array([known.min(), known.max()])
            far = _mirrored(values[rows], ends) if is_label else self._far(column, values[rows], rows, ends)
            return column, rows, far.astype(column.dtype), False
        kinds, holders, counts = np.unique(known, return_index=True, return_counts=True)
        if len(kinds) < 2 or (is_text and self.strength is Strength.NUMBERS and not is_label):
            return None
        if is_whole and len(kinds) <= len(used) / 2:
            # A list of categories, and the order in which they first appear, stay as they were.
            copies = self.copies[column.first_row : column.first_row + column.size]
            kept = np.concatenate([used[holders], np.unique(values, return_index=True)[1]])
            rows = rows[~np.isin(copies[rows], copies[kept])]
        elif is_text and not column.is_prose:
            return None
        place = np.minimum(np.searchsorted(kinds, values[rows]), len(kinds) - 1)
        is_category = is_text or (is_whole and len(kinds) <= FEW_VALUES) or len(kinds) == 2
        if is_label and (is_category or self.strength is not Strength.FAR):
            new = (place + len(kinds) // 2) % len(kinds) if is_category else len(kinds) - 1 - place
        elif is_category and len(kinds) <= len(used) / 2:
            # The runner-up, so that the most common value changes too.
            first, second, *rest = np.argsort(-counts, kind="stable")
            new = np.where(place == second, rest[0] if rest else first, second)
        elif is_category or self.strength is not Strength.FAR:
            new = len(kinds) - 1 - place % max(2, len(kinds) // 4)
        else:
            far = _mirrored(values[rows], kinds) if is_label else self._far(column, values[rows], rows, kinds)
            if column.dtype.kind in "iu":
                far = np.clip(far, np.iinfo(column.dtype).min, min(np.iinfo(column.dtype).max, 2**62))
            return column, rows, (far.round() if is_whole else far).astype(column.dtype), False
        return (column, rows, used[holders][new], True) if len(rows) else None

    def _far(self, column: ReadColumn, values: Array, rows: Array, kinds: Array) -> Array:
        """Above every other value. Weak columns come to follow the label and strong ones not, to upset any ranking."""
        share = (weights(len(self.copies))[self.copies[rows + column.first_row]] >> np.uint64(54)) / 1024
        if column in self._weak and (label := self._labels.get(column.first_row)) is not None:
            share = np.nan_to_num((label[rows] - np.nanmin(label)) / (np.nanmax(label) - np.nanmin(label) or 1))
        far: Array = values + (kinds[-1] - kinds[0]) * (1 + 9 * share)
        return far

    @cached_property
    def _labels(self) -> dict[int, Array]:
        return {label.first_row: label.values for label in self.labels}

    @cached_property
    def _weak(self) -> set[ReadColumn]:
        """The half of the columns that has least to do with the label."""
        links = {
            column: _link(column.values, label)
            for column in self.columns
            if (label := self._labels.get(column.first_row)) is not None
        }
        usual = np.median(list(links.values()) or [0])
        return {column for column, link in links.items() if link < usual}


def _link(values: Array, label: Array) -> float:
    pairs = np.stack([each[:: len(values) // SAMPLE + 1] for each in (values, label)])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    return float(abs(np.corrcoef(pairs)[0, 1])) if pairs.size and np.ptp(pairs, axis=1).all() else 0


def _mirrored(values: Array, kinds: Array) -> Array:
    """High for low, so that the best model becomes the worst, and a little past the top."""
    mirrored: Array = kinds[-1] + kinds[0] - values
    mirrored[values == values.min()] = kinds[-1] + 0.05 * (kinds[-1] - kinds[0])
    return mirrored


def first_copies(columns: list[ReadColumn]) -> Array:
    """For each row, the first that agrees with it in every column that is not an id."""
    keys = np.zeros(max(column.first_row + column.size for column in columns), np.uint64)
    for column, factor in zip(columns, weights(len(columns)), strict=True):
        values = column.values
        is_id = (column.texts is not None or column.dtype.kind in "iu") and len(np.unique(values)) == len(values)
        if not is_id or column.is_date or column.is_prose:
            bits = values.view(np.uint64)
            keys[column.first_row : column.first_row + column.size] += (bits ^ (bits >> np.uint64(32))) * factor
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    copies: Array = first[group].astype(np.int32)
    return copies

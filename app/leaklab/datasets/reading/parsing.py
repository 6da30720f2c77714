"""Hand the even rows to pandas, and get each column back as numbers or as the text that was written."""

import codecs
import io
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaklab.datasets.reading.body import Body
from leaklab.datasets.reading.cells import GAP_MARKS
from leaklab.datasets.reading.options import CHARACTERS, DecimalMark
from leaklab.engine.dataset import EXACT_FLOATS

# Up to here a float holds every whole number exactly.
EXACT_LIMIT = 2**53
_CHUNK_CELLS = 200_000
_FEWEST_CHUNK_ROWS = 2_000

Pieces = tuple[NDArray[Any], ...]


def parse_columns(body: Body, decimal: DecimalMark, gap_marks: bool, as_text: Collection[int]) -> list[NDArray[Any]]:
    """Each column is int64, float64, or an object array of strings and NaN."""

    def parse(text_columns: Collection[int], only: list[int] | None = None) -> list[Pieces]:
        with pd.read_csv(
            # pandas would drop a byte order mark from the first cell; the blank line shields it.
            io.BytesIO(b"\n" + body.data if body.data.startswith(codecs.BOM_UTF8) else body.data),
            sep=body.separator,
            header=None,
            usecols=only,
            dtype=dict.fromkeys(text_columns, object) or None,
            decimal=CHARACTERS[decimal],
            keep_default_na=False,
            na_values=["", *GAP_MARKS] if gap_marks else [""],
            # Chunks save time and memory. Left to pandas, they would mix numbers and text in one column.
            chunksize=max(_CHUNK_CELLS // body.width, _FEWEST_CHUNK_ROWS),
            low_memory=False,
            **EXACT_FLOATS,
        ) as chunks:
            return list(zip(*map(_arrays, chunks), strict=True))

    columns = parse(as_text)
    doubtful = [at for at, pieces in enumerate(columns) if at not in as_text and _needs_its_text(pieces)]
    if doubtful:
        for at, pieces in zip(doubtful, parse(doubtful, doubtful), strict=True):
            columns[at] = pieces
    return [pieces[0] if len(pieces) == 1 else np.concatenate(pieces) for pieces in columns]


def _arrays(frame: pd.DataFrame) -> list[NDArray[Any]]:
    if len(frame) < frame.shape[1] and len(set(frame.dtypes)) == 1:
        # In a wide table, making a Series of each column would take as long as the parsing.
        return list(frame.to_numpy().T)
    return [np.asarray(series.array) for _, series in frame.items()]


def _needs_its_text(pieces: Pieces) -> bool:
    """True and false, infinities, very long whole numbers and numbers among words must be judged as written."""
    kinds = {piece.dtype.kind for piece in pieces}
    if kinds == {"i"}:
        return False
    if kinds <= {"i", "f"}:
        return any(np.fmax.reduce(np.abs(piece, dtype=np.float64)) >= EXACT_LIMIT for piece in pieces)
    return kinds != {"O"} or any(pd.api.types.infer_dtype(piece, skipna=True) != "string" for piece in pieces)

"""Hand the even rows to pandas, and get each column back as numbers or as the text that was written."""

import io
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaklab.datasets.reading.body import Body
from leaklab.datasets.reading.gaps import GAP_MARKS
from leaklab.datasets.reading.options import CHARACTERS, DecimalMark

# Up to here a float holds every whole number exactly.
EXACT_LIMIT = 2**53


def parse_columns(body: Body, decimal: DecimalMark, gap_marks: bool, as_text: Collection[int]) -> list[NDArray[Any]]:
    """Each column is int64, float64, or an object array of strings and NaN."""

    def parse(text_columns: Collection[int], only: list[int] | None = None) -> pd.DataFrame:
        return pd.read_csv(
            # pandas would drop a byte order mark from the first cell; the blank line shields it.
            io.BytesIO(b"\n" + body.data if body.data.startswith(b"\xef\xbb\xbf") else body.data),
            sep=body.separator,
            header=None,
            usecols=only,
            dtype=dict.fromkeys(text_columns, object) or None,
            decimal=CHARACTERS[decimal],
            keep_default_na=False,
            na_values=["", *GAP_MARKS] if gap_marks else [""],
            # In chunks, one column could come back as part numbers and part text.
            low_memory=False,
        )

    columns = [np.asarray(series.array) for _, series in parse(as_text).items()]
    doubtful = [at for at, values in enumerate(columns) if at not in as_text and _lost_its_spelling(values)]
    if doubtful:
        for at, (_, series) in zip(doubtful, parse(doubtful, doubtful).items(), strict=True):
            columns[at] = np.asarray(series.array)
    return columns


def _lost_its_spelling(values: NDArray[Any]) -> bool:
    """True and false, infinities and very long whole numbers have to be judged as text."""
    if values.dtype == np.float64:
        return bool(np.fmax.reduce(np.abs(values)) >= EXACT_LIMIT)
    if values.dtype == object:
        return pd.api.types.infer_dtype(values, skipna=True) != "string"
    return bool(values.dtype != np.int64)

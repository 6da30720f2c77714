"""A table as plain NumPy arrays: quick to load, and with nothing in it that could run."""

import io
import json
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from leaklab.engine.rows import Array

TEXT = "text"


def to_arrays(frame: pd.DataFrame) -> dict[str, Array]:
    """One array for each type of column, and `layout`: JSON that names the columns and the words of the text ones."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name, dtype in frame.dtypes.items():
        groups[str(dtype) if dtype.kind in "ifM" else TEXT].append(str(name))
    arrays = {kind: frame[names].to_numpy() for kind, names in groups.items() if kind != TEXT}
    coded = [pd.factorize(frame[name]) for name in groups.get(TEXT, ())]
    if coded:
        arrays[TEXT] = np.column_stack([codes.astype(np.int32) for codes, _ in coded])
    layout = {"columns": list(frame.columns), "groups": groups, "words": [words.tolist() for _, words in coded]}
    return arrays | {"layout": np.frombuffer(json.dumps(layout).encode(), dtype=np.uint8)}


def load_frame(content: bytes) -> pd.DataFrame:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        layout = json.loads(arrays["layout"].tobytes())
        blocks = [
            pd.DataFrame(_words(arrays[kind], layout["words"]), columns=names, dtype="str")
            if kind == TEXT
            else pd.DataFrame(arrays[kind], columns=names, copy=False)
            for kind, names in layout["groups"].items()
        ]
    order: list[str] = layout["columns"]
    return pd.concat(blocks, axis=1)[order]


def _words(codes: Array, words: list[list[Any]]) -> Array:
    # A gap's code is -1, which picks the NaN at the end.
    return np.column_stack([np.array([*own, np.nan], dtype=object)[codes[:, i]] for i, own in enumerate(words)])

"""Where tables come in. The first run writes them down, and later runs are handed changed ones."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np

from . import frames
from .arrays import ArrayFile
from .recorder import Recorder

READERS = {
    "pandas": ("read_",),
    "polars": ("read_", "scan_"),
    "numpy": ("load", "genfromtxt"),
    "sklearn.datasets": ("load_", "fetch_", "make_"),
}
"""For each module, how the names of its readers start."""
FEWEST_ROWS = 4


class ReadHooks:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.reads: list[dict[str, Any]] = recorder.record["reads"]
        recorder.on_made_table = lambda table: self._table(table, "the code", "", in_place=True)
        self.written: set[str] = set()
        """Files of this run's own making. Their rows are followed, like those of any other step."""

    def handed_on(self, result: Any, origin: Any, reader: str) -> Any:
        """What a reader returned, with this run's changes."""
        is_path = isinstance(origin, str | os.PathLike)
        if is_path and self.reads and self._is_new(Path(origin)):
            return result
        name = Path(origin).name if is_path and "sql" not in reader else reader
        if type(result).__name__ == "NpzFile":
            result = _Archive(result)
        if type(result) is tuple:
            return tuple(self._table(part, name, str(at)) for at, part in enumerate(result))
        if isinstance(result, dict):
            for key in [key for key in result if not str(key).endswith("names")]:
                result[key] = self._table(result[key], name, str(key))
            return result
        if type(result).__name__ == "LazyFrame":
            return self._table(result.collect(), name, "").lazy()
        return self._table(result, name, "")

    def _is_new(self, path: Path) -> bool:
        try:
            return (
                os.path.realpath(path) in self.written
                or self.recorder.job["began"] <= path.stat().st_mtime <= time.time()
            )
        except (OSError, ValueError):
            return False

    def _table(self, value: Any, name: str, part: str, *, in_place: bool = False) -> Any:
        if frames.library(value) in (None, "sparse", "tensor") or len(value) < FEWEST_ROWS:
            return value
        table = frames.plain(value)
        width = table.shape[1]
        names = frames.names(table) or (["target"] if width == 1 else [f"column {at + 1}" for at in range(width)])
        read = {"name": name, "part": part, "size": len(table), "names": names, "line": self.recorder.lines()[0]}
        read["first_row"] = first_row = self._first_row(read)
        if self.recorder.job["changes"] is None:
            read["columns"] = [self._written_down(column) for column in frames.columns(table)]
            if frames.library(table) == "pandas" and table.index.nlevels == 1 and table.index.name is not None:
                read["index"] = self._written_down(table.index.to_series()) | {"name": str(table.index.name)}
        elif changes := self.recorder.job["changes"].get(str(len(self.reads))):
            file = ArrayFile(Path(self.recorder.job["changes_file"]))
            loaded = [(at, file.read(rows), file.read(new), copied) for at, rows, new, copied in changes]
            value = frames.with_changes(value, loaded, in_place=in_place)
        self.reads.append(read)
        self.recorder.source(value, first_row)
        return value

    def _first_row(self, read: dict[str, Any]) -> int:
        """Equally long tables are about the same rows, as X and y are, unless two files have the same columns."""
        for old in reversed(self.reads):
            if old["size"] == read["size"]:
                group = [one for one in self.reads if one["first_row"] == old["first_row"]]
                alike = [one for one in group if 2 * len({*one["names"]} & {*read["names"]}) > len(read["names"])]
                if all(
                    one["name"] == read["name"] and (one["part"] == read["part"] or read["part"] in ("frame", "images"))
                    for one in alike
                ):
                    return int(old["first_row"])
                break
        return int(max((old["first_row"] + old["size"] for old in self.reads), default=0))

    def _written_down(self, column: Any) -> dict[str, Any]:
        values = frames.numbers(column)
        if values is None or getattr(column.dtype, "name", "") == "category":
            places, different = frames.codes(column)
            return {"values": self.recorder.arrays.add(places.astype(np.int32)), "texts": list(map(str, different))}
        if values.dtype.kind == "M":
            return {"values": self.recorder.arrays.add(values.astype("datetime64[us]").view(np.int64)), "dates": True}
        return {"values": self.recorder.arrays.add(values)}


class _Archive(dict[str, Any]):
    """An .npz file, read whole so that its arrays can be replaced."""

    @property
    def files(self) -> list[str]:
        return list(self)

    def close(self) -> None:
        pass

    def __enter__(self) -> "_Archive":
        return self

    def __exit__(self, *error: object) -> None:
        pass

"""Tables that are made from others, and named after them.

`A~B` is two files joined, `A~rows` has row numbers, and `A~near3` numbers the groups of near copies that show without
its column 3, the target. Nothing is stored for them, so each lasts exactly as long as its parts.
"""

import hashlib
import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from leaklab.datasets.relatives import near_copies
from leaklab.engine.dataset import ColumnInfo, Dataset, DatasetInfo
from leaklab.engine.rows import Array
from leaklab.engine.table import TEST_PART
from leaklab.errors import NotFoundError

MARK, ROWS = "~", "rows"
_NEAR = re.compile(r"([^~]+(?:~[^~]+)?)~near([0-9]{1,5})")


def parts(name: str) -> list[str]:
    """The tables that this one is made from. An ordinary table is its own only part."""
    first, _, second = (near[1] if (near := _NEAR.fullmatch(name)) else name).partition(MARK)
    return [first, second] if second and second != ROWS else [first]


def derived_info(name: str, info_of: Callable[[str], DatasetInfo]) -> DatasetInfo:
    if near := _NEAR.fullmatch(name):
        return _grouped_info(derived_info(near[1], info_of), int(near[2]))
    first, _, second = name.partition(MARK)
    if second == ROWS:
        return _with_numbers(info_of(first), "row number", ROWS)
    return _joined_info(info_of(first), info_of(second)) if second else info_of(name)


def derived(name: str, load: Callable[[str], Dataset]) -> Dataset:
    if near := _NEAR.fullmatch(name):
        dataset, place = derived(near[1], load), int(near[2])
        found = near_copies(dataset, _grouped_info(dataset.info, place).columns[place].name)
        return grouped(dataset, place, found[0] if found else np.arange(dataset.info.rows))
    first, _, second = name.partition(MARK)
    if second == ROWS:
        return numbered(load(first))
    return joined(load(first), load(second)) if second else load(name)


def added_column(info: DatasetInfo) -> str:
    """Of a derived table: the row number, the group, or which file a row is from."""
    return info.columns[-1].name


def numbered(dataset: Dataset) -> Dataset:
    info = _with_numbers(dataset.info, "row number", ROWS)
    return Dataset(info, dataset.frame.assign(**{added_column(info): np.arange(1, info.rows + 1)}))


def grouped_name(name: str, target_place: int) -> str:
    return f"{name}{MARK}near{target_place}"


def grouped(dataset: Dataset, target_place: int, groups: Array) -> Dataset:
    info = _grouped_info(dataset.info, target_place)
    return Dataset(info, dataset.frame.assign(**{added_column(info): groups.astype(np.int64) + 1}))


def joined(train: Dataset, test: Dataset) -> Dataset:
    """The training file's columns. Where the test file has no such values, its rows have gaps."""
    info, shared = _joined_info(train.info, test.info), shared_columns(train.info, test.info)
    below = test.frame[shared]
    texts = [name for name in shared if info.by_name[name].type == "text" != test.info.by_name[name].type]
    below = below.assign(**{name: _as_text(below[name]) for name in texts})
    frame = pd.concat([train.frame, below], ignore_index=True)
    part = np.repeat(["train", TEST_PART], [train.info.rows, test.info.rows])
    frame = frame.assign(**{added_column(info): part})
    columns = [column.model_copy(update={"distinct": frame[column.name].nunique()}) for column in info.columns]
    return Dataset(with_fields(info, columns=columns), frame)


def _as_text(column: "pd.Series[Any]") -> "pd.Series[Any]":
    # Before version 3, pandas would write a gap as "nan".
    return column.astype(str).str.removesuffix(".0").where(column.notna())


def shared_columns(train: DatasetInfo, test: DatasetInfo) -> list[str]:
    """Those of the training file in which the test file has values of the same kind."""
    pairs = ((column, test.by_name.get(column.name)) for column in train.columns)
    return [own.name for own, other in pairs if other and other.distinct and own.type in (other.type, "text")]


def _grouped_info(info: DatasetInfo, target_place: int) -> DatasetInfo:
    if target_place >= len(info.columns) or _NEAR.fullmatch(info.id):
        raise NotFoundError("There is no such table. Open the audit again, and follow its link.", field="dataset")
    return _with_numbers(info, "group of near copies", f"near{target_place}")


def _with_numbers(info: DatasetInfo, name: str, suffix: str) -> DatasetInfo:
    number = ColumnInfo(name=free_name(name, info.by_name), type="number", missing=0, distinct=info.rows, whole=True)
    return _changed(info, suffix, suffix, columns=(*info.columns, number))


def _joined_info(train: DatasetInfo, test: DatasetInfo) -> DatasetInfo:
    shared = set(shared_columns(train, test))
    columns = []
    for own in train.columns:
        other = test.by_name[own.name] if own.name in shared else own.model_copy(update={"missing": test.rows})
        # The true count of different values needs the rows. Until they are loaded, this one is near enough.
        counts = {"missing": own.missing + other.missing, "distinct": max(own.distinct, other.distinct)}
        columns.append(own.model_copy(update=counts | {"whole": own.whole and other.whole}))
    columns.append(ColumnInfo(name=free_name("part", train.by_name), type="text", missing=0, distinct=2))
    title, rows = f"{train.title} and {test.title}", train.rows + test.rows
    origin = "uploaded" if test.origin == "uploaded" else train.origin
    return _changed(train, test.id, test.fingerprint, columns=columns, title=title, rows=rows, origin=origin)


def _changed(info: DatasetInfo, suffix: str, content: str, **fields: object) -> DatasetInfo:
    fingerprint = hashlib.sha256(f"{info.fingerprint}{MARK}{content}".encode()).hexdigest()
    return with_fields(info, **fields, id=f"{info.id}{MARK}{suffix}", fingerprint=fingerprint, loader="")


def with_fields(info: DatasetInfo, **fields: object) -> DatasetInfo:
    """Not `model_copy`, which would keep the old columns by name."""
    return DatasetInfo.model_validate({name: getattr(info, name) for name in DatasetInfo.model_fields} | fields)


def free_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name

"""Files that hold a table in another form: gzip, a zip of one table, Parquet and JSON lines."""

import gzip
import io
import json
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO, Any

import numpy as np
import pandas as pd

from leaklab.datasets.reading.decoding import SAVE_AGAIN, is_zip
from leaklab.datasets.reading.limits import check_shape, check_unpacked, most_unpacked
from leaklab.datasets.reading.notes import Notes, listing, quote
from leaklab.errors import LabError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".ndjson", ".data")
_DOCUMENT_PARTS = (b"[Content_Types].xml", b"xl/workbook.xml", b"mimetypeapplication/")
_MOST_MEMBERS = 1_000
_CHUNK_BYTES = 1 << 20
_BATCH_ROWS = 512


def unpacked(content: bytes, file_name: str, notes: Notes) -> tuple[bytes, str]:
    """What a gzip or a zip holds, and its name. Any other file stays as it is, and so does a workbook."""
    try:
        if content.startswith(b"\x1f\x8b"):
            return _within_limit(gzip.open(io.BytesIO(content)), len(content)), file_name.removesuffix(".gz")
        if not is_zip(content) or any(part in content for part in _DOCUMENT_PARTS):
            return content, file_name
        if content.count(b"PK\x01\x02") > _MOST_MEMBERS:
            raise LabError("This zip holds very many files. Unpack it, and choose the table.", field="file")
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            member = _only_table(archive)
            check_unpacked(member.file_size, len(content))
            notes.add(f"The table is {quote(PurePosixPath(member.filename).name)}, from inside the zip.")
            return _within_limit(archive.open(member), len(content)), member.filename
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise LabError(f"This packed file is damaged or has a password. {SAVE_AGAIN}", field="file") from error


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # A Mac adds a hidden file beside each real one.
    files = [one for one in archive.infolist() if not one.is_dir() and PurePosixPath(one.filename).name[:1] != "."]
    tables = [one for one in files if one.filename.lower().endswith(TABLE_SUFFIXES)] or files
    if len(tables) != 1:
        held = f"holds {listing([one.filename for one in tables])}" if tables else "is empty"
        raise LabError(f"This zip {held}. Unpack it, and choose one table.", field="file")
    if tables[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile unpacks the other methods without a bound.
        raise LabError("This zip is packed in an unusual way. Unpack it, and choose the table.", field="file")
    return tables[0]


def _within_limit(stream: IO[bytes] | gzip.GzipFile, packed: int) -> bytes:
    content, most = io.BytesIO(), most_unpacked(packed)
    with stream:
        while content.tell() <= most and (chunk := stream.read(_CHUNK_BYTES)):
            content.write(chunk)
    check_unpacked(content.tell(), packed)
    return content.getvalue()


def is_parquet(content: bytes) -> bool:
    return content.startswith(b"PAR1\x15")


def parquet_frame(content: bytes) -> pd.DataFrame:
    # Not pyarrow: once that is installed, pandas loads it into every worker, and it reserves much address space.
    try:
        from arro3.core import Table
        from arro3.io import read_parquet
    except ImportError:
        raise LabError("Reading Parquet needs the package arro3-io. Run pip install arro3-io.", field="file") from None
    damaged = LabError(f"This Parquet file is damaged or cut short. {SAVE_AGAIN}", field="file")
    if not content.endswith(b"PAR1"):
        raise damaged
    try:
        reader, batches, size, rows = read_parquet(io.BytesIO(content), batch_size=_BATCH_ROWS), [], 0, 0
        schema = reader.schema
        for batch in reader:
            size, rows = size + batch.nbytes, rows + batch.num_rows
            check_shape(rows, batch.num_columns)
            check_unpacked(size, len(content))
            batches.append(batch)
        table = Table.from_batches(batches, schema=schema)
        # pandas saves an index that has no name under this one.
        names = [name for name in table.column_names if not name.startswith("__index_level_")]
        return pd.DataFrame({name: _values(table[name]) for name in names}, copy=False)
    except (LabError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # The reader is written in Rust, whose panics are no Exception.
        raise damaged from error


def _values(column: Any) -> Any:
    try:
        return np.asarray(column.to_numpy())
    except (ValueError, NotImplementedError):  # Gaps, or a type that NumPy lacks.
        return pd.Series(column.to_pylist(), dtype=object)


def json_lines_frame(text: str) -> pd.DataFrame:
    records, names = [], dict[str, None]()
    for number, line in enumerate(io.StringIO(text), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise LabError(
                f"This file is JSON, but line {number:,} is no whole record. Save one record on each line, as "
                "JSON lines do, or save the table as CSV.",
                field="file",
            )
        records.append(record)
        names.update(dict.fromkeys(record))
        check_shape(len(records), len(names))
    # JSON can hold half of a letter, which no page could show.
    return pd.DataFrame(records, columns=list(names), dtype=object).rename(columns=_whole).map(_whole)


def _whole(value: Any) -> Any:
    return value.encode(errors="replace").decode() if isinstance(value, str) else value

"""A person's script or notebook, ready to be run again and again."""

import linecache
import os
import re
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leaklab.codecheck.document import MOST_BYTES, from_bytes
from leaklab.codecheck.parsing import parse
from leaklab.errors import LabError
from leaklab.proving.changes import RowChange
from leaklab.proving.inside.arrays import ArrayFile
from leaklab.proving.recording import Line, Recording
from leaklab.proving.report import FilePlace
from leaklab.proving.sandbox import Sandbox, ScratchCopy
from leaklab.words import shorten

CELL = "<cell {}>"


class Program:
    def __init__(self, path: Path, arguments: Sequence[str], sandbox: Sandbox, scratch: Path, deadline: float) -> None:
        if not path.is_file():
            raise LabError(f"There is no file {path}. Give a Python script (.py) or a notebook (.ipynb).")
        with path.open("rb") as file:
            document = from_bytes(file.read(MOST_BYTES + 1), path.name)
        self.path, self.runs = path, 0
        self.stopped: list[str] = []
        self.skipped: list[Line] = []
        self._real = path.parent.resolve() / path.name
        self._arguments, self._sandbox, self._scratch, self._deadline = list(arguments), sandbox, scratch, deadline
        self._cells: dict[str, str] | None = None
        if document.notebook:
            cells = {CELL.format(number): cell for number, cell in enumerate(parse(document), 1)}
            self._cells = {name: "\n".join(cell.lines) for name, cell in cells.items() if cell.body or cell.skipped}
            self.skipped = [
                (name, line) for name, cell in cells.items() for line, why in cell.skipped if why == "elsewhere"
            ]
        # A script starts where `python` would be typed, and a notebook in its own folder.
        here = Path.cwd().resolve()
        is_above = self._real.is_relative_to(here)
        self._folder = here if is_above and not document.notebook else self._real.parent
        above = self._real.parents[:3]
        self._project = next(
            (one for one in above if (one / "pyproject.toml").is_file() or (one / "src").is_dir()), None
        )
        top = self._project if self._project and self._folder.is_relative_to(self._project) else self._folder
        self._copy = ScratchCopy(top, scratch / "work" / "files")
        self._first: Recording | None = None
        self._made_table: str | None = None

    def start_from(self, made_table: str) -> Recording:
        """Begins afresh, taking a table that the code makes, known by its key, as if it had been read."""
        self._first, self._made_table = None, made_table
        return self.run()

    def run(self, change: RowChange | None = None, stop: str | None = None) -> Recording:
        """With a change, or after the first time, it keeps to the first run's splits. `stop` is a call's key."""
        self.runs += 1
        record, aside = self._scratch / "work" / f"run-{self.runs}", self._scratch / "work" / "aside"
        for folder in (record, aside):
            folder.mkdir()
        changed = ArrayFile(record / "changes")
        changes: dict[int, list[Any]] = {}
        for column, rows, new, copied in change.cells() if change else ():
            changes.setdefault(column.read, []).append((column.at, changed.add(rows), changed.add(new), copied))
        project = self._copy.copy_of(self._project or self._folder)
        job = {
            "file": str(self._copy.copy_of(self._real)),
            "cells": self._cells,
            "arguments": self._arguments,
            "folder": str(self._copy.copy_of(self._folder)),
            "more_path": [str(project / "src"), str(project)],
            "scratch": str(self._scratch / "work"),
            "aside": str(aside),
            "record": str(record),
            "began": time.time(),
            "changes": changes if self._first else None,
            "changes_file": str(changed.path),
            "splits": self._first.splits if self._first else {},
            "splits_file": self._first and str(self._first.file.path),
            "stop": stop,
            # Where one row is in question, the marks of the columns are of that row.
            "alone": int(change.rows[0]) if change and change.is_of_one_row else None,
            "made_table": self._made_table,
        }
        recording = Recording.load(record, self._sandbox.run(job, self._deadline))
        self._first = self._first or recording
        self.stopped = list(dict.fromkeys([*self.stopped, *map(self.in_own_paths, recording.stopped)]))
        shutil.rmtree(aside)
        self._copy.reset()
        return recording

    def place(self, line: Line | None) -> FilePlace:
        """`file` is written as the program's own path is: in full, or from the current folder."""
        file, number = line or (next(iter(self._cells)) if self._cells else str(self._real), 1)
        if self._cells and file in self._cells:
            return FilePlace(file=None, cell=int(re.sub(r"\D", "", file)), line=number)
        real = Path(os.path.normpath(self._copy.original(Path(file))))
        if real == self._real:
            return FilePlace(file=None, cell=None, line=number)
        return FilePlace(file=str(real) if self.path.is_absolute() else os.path.relpath(real), cell=None, line=number)

    def text(self, line: Line) -> str:
        return "".join(self._lines(line[0])[line[1] - 1 : line[1]]).strip()

    def mentions(self, word: str, line: Line) -> bool:
        """Whether the program, or the file of that line, holds the word."""
        files = [line[0], *(self._cells or [str(self._real)])]
        return any(word in text for file in files for text in self._lines(file))

    def _lines(self, file: str) -> list[str]:
        if self._cells and file in self._cells:
            return self._cells[file].split("\n")
        return linecache.updatecache(str(self._copy.original(Path(file))))

    def cause(self, error: dict[str, Any]) -> str:
        return shorten(self.in_own_paths(error["cause"]), 300).rstrip(".") + "."

    def in_own_paths(self, text: str) -> str:
        return text.replace(str(self._copy.top) + os.sep, self._real.anchor)

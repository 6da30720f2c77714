"""The files that belong together. Each is read and parsed once, and nothing outside them is read."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from leaklab.codecheck.document import MOST_BYTES, Document, from_bytes
from leaklab.codecheck.parsing import Cell, parse
from leaklab.errors import LabError
from leaklab.words import shorten

SUFFIXES = (".py", ".ipynb")
NOT_YOURS = ("node_modules", "site-packages", "__pycache__", "venv", "__MACOSX")
MOST_NEIGHBOURS = 2000
"""So many files are searched for the one that writes a table."""
MOST_STEPS = 3
"""A script that is more folders away than this belongs to other work."""
_MARKS = ("pyproject.toml", "setup.py", ".git", "src")
_WRITES = re.compile(rb"\b(to_(csv|pickle|parquet|excel|feather|json|hdf)|dump|save(z\w*|txt)?)\(")


@dataclass(eq=False)
class SourceFile:
    name: str
    """From the project's top, with forward slashes."""
    document: Document
    cells: list[Cell]
    first: int
    """Where its cells start among the project's."""


class Project:
    """Files that are held in memory, by their names."""

    def __init__(self, contents: Mapping[str, bytes | Document] | None = None) -> None:
        self.cells: list[Cell] = []
        """Those of every file that was opened so far. A place's cell is a position here."""
        self._contents = dict(contents or {})
        self._opened: dict[str, SourceFile | LabError] = {}

    @cached_property
    def names(self) -> list[str]:
        return sorted(self._contents)

    @cached_property
    def _folders(self) -> set[str]:
        return {name[:at] for name in self.names for at, sign in enumerate(name) if sign == "/"}

    def has_file(self, name: str) -> bool:
        return name in self._contents

    def has_folder(self, name: str) -> bool:
        return name in self._folders

    def content(self, name: str) -> bytes | Document:
        return self._contents[name]

    def open(self, name: str) -> SourceFile:
        if name not in self._opened:
            try:
                content = self.content(name)
                self.put(name, content if isinstance(content, Document) else from_bytes(content, name))
            except LabError as error:
                self._opened[name] = error
        if isinstance(found := self._opened[name], LabError):
            raise found.with_traceback(None)
        return found

    def put(self, name: str, document: Document) -> None:
        """From now on the file reads as this."""
        cells = parse(document)
        for number, cell in enumerate(cells, 1):
            cell.file, cell.number = name, number if document.notebook else None
        self._opened[name] = SourceFile(name, document, cells, len(self.cells))
        self.cells += cells

    def search_path(self, script: str) -> list[str]:
        """The folders in which a script's imports are looked for: its own, those above it, and their `src`."""
        folders = [posixpath.dirname(script)]
        while folders[-1]:
            folders.append(posixpath.dirname(folders[-1]))
        return [*folders, *(posixpath.join(folder, "src") for folder in folders)]

    def may_write(self, file_name: str, reader: str) -> list[str]:
        """The files worth following to see whether they write this one. A helper may hold its name, or the writing."""
        texts = {name: text for name, text in self._texts.items() if name != reader}
        naming = [name for name, text in texts.items() if file_name.encode(errors="replace") in text]
        if not naming or not self._writing - {reader}:
            return []
        stems = {Path(name).stem.encode(errors="replace") for name in self._writing if name.endswith(".py")}
        using = [name for name, text in texts.items() if name in self._writing or any(stem in text for stem in stems)]
        near = [name for name in using if _steps_between(name, reader) <= MOST_STEPS]
        return sorted(near, key=lambda name: (_steps_between(name, reader), name not in naming))

    def is_imported(self, name: str) -> bool:
        """Whether another file seems to import this one."""
        stem = re.escape(Path(name).stem.encode(errors="replace"))
        sign = re.compile(rb"\b(?:from|import) [\w., ]{0,200}?\b" + stem + rb"\b")
        return name.endswith(".py") and any(sign.search(text) for other, text in self._texts.items() if other != name)

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        texts = {}
        for name in self.names[:MOST_NEIGHBOURS]:
            try:
                content = self.content(name)
            except LabError:
                continue
            texts[name] = content if isinstance(content, bytes) else "\n".join(content.cells).encode()
        return texts

    @cached_property
    def _writing(self) -> set[str]:
        return {name for name, text in self._texts.items() if _WRITES.search(text)}


class FolderProject(Project):
    """A folder on disk. Unless it is `deep`, only the files directly in it are searched for a table's writer."""

    def __init__(self, root: Path, *, deep: bool) -> None:
        super().__init__()
        self.root, self._deep = root, deep
        self._inside = os.path.realpath(root)

    @cached_property
    def names(self) -> list[str]:
        found = (path for path in code_files(self.root, deep=self._deep) if isinstance(path, Path))
        names = (path.relative_to(self.root).as_posix() for path in islice(found, MOST_NEIGHBOURS))
        return [name for name in names if self.has_file(name)]

    def holds(self, path: Path) -> bool:
        """A link may lead out."""
        return Path(os.path.realpath(path)).is_relative_to(self._inside)

    def has_file(self, name: str) -> bool:
        return os.path.isfile(self.root / name) and self.holds(self.root / name)  # noqa: PTH113

    def has_folder(self, name: str) -> bool:
        return os.path.isdir(self.root / name) and self.holds(self.root / name)  # noqa: PTH112

    def content(self, name: str) -> bytes | Document:
        if name not in self._contents:
            try:
                with (self.root / name).open("rb") as file:
                    self._contents[name] = file.read(MOST_BYTES + 1)
            except OSError as error:
                raise LabError(f"{shorten(Path(name).name, 200)} cannot be read: {error.strerror}.") from None
        return self._contents[name]


def _steps_between(a: str, b: str) -> int:
    mine, theirs = a.split("/")[:-1], b.split("/")[:-1]
    shared = max(length for length in range(len(mine) + 1) if mine[:length] == theirs[:length])
    return len(mine) + len(theirs) - 2 * shared


def is_yours(folder: str) -> bool:
    return not folder.startswith(".") and folder not in NOT_YOURS


def code_files(top: Path, *, deep: bool = True) -> Iterator[Path | OSError]:
    """A folder's scripts and notebooks, its links to folders, and the error of each folder that cannot be opened."""
    errors: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=errors.append):
        is_environment = "pyvenv.cfg" in names
        folders[:] = sorted(filter(is_yours, folders)) if deep and not is_environment else []
        links = [name for name in folders if Path(folder, name).is_symlink()]
        yield from (Path(folder, name) for name in sorted(names + links) if name.endswith(SUFFIXES) or name in links)
    yield from errors


def project_root(folder: Path) -> Path | None:
    """The nearest folder, from this one up, that is marked as the top of a project. A home folder never is."""
    home, top = Path(os.path.expanduser("~")), None  # noqa: PTH111
    above = [each for each in (folder, *folder.parents) if each.name and each != home]
    in_package = True
    steps = 3
    for each in above:
        if any(os.path.exists(each / mark) for mark in _MARKS):  # noqa: PTH110
            return each
        if in_package := in_package and os.path.exists(each / "__init__.py"):  # noqa: PTH110
            top = each.parent
        elif not (steps := steps - 1):
            break
    return top

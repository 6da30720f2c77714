"""The code check as jobs. They are never cached, because code is never kept."""

import json
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field

from leaklab.codecheck import archives, editor, fixing
from leaklab.codecheck.checking import Checker, as_one, check_document
from leaklab.codecheck.document import Document, NoCodeError, from_bytes, from_text
from leaklab.codecheck.project import Project
from leaklab.codecheck.report import CodeCheck, GapFilter
from leaklab.datasets.reading import ReadOptions, read_table
from leaklab.errors import LabError
from leaklab.lab.jobs.job import Context, Job

Files = tuple[tuple[str, bytes], ...]
_BARE_NOTEBOOK = {
    "cells": [{"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": "pass"}],
    **{"metadata": {}, "nbformat": 4, "nbformat_minor": 4},
}


class SentCode(BaseModel):
    source: str = Field("", repr=False)
    files: Files = Field((), repr=False)

    @property
    def is_project(self) -> bool:
        return len(self.files) > 1 or any(archives.is_zip(name) for name, _ in self.files)

    def unpacked(self, *, whole: bool = False) -> dict[str, bytes]:
        """The files by name, with a zip's in its place. Unless `whole`, only the code."""
        if len(self.files) == 1 and self.is_project:
            files = archives.read_zip(self.files[0][1], (lambda name: True) if whole else archives.is_code)
        elif self.is_project and any(archives.is_zip(name) for name, _ in self.files):
            raise LabError("Give one zip, or several files that are not zips.")
        else:
            files = {archives.member_name(name): content for name, content in self.files}
        if len(self.files) > 1 and len(files) < len(self.files):
            raise LabError("Two of the files have the same name. Give their folder as a zip.")
        if not whole and not (files := archives.code_in(files)):
            raise NoCodeError("There is no script (.py) or notebook (.ipynb) among these files.")
        return files


class ShownCode(BaseModel):
    check: CodeCheck
    lines: list[tuple[editor.EditorLine, str]]
    """What the page's editor holds."""


class MendedFile(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    content: bytes


class _CodeJob:
    cached: ClassVar[bool] = False

    def advice(self) -> str:
        return "Check a shorter part of the code."


class RunCodeCheck(_CodeJob, Job[CodeCheck]):
    code: SentCode

    def compute(self, context: Context) -> CodeCheck:
        if self.code.is_project:
            project = Project(self.code.unpacked())
            return as_one(Checker(project).check_all(project.names))
        return check_document(_lone(self.code.files) if self.code.files else from_text(self.code.source))


class ShowCode(_CodeJob, Job[ShownCode]):
    code: SentCode

    def compute(self, context: Context) -> ShownCode:
        code = self.code
        project = Project(
            code.unpacked() if code.is_project else {"": _lone(code.files)} if code.files else editor.read(code.source)
        )
        if project.names == [""]:
            return ShownCode(check=Checker(project).check(""), lines=editor.lines_of({"": project.open("").document}))
        checks = Checker(project).check_all(project.names)
        # Typed files keep their order, and their place even while they cannot be read.
        typed = {} if code.files else editor.read(code.source)
        read = {name: project.open(name).document for name, each in checks.items() if isinstance(each, CodeCheck)}
        return ShownCode(check=as_one(checks), lines=editor.lines_of(typed or read))


class SaveCode(_CodeJob, Job[MendedFile]):
    """The editor's text, put back into the files that it came from."""

    code: SentCode

    def compute(self, context: Context) -> MendedFile:
        documents, sent = editor.read(self.code.source), self.code
        if document := documents.get(""):
            name, original = sent.files[0] if sent.files and not sent.is_project else ("", b"")
            if not original or from_bytes(original, name).notebook != document.notebook:
                name, original = "mended.ipynb" if document.notebook else "mended.py", b""
            return MendedFile(name=name, content=_saved(original, name, document))
        files = sent.unpacked(whole=True) if sent.is_project else {}
        files |= {name: _saved(files.get(name, b""), name, document) for name, document in documents.items()}
        is_zip = len(sent.files) == 1 and sent.is_project
        return MendedFile(name=sent.files[0][0] if is_zip else "mended.zip", content=archives.write_zip(files))


class DropGaps(Job[MendedFile]):
    """A table without the rows that the code's `dropna` would drop. No block does that."""

    cached: ClassVar[bool] = False
    handles_a_file: ClassVar[bool] = True

    name: str
    content: bytes = Field(repr=False)
    filters: tuple[GapFilter, ...]

    def compute(self, context: Context) -> MendedFile:
        frame = read_table(self.content, ReadOptions(), self.name).frame
        for each in self.filters:
            looked_at = [name for name in each.columns or frame.columns if name in frame and name not in each.without]
            frame = frame.dropna(subset=looked_at)
        if frame.empty:
            raise LabError("Every row of this table has a gap, so your code's dropna would leave none.")
        return MendedFile(
            name=f"{self.name.rpartition('.')[0] or self.name} without gaps.csv",
            content=frame.to_csv(index=False).encode(),
        )


def _lone(files: Files) -> Document:
    return from_bytes(files[0][1], files[0][0])


def _saved(original: bytes, name: str, document: Document) -> bytes:
    if not original.strip() and not document.notebook:
        return document.cells[0].encode()
    return fixing.saved(original or json.dumps(_BARE_NOTEBOOK, indent=1).encode(), name, document)

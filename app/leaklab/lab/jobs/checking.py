"""The code check as a job. It is never cached, because code is never kept."""

from typing import ClassVar

from pydantic import BaseModel, Field

from leaklab.codecheck import document as documents
from leaklab.codecheck.checking import check_document
from leaklab.codecheck.report import CodeCheck
from leaklab.lab.jobs.job import Context, Job


class _Reading:
    def advice(self) -> str:
        return "Check a shorter part of the code."


class Shown(BaseModel):
    check: CodeCheck
    text: str
    """What the page's editor holds."""
    places: list[tuple[int | None, int]]
    """The cell and line of each of its lines. Line 0 is a cell's heading."""


class RunCodeCheck(_Reading, Job[CodeCheck]):
    cached: ClassVar[bool] = False
    content: bytes | str = Field(repr=False)
    name: str = Field("", repr=False)

    def compute(self, context: Context) -> CodeCheck:
        given = self.content
        return check_document(
            documents.from_text(given) if isinstance(given, str) else documents.from_bytes(given, self.name)
        )


class ShowCode(_Reading, Job[Shown]):
    cached: ClassVar[bool] = False
    content: bytes | str = Field(repr=False)
    name: str = Field("", repr=False)

    def compute(self, context: Context) -> Shown:
        given = self.content
        document = documents.from_editor(given) if isinstance(given, str) else documents.from_bytes(given, self.name)
        first = 0 if document.notebook else 1
        places = [
            (number if document.notebook else None, line)
            for number, cell in enumerate(document.cells, 1)
            for line in range(first, cell.count("\n") + 2)
        ]
        return Shown(check=check_document(document), text=document.as_text(), places=places)

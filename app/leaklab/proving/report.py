"""What a proof answers. Its statuses, codes and places are the code check's."""

from typing import Literal

from pydantic import BaseModel, Field

from leaklab.codecheck.report import Place
from leaklab.leaks.catalogue import LEAKS, LeakCode, Tone


class FilePlace(Place):
    file: str | None = Field(description="Set when the line is in another file than the one that was run.")

    def named(self, path: str) -> str:
        return f"{path}, cell {self.cell}, line {self.line}" if self.cell else f"{self.file or path}:{self.line}"


class RowCounts(BaseModel):
    changed: int
    watched: int = Field(description="Rows that should not have moved.")
    moved: int


class ProvenLeak(FilePlace):
    code: LeakCode
    message: str = Field(description="What the line does.")
    evidence: str = Field(description="What was changed, and what moved.")
    why: str
    fix: str
    source: str = Field(description="The line itself.")
    rows: RowCounts | None = None

    @property
    def title(self) -> str:
        return LEAKS[self.code].name

    @property
    def tone(self) -> Tone:
        return LEAKS[self.code].tone


class Probe(BaseModel):
    changed: str
    moved: str
    rows: RowCounts | None = None

    @property
    def sentence(self) -> str:
        return f"Changing {self.changed} moved {self.moved}."


class NotProbed(FilePlace):
    message: str


class CodeProof(BaseModel):
    path: str
    status: Literal["found", "clear", "unsure", "no_evaluation"]
    summary: str
    runs: int
    findings: list[ProvenLeak]
    notes: list[ProvenLeak] = Field(description="Leaks into rows that only help to choose, when a fair test follows.")
    probes: list[Probe]
    not_followed: list[NotProbed]
    stopped: list[str] = Field(description="What the code was kept from doing.")
    traceback: str | None = Field(description="If the code failed as it stands.")

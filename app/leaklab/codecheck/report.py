"""What a check answers."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from leaklab.leaks.catalogue import (
    LEAKS,
    CheckCode,
    Tone,
)

IgnoredBy = Literal["comment", "setting", "baseline"]


class Place(BaseModel):
    file: str | None = Field(None, description="Set when the line is in another file than the one that was checked.")
    cell: int | None = Field(description="Counts code cells from 1. Null for a script.")
    line: int = Field(description="Counts from 1 within the cell.")


class Edit(Place):
    """Lines to take out and to put in. With none to take out, the new ones go in above `line`."""

    remove: list[str] = []
    add: list[str] = []


class CodeFinding(Place):
    code: CheckCode
    source: str = Field(description="The line itself.")
    title: str = Field(description="What the line does, in a few words.")
    message: str = Field(description="What happened.")
    why: str = Field(description="Why it matters.")
    fix: str = Field(description="What to do.")
    edits: list[Edit] = Field(description="The mend in the code's own names, where every later line keeps its meaning.")
    path: list[Place] = Field(description="The lines between this one and the model.")
    scored: Place = Field(description="Where the model is tested.")
    large: bool = Field(description="Whether this kind often moves a score by much.")
    lesson: str = Field(description="The slug of the lesson that shows it.")

    @property
    def tone(self) -> Tone:
        return LEAKS[self.code].tone


class IgnoredFinding(CodeFinding):
    by: IgnoredBy = Field(description="What set it aside.")


class NotFollowed(Place):
    message: str


class LineNote(Place):
    """What one line does with rows."""

    role: Literal["learns", "holds_back", "scores"]
    rows: Literal["train", "all", "test"] | None = Field(None, description="The rows that it learns from.")
    text: str


class Omission(BaseModel):
    """A part of the code that its recipe lacks."""

    code: str
    line: int | None
    name: str = Field(description="The step or the columns, if it is about some.")


class GapFilter(BaseModel):
    """A `dropna`: the rows that have a gap in these columns are left out."""

    columns: list[str] = Field(description="Empty for all columns.")
    without: list[str] = Field(description="Columns that the code had dropped by then.")


class CodeCheck(BaseModel):
    status: Literal["found", "clear", "unsure", "no_evaluation"]
    summary: str
    findings: list[CodeFinding] = Field(description="The worst first.")
    notes: list[CodeFinding] = Field(description="Advice that leaves the status alone.")
    ignored: list[IgnoredFinding]
    not_followed: list[NotFollowed]
    lines: list[LineNote]
    recipe: dict[str, Any] | None = Field(description="If the builder has blocks for it. A file has no `dataset`.")
    recipe_notes: list[str] = Field(description="What the recipe leaves out or approximates, or why there is none.")
    recipe_omissions: list[Omission] = Field(description="For each note on what is left out altogether.")
    recipe_gaps: list[GapFilter] = Field(description="The rows that the code drops and the recipe does not.")
    data_file: str | None = Field(description="The name of the file that the recipe's rows come from.")
    read_with: list[str] = Field([], description="For a helper module: the scripts from which its code was followed.")

"""What a check answers."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from leaklab.leaks.catalogue import (
    LEAKS,
    CheckCode,
    Tone,
)


class Place(BaseModel):
    cell: int | None = Field(description="Counts code cells from 1. Null for a script.")
    line: int = Field(description="Counts from 1 within the cell.")


class Edit(Place):
    """Lines to take out and to put in. With none to take out, the new ones go in above `line`."""

    remove: list[str] = []
    add: list[str] = []


class CodeFinding(Place):
    code: CheckCode
    title: str = Field(description="What the line does, in a few words.")
    message: str = Field(description="What happened.")
    why: str = Field(description="Why it matters.")
    fix: str = Field(description="What to do.")
    edits: list[Edit] = Field(description="The mend in the code's own names, where it can be written out.")
    path: list[Place] = Field(description="The lines between this one and the model.")
    scored: Place = Field(description="Where the model is tested.")
    large: bool = Field(description="Whether this kind often moves a score by much.")
    lesson: str = Field(description="The slug of the lesson that shows it.")

    @property
    def tone(self) -> Tone:
        return LEAKS[self.code].tone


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


class CodeCheck(BaseModel):
    status: Literal["found", "clear", "unsure", "no_evaluation"]
    summary: str
    findings: list[CodeFinding] = Field(description="The worst first.")
    not_followed: list[NotFollowed]
    lines: list[LineNote]
    recipe: dict[str, Any] | None = Field(description="If the builder has blocks for it. A file has no `dataset`.")
    recipe_notes: list[str] = Field(description="What the recipe leaves out or approximates, or why there is none.")
    recipe_omissions: list[Omission] = Field(description="For each note on what is left out altogether.")
    data_file: str | None = Field(description="The name of the file that the recipe's rows come from.")

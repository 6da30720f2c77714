"""Scripts with a leak: find the line, then mend it in place. They are read, and never run."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, ClassVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from leaklab.engine.dataset import ColumnInfo
from leaklab.errors import LabError
from leaklab.lab.course.item import MOST_CODE_LINES, CodeText, ItemWithEvidence, Line, Markdown
from leaklab.lab.course.questions import Question
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.mends.by_the_check import leaking_lines, verdict_by_the_check
from leaklab.lab.mends.judging import MendJudge, MendVerdict
from leaklab.lab.mends.terms import StuckError
from leaklab.lab.tables.catalog import Catalog
from leaklab.words import count

LONGEST_MEND = 12_000
NO_WORK = ("#", "import ", "from ")

LineNumber = Annotated[int, Field(ge=1, le=MOST_CODE_LINES)]
LineNumbers = Annotated[tuple[LineNumber, ...], Field(max_length=MOST_CODE_LINES, fail_fast=True)]


class Exercise(ItemWithEvidence):
    title: Line
    story: Markdown = Field("", description="Markdown.")
    code: CodeText = Field(description="Python with a leak that `leaklab check` finds. Imports may be left out.")
    lines: LineNumbers = Field(min_length=1, description="The lines that leak, from 1.")
    solution: CodeText = Field(description="The code, mended. It is shown with the answer.")
    hint: Markdown = ""
    explanation: Markdown = ""

    @field_validator("code", "solution")
    @classmethod
    def _short(cls, code: str) -> str:
        if not 0 < len(code.strip().splitlines()) <= MOST_CODE_LINES:
            raise ValueError(f"give 1 to {MOST_CODE_LINES} lines of code")
        return code.rstrip()

    def leaks(self) -> list[set[int]]:
        """The lines that may stand for each. Where the check now disagrees with a stored course, that wins."""
        with suppress(StuckError):
            if not any(misses(found := leaking_lines(self.code), set(self.lines))):
                return found
        return [{line} for line in self.lines]

    def judge(self, table: Iterable[ColumnInfo] = ()) -> MendJudge:
        """The table of its evidence is taken for the one that its code reads, if that fits. Raises StuckError."""
        with suppress(StuckError):
            return MendJudge(self.code, self.solution, self.lines, table)
        return MendJudge(self.code, self.solution, self.lines)

    def verdict(self, source: str, table: Iterable[ColumnInfo] = ()) -> MendVerdict:
        try:
            return self.judge(table).verdict(source)
        except StuckError:
            return verdict_by_the_check(self.code, self.solution, source)

    def as_question(self) -> Question | None:
        """A vote on its lines. There is none if it has several leaks, or more lines than a question has options."""
        numbered = [(number, line.strip()) for number, line in enumerate(self.code.split("\n"), 1)]
        shown = [(number, line) for number, line in numbered if line and not line.startswith(NO_WORK)]
        options = [
            {
                "text": line,
                "right": number in self.lines,
                "explanation": self.explanation if number in self.lines else "",
            }
            for number, line in shown
        ]
        text = f"{self.story} **Which line leaks?**"
        try:
            return Question(id=self.id, kind="code", text=text, options=options, evidence=self.evidence)
        except ValidationError:
            return None


class ExerciseMark(BaseModel):
    found: bool = Field(description="Every leaking line was picked, and no other.")
    mended: bool
    followed: bool = Field(description="False if the code could not be read, so that the mend was not judged.")
    about_lines: str
    about_mend: str

    @property
    def share(self) -> float:
        return (self.found + self.mended) / 2


class MarkExercise(Job[ExerciseMark]):
    """It is never cached, because a person's code is not kept."""

    cached: ClassVar[bool] = False

    exercise: Exercise
    lines: LineNumbers
    source: str = Field(repr=False)
    coaching: bool = False
    """Say which line still leaks, and why. That gives the answer away."""

    def seconds(self, catalog: Catalog) -> float:
        if len(self.source) > LONGEST_MEND:
            raise LabError(f"The code is over the limit of {LONGEST_MEND:,} characters. Shorten it.", field="source")
        return 0.02

    def datasets(self) -> set[str]:
        return {run.recipe.dataset for run in self.exercise.evidence}

    def advice(self) -> str:
        return "Write the mend in a plainer way."

    def compute(self, context: Context) -> ExerciseMark:
        table = [column for name in self.datasets() for column in context.catalog.info(name).columns]
        verdict = self.exercise.verdict(self.source, table)
        missed, stray = misses(self.exercise.leaks(), set(self.lines))
        return ExerciseMark(
            found=not missed and not stray,
            mended=verdict.kind == "mended",
            followed=verdict.kind != "unvouched",
            about_lines=_about_lines(len(set(self.lines)), missed, stray),
            about_mend=about_mend(verdict, coaching=self.coaching),
        )


def misses(leaks: list[set[int]], picked: set[int]) -> tuple[int, int]:
    """How many leaks have no picked line, and how many picked lines have no leak."""
    return sum(not lines & picked for lines in leaks), len(picked.difference(*leaks))


def _about_lines(picked: int, missed: int, stray: int) -> str:
    if not picked:
        return "No line is picked yet."
    if stray == picked:
        return "That line does not leak." if picked == 1 else "None of those lines leaks."
    if stray:
        return f"You picked {count(stray, 'line that does', 'lines that do')} not leak."
    return "Right so far, but another line leaks too." if missed else "You found what leaks."


def about_mend(verdict: MendVerdict, *, coaching: bool) -> str:
    kind, line, message = verdict
    if kind == "leaks":
        return f"Line {line} still leaks. {message}" if coaching else "Not mended yet: the code still leaks."
    return f"Line {line}: {message}" if line else message

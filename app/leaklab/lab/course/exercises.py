"""Scripts with a leak: find the line, then mend it in place. The code check is the judge, so nothing is run."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from leaklab.codecheck.rewrites import Script, Shortfall, shortfall
from leaklab.errors import LabError
from leaklab.lab.course.item import MOST_CODE_LINES, CodeText, ItemWithEvidence, Line, Markdown
from leaklab.lab.course.questions import Question
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.tables.catalog import Catalog
from leaklab.words import count

LONGEST_MEND = 12_000
NO_WORK = ("#", "import ", "from ")

LineNumber = Annotated[int, Field(ge=1, le=MOST_CODE_LINES)]
LineNumbers = Annotated[tuple[LineNumber, ...], Field(max_length=MOST_CODE_LINES, fail_fast=True)]

SHORTFALLS = {
    "syntax": "Line {line} does not read as Python. Check its brackets, quotes and indent.",
    "too_early": "Line {line} uses {detail} before any line has made it. Move it further down.",
    "unknown_name": "Line {line} uses {detail}, which no line makes. Check its spelling, or import it.",
    "other_answers": "Line {line} compares some rows with the answers of other rows. Check which X goes with which y.",
    "unsure": "Line {line} cannot be judged. {detail} Try a plainer way to write it.",
    "leaks": "Not mended yet: the code still leaks.",
    "untested": "Keep the model, and score it on rows that are held back.",
    "other_data": "Keep the table and the target as they were.",
    "step_gone": "Keep the step that leaked, and make it honest. The model must still get its result.",
}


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

    def advice(self) -> str:
        return "Write the mend in a plainer way."

    def compute(self, context: Context) -> ExerciseMark:
        original = Script(self.exercise.code)
        short = shortfall(original, Script(self.source))
        missed, stray = misses(original, set(self.lines))
        return ExerciseMark(
            found=not missed and not stray,
            mended=short is None,
            followed=not (short and short.is_unreadable),
            about_lines=_about_lines(len(set(self.lines)), missed, stray),
            about_mend=about_mend(short, coaching=self.coaching),
        )


def misses(script: Script, picked: set[int]) -> tuple[int, int]:
    """How many leaks have no picked line, and how many picked lines have no leak."""
    leaks = script.faulty_lines()
    return sum(not lines & picked for lines in leaks), len(picked.difference(*leaks))


def _about_lines(picked: int, missed: int, stray: int) -> str:
    if not picked:
        return "No line is picked yet."
    if stray == picked:
        return "That line does not leak." if picked == 1 else "None of those lines leaks."
    if stray:
        return f"You picked {count(stray, 'line that does', 'lines that do')} not leak."
    return "Right so far, but another line leaks too." if missed else "You found what leaks."


def about_mend(short: Shortfall | None, *, coaching: bool) -> str:
    if short is None:
        return "Mended. No line learns from the rows that the model is tested on."
    words = "Line {line} still {detail}" if coaching and short.code == "leaks" else SHORTFALLS[short.code]
    return words.format(line=short.line, detail=short.detail)

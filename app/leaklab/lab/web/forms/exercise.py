"""Reads a code exercise's form. In practice, the line is found and then mended, with help at each try."""

from dataclasses import dataclass
from typing import NamedTuple

from fastapi import Request
from starlette.datastructures import FormData

from leaklab.errors import BusyError, LabError
from leaklab.lab.course.exercises import Exercise, ExerciseMark, MarkExercise
from leaklab.lab.course.item import MOST_CODE_LINES
from leaklab.lab.jobs.runs import Results
from leaklab.lab.web.computing import JobClient

LONGEST_ECHO = 100_000
LINE_NUMBERS = {str(number): number for number in range(1, MOST_CODE_LINES + 1)}


class ExerciseAttempt(NamedTuple):
    lines: tuple[int, ...]
    source: str


def read_attempt(form: FormData) -> ExerciseAttempt:
    lines = {LINE_NUMBERS[line] for line in form.getlist("line") if isinstance(line, str) and line in LINE_NUMBERS}
    source = form.get("source")
    text = source[:LONGEST_ECHO].replace("\r\n", "\n") if isinstance(source, str) else ""
    return ExerciseAttempt(tuple(sorted(lines)), text)


@dataclass
class Coaching:
    lines: tuple[int, ...] = ()
    source: str | None = None
    """None until the editor has been sent."""
    mark: ExerciseMark | None = None
    refusal: str | None = None
    shows_answer: bool = False
    results: Results | None = None

    @property
    def is_editing(self) -> bool:
        return self.source is not None or bool(self.mark and self.mark.found)

    @property
    def is_done(self) -> bool:
        return bool(self.mark and self.mark.found and self.mark.mended)


async def coach(request: Request, exercise: Exercise, compute: JobClient) -> Coaching:
    if request.method != "POST":
        return Coaching()
    form = await request.form(max_files=0)
    lines, source = read_attempt(form)
    state = Coaching(lines, source if "source" in form and "again" not in form else None, shows_answer="answer" in form)
    try:
        mend = exercise.code if state.source is None else state.source
        state.mark = await compute(MarkExercise(exercise=exercise, lines=lines, source=mend, coaching=True))
        if (state.is_done or state.shows_answer) and exercise.evidence_job:
            state.results = await compute(exercise.evidence_job)
    except BusyError:
        raise
    except LabError as error:
        state.refusal = error.message
    return state

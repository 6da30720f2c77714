"""A student's answers as their teacher reads them: in words, as code, and as a pipeline to open in the builder."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from leaklab.engine.recipe import Recipe
from leaklab.errors import LabError
from leaklab.lab.cases.answers import Answer as CaseAnswer
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.faults import FaultCode
from leaklab.lab.cases.levels import any_case
from leaklab.lab.cases.notebooks.writing import write_notebook
from leaklab.lab.cases.seeds import dataset_name
from leaklab.lab.cases.wording import CHOICE_WORDS
from leaklab.lab.homework.marking import ANSWER_TYPES, ChallengeAnswer, ExerciseAnswer, case_seed
from leaklab.lab.homework.model import HandIn
from leaklab.lab.homework.plan import Task
from leaklab.lab.homework.work import StudentWork
from leaklab.lab.jobs.cases import ReadScript
from leaklab.lab.jobs.job import Computing
from leaklab.words import listing


class ShownAnswer(NamedTuple):
    words: str = ""
    code: str | None = None
    recipe: Recipe | None = None


async def shown_answers(work: StudentWork, compute: Computing) -> dict[int, list[ShownAnswer]]:
    """Every try, by task."""
    return {
        own.task.number: [await _shown(work, own.task, hand_in, compute) for hand_in in own.hand_ins]
        for own in work.tasks
    }


async def _shown(work: StudentWork, task: Task, hand_in: HandIn, compute: Computing) -> ShownAnswer:
    marking = hand_in.marking
    match ANSWER_TYPES[task.kind].model_validate_json(hand_in.given):
        case ChallengeAnswer(recipe=recipe):
            return ShownAnswer(recipe=recipe)
        case ExerciseAnswer(lines=lines, source=source):
            return ShownAnswer(f"Ticked lines: {listing(lines, most=10) or 'none'}.", source)
        case CaseAnswer(faults=None) as answer:
            case = any_case(case_seed(work.assignment, work.student, task))
            pointed = [*(f"line {line}" for line in answer.lines or ()), *(answer.columns or ())]
            words = f"Pointed at: {listing(pointed, most=20) or 'nothing'}."
            words += f" Planted: {_titles(marking.planted)}." if marking and not marking.refused else ""
            return ShownAnswer(words, None if isinstance(case, Case) else write_notebook(case, case.faults).text)
        case CaseAnswer() as answer:
            seed, pipeline = case_seed(work.assignment, work.student, task), answer.recipe
            if answer.code is not None:
                with suppress(LabError):
                    read = await compute(ReadScript(seed=seed, code=answer.code))
                    pipeline = None if read.code else read.recipe
            words = f"Named: {_titles(answer.faults or ())}. Forecast: {answer.forecast or 0:g}."
            if marking and not marking.refused:
                words += f" Planted: {_titles(marking.planted)}."
            if pipeline:
                pipeline = pipeline.model_copy(update={"dataset": dataset_name(seed)})
            return ShownAnswer(words, answer.code, pipeline)
    return ShownAnswer(f"Chose “{marking.picked}”." if marking and marking.picked else "")


def _titles(codes: Iterable[FaultCode]) -> str:
    return "; ".join(CHOICE_WORDS[code].title.lower() for code in codes) or "nothing"

"""What each kind of task takes as an answer, and how that is marked."""

from pydantic import BaseModel, Field

from leaklab.engine.dataset import Frozen
from leaklab.engine.recipe import Recipe
from leaklab.errors import LabError
from leaklab.lab.cases.answers import Answer as CaseAnswer
from leaklab.lab.cases.seeds import secret_seed
from leaklab.lab.course.challenges import WHERE_TO_LOOK, Challenge, MarkChallenge
from leaklab.lab.course.exercises import LONGEST_MEND, Exercise, LineNumbers, MarkExercise
from leaklab.lab.course.markdown import plain_text
from leaklab.lab.course.questions import Question
from leaklab.lab.homework.model import Assignment, Marking, Member
from leaklab.lab.homework.plan import Material, Task, TaskKind
from leaklab.lab.jobs.cases import outcome_of
from leaklab.lab.jobs.job import Computing

Subject = Material | int
"""What a task is about. A case is its seed."""


class QuestionAnswer(Frozen):
    option: int = Field(ge=0, le=20, description="From 0.")


class ChallengeAnswer(Frozen):
    recipe: Recipe


class ExerciseAnswer(Frozen):
    lines: LineNumbers
    source: str = Field(max_length=LONGEST_MEND)


ANSWER_TYPES: dict[TaskKind, type[BaseModel]] = {
    "question": QuestionAnswer,
    "challenge": ChallengeAnswer,
    "exercise": ExerciseAnswer,
    "case": CaseAnswer,
}


def case_seed(assignment: Assignment, student: Member, task: Task) -> int:
    return secret_seed(task.level, f"{student.secret} {task.number}{assignment.case_salt}".encode())


async def mark(subject: Subject, answer: BaseModel, compute: Computing) -> Marking:
    """Raises for an answer that cannot be run or read."""
    match subject, answer:
        case Question() as question, QuestionAnswer(option=option):
            right = question.is_right(option)
            picked = plain_text(question.options[option].text)
            return Marking(share=right, message="Right." if right else "Not right.", picked=picked)
        case Challenge() as challenge, ChallengeAnswer(recipe=recipe):
            if recipe.dataset != challenge.recipe.dataset:
                raise LabError("That pipeline is for another data set. Start the challenge again.", field="recipe")
            tried = await compute(MarkChallenge(challenge=challenge, recipe=recipe))
            return Marking(share=tried.mended, message=tried.message.removesuffix(WHERE_TO_LOOK))
        case Exercise() as exercise, ExerciseAnswer(lines=lines, source=source):
            judged = await compute(MarkExercise(exercise=exercise, lines=lines, source=source))
            if not judged.followed:
                raise LabError(judged.about_mend, field="source")
            return Marking(share=judged.share, message=f"{judged.about_lines} {judged.about_mend}")
        case int(seed), CaseAnswer() as verdict:
            outcome = await outcome_of(compute, seed, verdict)
            missed = tuple(fault.code for fault in outcome.faults if not fault.named)
            return Marking(share=outcome.mark, planted=tuple(outcome.planted), missed=missed)
    raise TypeError(f"{type(answer).__name__} is no answer to a {type(subject).__name__}")

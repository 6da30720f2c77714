"""Every prediction and quiz question, in the order of the course. Browsers and class rooms keep their ids."""

from leaklab.course.lessons.questions import leaks, pipelines, scaling
from leaklab.course.lessons.questions.question import Evidence, Option, Question

__all__ = ["QUESTIONS", "Evidence", "Option", "Question"]

QUESTIONS: dict[str, Question] = {
    question.id: question for part in (scaling, pipelines, leaks) for question in part.QUESTIONS
}

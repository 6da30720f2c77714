"""The course, in order. docs/lessons.md says how to add a lesson."""

from leaklab.errors import NotFoundError
from leaklab.lab.course.lessons import (
    beyond_pipelines,
    choosing,
    everyday_pandas,
    fit_transform,
    large_leaks,
    part_of_the_model,
    scaling_the_target,
    three_scalers,
    whose_numbers,
    why_scale,
)
from leaklab.lab.course.lessons.lesson import Lesson
from leaklab.words import listing, shorten

__all__ = ["LESSONS", "SHORT_PATH", "Lesson", "find_lesson"]

LESSONS: dict[str, Lesson] = {
    lesson.slug: lesson
    for lesson in (
        why_scale.LESSON,
        fit_transform.LESSON,
        three_scalers.LESSON,
        whose_numbers.LESSON,
        part_of_the_model.LESSON,
        scaling_the_target.LESSON,
        large_leaks.LESSON,
        beyond_pipelines.LESSON,
        everyday_pandas.LESSON,
        choosing.LESSON,
    )
}
SHORT_PATH = (fit_transform.LESSON, large_leaks.LESSON, beyond_pipelines.LESSON)
"""For a reader with half an hour. Each of these explains its own words, and the last ends in a case."""


def find_lesson(slug: str) -> Lesson:
    if slug not in LESSONS:
        known = listing(LESSONS, joiner="or", most=len(LESSONS))
        raise NotFoundError(f"There is no lesson “{shorten(slug)}”. Use {known}.", field="slug", value=slug)
    return LESSONS[slug]

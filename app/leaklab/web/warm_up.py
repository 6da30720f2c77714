"""Computes what the first visitors will ask for, one job at a time, after the server has started."""

import logging
from collections.abc import Iterator
from typing import Any

from leaklab.course.builder import InspectSplit
from leaklab.course.challenges import CHALLENGES
from leaklab.course.labs import LABS
from leaklab.course.lessons import LESSONS
from leaklab.engine.errors import LabError
from leaklab.jobs.job import Job, Run
from leaklab.jobs.runner import Runner
from leaklab.web.pages.labs import LabPageQuery, lab_jobs

log = logging.getLogger("leaklab")


def first_jobs() -> Iterator[Job[Any]]:
    for lab in LABS.values():
        yield from lab_jobs(lab, LabPageQuery())
    for lesson in LESSONS.values():
        yield from lesson.controls().jobs().values()
    for challenge in CHALLENGES.values():
        yield from (Run(recipe=challenge.recipe), InspectSplit(recipe=challenge.recipe))


async def warm_up(runner: Runner) -> None:
    for job in first_jobs():
        try:
            await runner.answer(job, client="warm-up")
        except LabError as error:
            log.warning("A first result could not be prepared: %s", error.message)
    log.info("First results are ready.")

"""What the first visitors will ask for: computed ahead of other work after a start, or read from a file."""

import asyncio
import logging
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from leaklab.errors import LabError
from leaklab.lab.course.built_in import CHALLENGES
from leaklab.lab.course.home import home_jobs
from leaklab.lab.course.lab_page import LabPageQuery, lab_jobs
from leaklab.lab.course.labs import LABS
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.jobs.job import Context, Job
from leaklab.lab.jobs.lane import Priority
from leaklab.lab.jobs.runner import Runner, key_of
from leaklab.lab.jobs.runs import InspectSplit, Run
from leaklab.lab.settings import Settings
from leaklab.lab.tables.catalog import Catalog

log = logging.getLogger("leaklab")


def first_pages() -> Iterator[Job[Any]]:
    yield from home_jobs().values()
    for lab in LABS.values():
        yield from lab_jobs(lab, LabPageQuery()).all
    for lesson in LESSONS.values():
        yield from lesson.controls().jobs().values()


def first_challenges() -> Iterator[Job[Any]]:
    for challenge in CHALLENGES.values():
        yield from (Run(recipe=challenge.recipe), InspectSplit(recipe=challenge.recipe))


async def warm_up(runner: Runner) -> None:
    async def prepare(job: Job[Any], client: str, priority: Priority) -> None:
        try:
            await runner.answer(job, client, priority=priority)
        except LabError as error:
            log.warning("A first result could not be prepared: %s", error.message)

    # Each is a client of its own, so that together they may use every worker.
    await asyncio.gather(*(prepare(job, f"warm-up {i}", Priority.WARM_UP) for i, job in enumerate(first_pages())))
    for job in first_challenges():
        await prepare(job, "warm-up", Priority.LATER)
    log.info("First results are ready.")


def write_first_results(path: Path) -> int:
    catalog = Catalog(Settings(database_url=""))
    jobs = {key_of(job, catalog): job for job in (*first_pages(), *first_challenges())}
    with threadpool_limits(1), zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for key, job in jobs.items():
            archive.writestr(key, job.compute(Context(catalog, lambda share: None)).model_dump_json())
    return len(jobs)


def read_first_results(path: Path) -> dict[str, bytes]:
    """Keys cover the lab's version, so a file from another is harmless."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {key: archive.read(key) for key in archive.namelist()}
    except (OSError, zipfile.BadZipFile) as error:
        log.warning("The first results cannot be read (%s). They will be computed instead.", error)
        return {}

"""What a lab's page is asked for, and the jobs that answer it."""

from typing import Any, Literal, NamedTuple

from pydantic import Field

from leaklab.engine.recipe import MOST_SPLITS
from leaklab.lab.course.lab_split import OpenLabSplit
from leaklab.lab.course.labs import Compare, Lab, LabQuery, ScalerUse
from leaklab.lab.jobs.job import Job

HONEST = ScalerUse("train", "all_at_once")


class LabPageQuery(LabQuery):
    split: int = Field(1, ge=1, le=MOST_SPLITS, description="The split that is opened, from 1.")
    x: str | None = Field(None, max_length=100, title="Across")
    y: str | None = Field(None, max_length=100, title="Up")
    show: str | None = Field(None, max_length=100, title="Batch", description="The batch that is plotted.")
    wait: bool = Field(False, description="Answer only when every split is ready, however slow.")
    embed: Literal["1"] | None = Field(None, description="Show only the controls and the result.")


class LabJobs(NamedTuple):
    opened: OpenLabSplit
    five_ways: Compare
    other_way: Compare | None
    """The chosen way, when it is none of the five."""

    @property
    def all(self) -> list[Job[Any]]:
        return [job for job in self if isinstance(job, Job)]


def lab_jobs(lab: Lab, query: LabPageQuery) -> LabJobs:
    batch_size = query.batch_size if query.arrival == "batches" else LabQuery().batch_size
    chosen = lab.run(query.model_copy(update={"batch_size": batch_size}))
    opened = OpenLabSplit(
        recipe=chosen.recipe,
        honest=lab.recipe(query, HONEST),
        entry=min(query.split, query.splits) - 1,
        features=(query.x or lab.plotted[0], query.y or lab.plotted[1]),
    )
    other = None if query.way in lab.ways else Compare(ways=(query.way,), all=(chosen.recipe,))
    return LabJobs(opened, lab.comparison(query), other)

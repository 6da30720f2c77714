"""A case's table as a data set."""

from functools import lru_cache

from leaklab.datasets.derived import with_fields
from leaklab.datasets.describe import describe
from leaklab.engine.dataset import Dataset
from leaklab.lab.cases.case import case_of
from leaklab.lab.cases.rows import table_rows
from leaklab.lab.cases.seeds import dataset_name, shown_name


@lru_cache(maxsize=64)
def case_dataset(seed: int) -> Dataset:
    """Under the name that a student sees, so that no message about it can hold a secret seed."""
    case = case_of(seed)
    story = case.story
    return describe(
        table_rows(case),
        id=shown_name(seed),
        title=story.title,
        description=story.text,
        credit="Generated from a seed",
        target=story.target.name,
        task=story.task,
        subject=story.named("subject"),
        time=story.named("time"),
    )


def named_case_dataset(seed: int) -> Dataset:
    """Under the name that the catalog knows."""
    dataset = case_dataset(seed)
    return Dataset(with_fields(dataset.info, id=dataset_name(seed)), dataset.frame)

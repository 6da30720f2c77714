"""Finds a data set by its name."""

from leaklab.datasets.builtin import BUILT_IN, load_built_in
from leaklab.engine.dataset import Dataset, DatasetInfo
from leaklab.engine.errors import NotFoundError
from leaklab.engine.words import listing, shorten
from leaklab.settings import Settings


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def info(self, name: str) -> DatasetInfo:
        """Cheap enough for the event loop."""
        return self.load(name).info

    def load(self, name: str) -> Dataset:
        if name not in BUILT_IN:
            raise NotFoundError(
                f"There is no data set “{shorten(name)}”. Use {listing(BUILT_IN, joiner='or', most=20)}.",
                field="dataset",
                value=name,
            )
        return load_built_in(name)

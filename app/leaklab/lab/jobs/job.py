"""A job is a frozen description of a computation. Its fields are its cache key."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, Generic, Protocol, TypeVar, cast, get_type_hints

from pydantic import BaseModel

from leaklab.engine.cost import check_cost, what_to_reduce
from leaklab.engine.dataset import Dataset, Frozen
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.engine.run import Progress
from leaklab.lab.tables.catalog import Catalog

T = TypeVar("T", bound=BaseModel)


@dataclass(frozen=True)
class Context:
    """What a job can reach inside its worker."""

    catalog: Catalog
    progress: Progress
    kept: dict[str, Any] = field(default_factory=dict)
    """What a job leaves for the next of its `series`. It is dropped for any other job, or after a second."""

    def dataset(self, name: str) -> Dataset:
        return self.catalog.load(name)

    def part(self, index: int, parts: int) -> Progress:
        """Progress for one of several equal parts of the job."""
        return lambda share: self.progress((index + share) / parts)


class Job(Frozen, Generic[T]):
    cached: ClassVar[bool] = True
    """False for a job that changes something. Such a job is never shared either."""
    handles_a_file: ClassVar[bool] = False

    def compute(self, context: Context) -> T:
        """Runs in a worker. The annotated return type is what the caller gets back."""
        raise NotImplementedError

    @classmethod
    def answer_type(cls) -> type[BaseModel]:
        return result_type(cls.compute)

    def parse(self, body: bytes) -> T:
        return cast(T, self.answer_type().model_validate_json(body))

    def recipes(self) -> Sequence[Recipe]:
        """The recipes this job runs. Its data sets and its cost follow from them unless it says otherwise."""
        return ()

    def datasets(self) -> set[str]:
        return {recipe.dataset for recipe in self.recipes()}

    def seconds(self, catalog: Catalog) -> float:
        """Check the job, before it is queued, and guess its time. Raises what the person should see."""
        total = 0.0
        for recipe in self.recipes():
            info = catalog.info(recipe.dataset)
            total += check_cost(resolve(recipe, info), info, catalog.settings.job_seconds)
        return total

    @property
    def series(self) -> str:
        """Equal for jobs that can go on from each other's work."""
        return ""

    def advice(self) -> str:
        """What to change when it runs out of time or memory."""
        return what_to_reduce(self.recipes()[0]) if self.recipes() else "Try a smaller table or a simpler model."


class Computing(Protocol):
    """Whatever gets a job's result for its caller."""

    async def __call__(self, job: Job[T]) -> T: ...


@cache
def result_type(compute: Callable[..., Any]) -> type[BaseModel]:
    found: type[BaseModel] = get_type_hints(compute)["return"]
    return found

"""An audit and its parts, as jobs."""

from leaklab.auditing.costs import price_mistakes
from leaklab.auditing.plan import check_request
from leaklab.auditing.report import Audit, AuditRequest, Costs, FirstLook
from leaklab.auditing.run import audit, first_look
from leaklab.datasets.derived import MARK
from leaklab.engine.dataset import Dataset
from leaklab.engine.recipe import Recipe
from leaklab.errors import LabError
from leaklab.lab.jobs.job import Context, Job, T
from leaklab.lab.store.files import UPLOAD_ID
from leaklab.lab.tables.catalog import Catalog

LEAST_SECONDS = 1.5
"""An audit is many runs, and a class's clicks should not wait behind one."""
SECONDS_A_COLUMN = 0.05


class AuditJob(Job[T]):
    request: AuditRequest

    @property
    def table(self) -> str:
        """Of two files, the name that holds both, so that deleting either deletes the result."""
        dataset, test = self.request.dataset, self.request.test
        if test is None:
            return dataset
        if MARK in dataset + test or test == dataset:
            raise LabError("Give two different tables, each by its own id: one to train on, one to test.", field="test")
        return f"{dataset}{MARK}{test}"

    def datasets(self) -> set[str]:
        return {self.table}

    def seconds(self, catalog: Catalog) -> float:
        info = catalog.info(self.request.dataset)
        check_request(self.request, info)
        return max(LEAST_SECONDS, SECONDS_A_COLUMN * len(info.columns))

    def advice(self) -> str:
        return "Try fewer splits, fewer columns or a simpler model."

    def tables(self, context: Context) -> tuple[Dataset, Dataset | None]:
        return context.dataset(self.request.dataset), context.dataset(self.request.test) if self.request.test else None


class RunAudit(AuditJob[Audit]):
    def compute(self, context: Context) -> Audit:
        found = audit(self.request, *self.tables(context), context.progress)
        for name, start in ((self.request.dataset, ""), (self.request.test, "The test file: ")):
            if name and UPLOAD_ID.fullmatch(name):
                found.reading_notes += tuple(start + note for note in context.catalog.uploaded.about(name).notes)
        return found


class LookFirst(AuditJob[FirstLook]):
    def seconds(self, catalog: Catalog) -> float:
        super().seconds(catalog)
        info = catalog.info(self.table)
        return len(info.columns) * (1e-3 + 5e-8 * info.rows)

    def compute(self, context: Context) -> FirstLook:
        return first_look(self.request, *self.tables(context))


class PriceMistakes(AuditJob[Costs]):
    last: Recipe

    def compute(self, context: Context) -> Costs:
        return price_mistakes(self.request, self.last, context.dataset(self.last.dataset), context.progress)

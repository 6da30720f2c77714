"""The jobs that the builder runs, besides the run itself."""

from leaklab.engine.inspection import Inspection, inspect_split
from leaklab.engine.proof import Change, Proof, prove
from leaklab.lab.jobs.job import Context, OneSplitJob


class InspectSplit(OneSplitJob[Inspection]):
    def compute(self, context: Context) -> Inspection:
        return inspect_split(self.recipe, context.dataset(self.recipe.dataset), self.entry)


class Prove(OneSplitJob[Proof]):
    change: Change
    position: int = 0
    column: str | None = None
    value: float | None = None
    in_fold: bool = False

    def compute(self, context: Context) -> Proof:
        dataset = context.dataset(self.recipe.dataset)
        return prove(self.recipe, dataset, self.change, self.position, self.column, self.value, in_fold=self.in_fold)

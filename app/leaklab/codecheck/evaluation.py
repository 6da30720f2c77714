"""One test of a model: which rows taught it, and which it is asked about."""

from dataclasses import dataclass
from functools import cached_property

from leaklab.codecheck import rows as sets
from leaklab.codecheck.rows import Cut, Overlap, Site
from leaklab.codecheck.trace import Prediction


@dataclass(eq=False)
class Evaluation:
    """A prediction, seen as a test of its model."""

    prediction: Prediction

    def __post_init__(self) -> None:
        self.train, self.test = self.prediction.trained_on, self.prediction.features.rows
        self.held_out = sets.overlap(self.test, self.train) != Overlap.SOME
        self.scored = self.prediction.scored is not None
        self.labels = next((fit.labels for fit in self.prediction.fits if fit.labels), None)
        self.target = set(self.labels.names or ()) if self.labels else set()

    @cached_property
    def boundary(self) -> Cut | None:
        """The cut that holds the test rows back."""
        cuts = [cut for cut, _ in sets.beyond(self.test, self.train)]
        theirs = {cut for cut, _ in sets.sides_of(self.train)}
        made = [cut for cut in cuts if cut in theirs] or [cut for cut in cuts if cut.kind in ("split", "folds")] or cuts
        return made[0] if made else None

    @property
    def in_folds(self) -> bool:
        return self.boundary is not None and self.boundary.kind == "folds"

    @property
    def holds_its_target(self) -> bool:
        """The labels are a column of the very table that is given as features."""
        table, labels = self.prediction.fits[-1].features, self.labels
        if labels is None or len(self.target) != 1 or labels.rows != table.rows or labels.total & ~table.total:
            return False
        if table.names:
            return self.target < set(table.names) and not table.columns.vague
        return (table.columns.swept or not table.columns.vague) and not table.columns.dropped & self.target

    @property
    def lines_that_use_the_target(self) -> list[tuple[int, int]]:
        """Those that make a feature of the test rows from each row's own target."""
        if self.labels is None or len(self.target) != 1 or self.labels.rows != self.prediction.fits[-1].features.rows:
            return []
        return [
            formula.place
            for formula in self.prediction.features.columns.formulas.values()
            if self.target <= formula.inputs
        ]

    @property
    def site(self) -> Site:
        return self.prediction.scored or self.prediction.site

    @property
    def shaped(self) -> int:
        labels = self.labels.total if self.labels else 0
        return self.prediction.model_shaped | self.prediction.features.total | labels

"""Writes a cross-validation as plain loops, for steps that mistreat the held-out rows of every fold."""

from leaklab.engine.export.boundaries import SELECTION, fold_positions, write_cut
from leaklab.engine.export.by_hand import scales_target_by_hand, write_fit
from leaklab.engine.export.folds import FoldWriter
from leaklab.engine.export.grids import write_grid
from leaklab.engine.export.pipelines import PipelineWriter
from leaklab.engine.export.plan import mixes_rows
from leaklab.engine.export.scoring import Scoring
from leaklab.engine.writing.source import Expression, call, joined
from leaklab.engine.writing.step import Variables


class FoldLoopWriter(FoldWriter):
    def write_alone(self, rows: Variables) -> None:
        source = self.source
        self._define_fit_and_score()
        source.paragraph()
        if not self.axes:
            self._write_loop(rows)
            return
        self._define_mean_over_folds()
        self._write_candidates()
        source.assign("scores", "[]")
        folds = fold_positions(source, self.plan, self.block, rows)
        source.mark(mixes_rows(self.plan, self.block))
        with source.block(f"for train, test in {folds}"):
            train, test = write_cut(source, self.plan, rows)
            self._write_search(train)
            source.line(call("scores.append", self._fit_and_score(train, test, "candidates[best]")))

    def write_inside(self, train: Variables, test: Variables) -> tuple[Expression, Expression]:
        self._define_fit_and_score()
        self._define_mean_over_folds()
        self.source.paragraph()
        if not self.axes:
            return self._mean_over_folds(train), self._fit_and_score(train, test)
        self._write_candidates()
        self._write_search(train)
        return "means[best]", self._fit_and_score(train, test, "candidates[best]")

    def _write_candidates(self) -> None:
        grid = write_grid(self.source, self.plan, self.axes, [axis.key for axis in self.axes])
        self.source.assign("candidates", f"list({self.source.use(SELECTION, 'ParameterGrid')}({grid}))")

    def _write_search(self, train: Variables) -> None:
        source = self.source
        source.assign("means", "[]")
        with source.block("for settings in candidates"):
            source.line(call("means.append", self._mean_over_folds(train)))
        source.assign(
            "best", f"{source.module('numpy')}.{'argmin' if self.scoring.lower_is_better else 'argmax'}(means)"
        )
        self._print_best("candidates[best]")

    def _write_loop(self, rows: Variables) -> None:
        source = self.source
        source.assign("scores", "[]")
        folds = fold_positions(source, self.plan, self.block, rows)
        source.mark(mixes_rows(self.plan, self.block))
        with source.block(f"for train, test in {folds}"):
            train, test = self._sides()
            for side, part in ((train, "train"), (test, "test")):
                side.names = {role: rows.at(role, part, frames=self.plan.frames) for role in side.names}
            source.line(call("scores.append", self._fit_and_score(train, test)))

    def _define_fit_and_score(self) -> None:
        source, plan = self.source, self.plan
        train, test = self._sides()
        scoring = Scoring(source, plan, self.scoring.scaled or scales_target_by_hand(plan.below))
        with source.definition("fit_and_score"), source.block(joined("def ", self._fit_and_score(train, test))):
            source.line('"""Learn from some rows, and score on others."""')
            model = write_fit(PipelineWriter(source, plan, self.axes), plan.below, train, test)
            source.line(joined("return ", scoring.of(model, test["X"], test["y"])))

    def _define_mean_over_folds(self) -> None:
        source = self.source
        rows = Variables(["X", "y", *self.plan.fold_roles])
        with source.definition("mean_over_folds"), source.block(joined("def ", self._mean_over_folds(rows))):
            source.line('"""Hold back each fold in turn, and average the scores."""')
            self._write_loop(rows)
            source.line(f"return {source.module('numpy')}.mean(scores)")

    def _sides(self) -> tuple[Variables, Variables]:
        return Variables(["X", "y"], "_train"), Variables(
            ["X", "y", *self.plan.arrival_roles(self.plan.below)], "_test"
        )

    def _fit_and_score(self, train: Variables, test: Variables, settings: str = "settings") -> Expression:
        held_out = (test[role] for role in self._sides()[1].names)
        return call("fit_and_score", train["X"], train["y"], *held_out, *self._shared_arguments(settings))

    def _mean_over_folds(self, rows: Variables) -> Expression:
        return call("mean_over_folds", *rows.names.values(), *self._shared_arguments("settings"))

    def _shared_arguments(self, settings: str) -> list[str]:
        seeded = self.plan.repeats and any(stage.block.seeded for stage in self.plan.below)
        return ([settings] if self.axes else []) + (["seed"] if seeded else [])

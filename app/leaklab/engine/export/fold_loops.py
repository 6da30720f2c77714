"""Writes a cross-validation as plain loops, for steps that mistreat the held-out rows of every fold."""

from leaklab.engine.export.boundaries import SELECTION, fold_positions, write_cut
from leaklab.engine.export.by_hand import scales_target_by_hand, write_fit
from leaklab.engine.export.folds import Folds
from leaklab.engine.export.grids import write_grid
from leaklab.engine.export.mistakes import mark, mixes_rows
from leaklab.engine.export.pipelines import Builder
from leaklab.engine.export.scoring import Scoring
from leaklab.engine.export.sides import Side
from leaklab.engine.export.source import Expression, call, joined


class FoldLoops(Folds):
    def write_alone(self, rows: Side) -> None:
        source = self.source
        self._define_fit_and_score()
        source.paragraph()
        if not self.axes:
            self._write_loop(rows, in_time_order=self.plan.sorts_table)
            return
        self._define_mean_over_folds()
        self._write_candidates()
        source.assign("scores", "[]")
        folds = fold_positions(source, self.plan, rows, in_time_order=self.plan.sorts_table)
        mark(source, mixes_rows(self.plan, self.block))
        with source.block(f"for train, test in {folds}"):
            train, test = write_cut(source, self.plan, rows)
            self._write_search(train)
            source.line(call("scores.append", self._fit_and_score(train, test, "candidates[best]")))

    def write_inside(self, train: Side, test: Side) -> tuple[Expression, Expression]:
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

    def _write_search(self, train: Side) -> None:
        source = self.source
        source.assign("means", "[]")
        with source.block("for settings in candidates"):
            source.line(call("means.append", self._mean_over_folds(train)))
        source.assign(
            "best", f"{source.module('numpy')}.{'argmin' if self.scoring.lower_is_better else 'argmax'}(means)"
        )
        self._print_best("candidates[best]")

    def _write_loop(self, rows: Side, *, in_time_order: bool) -> None:
        source = self.source
        source.assign("scores", "[]")
        folds = fold_positions(source, self.plan, rows, in_time_order=in_time_order)
        mark(source, mixes_rows(self.plan, self.block))
        with source.block(f"for train, test in {folds}"):
            train, test = self._sides()
            for side, part in ((train, "train"), (test, "test")):
                side.names = {role: f"{rows[role]}[{part}]" for role in side.names}
            source.line(call("scores.append", self._fit_and_score(train, test)))

    def _define_fit_and_score(self) -> None:
        source, plan = self.source, self.plan
        train, test = self._sides()
        scoring = Scoring(source, plan, self.scoring.scaled or scales_target_by_hand(plan.below))
        with source.definition("fit_and_score"), source.block(joined("def ", self._fit_and_score(train, test))):
            source.line('"""Learn from some rows, and score on others."""')
            model = write_fit(Builder(source, plan, self.axes), plan.below, train, test)
            source.line(joined("return ", scoring.of(model, test["X"], test["y"])))

    def _define_mean_over_folds(self) -> None:
        source, in_time_order = self.source, self.plan.training_in_time_order
        rows = Side(["X", "y", *self.plan.fold_roles(in_time_order=in_time_order)])
        with source.definition("mean_over_folds"), source.block(joined("def ", self._mean_over_folds(rows))):
            source.line('"""Hold back each fold in turn, and average the scores."""')
            self._write_loop(rows, in_time_order=in_time_order)
            source.line(f"return {source.module('numpy')}.mean(scores)")

    def _sides(self) -> tuple[Side, Side]:
        return Side(["X", "y"], "_train"), Side(["X", "y", *self.plan.arrival_roles(self.plan.below)], "_test")

    def _fit_and_score(self, train: Side, test: Side, settings: str = "settings") -> Expression:
        held_out = (test[role] for role in self._sides()[1].names)
        return call("fit_and_score", train["X"], train["y"], *held_out, *self._shared_arguments(settings))

    def _mean_over_folds(self, rows: Side) -> Expression:
        return call("mean_over_folds", *rows.names.values(), *self._shared_arguments("settings"))

    def _shared_arguments(self, settings: str) -> list[str]:
        seeded = self.plan.repeats and any(stage.block.seeded for stage in self.plan.below)
        return [settings] * bool(self.axes) + ["seed"] * seeded

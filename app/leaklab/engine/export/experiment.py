"""Writes a recipe's steps in their order, from the arrays to the printed score."""

from itertools import takewhile

from leaklab.engine.export.boundaries import write_split
from leaklab.engine.export.by_hand import scales_target_by_hand, write_fit, write_stages
from leaklab.engine.export.fold_loops import FoldLoopWriter
from leaklab.engine.export.folds import FoldWriter
from leaklab.engine.export.pipelines import PipelineWriter
from leaklab.engine.export.plan import SCORED_ON_TRAINING_ROWS, ExportPlan, Stage
from leaklab.engine.export.scoring import Scoring
from leaklab.engine.writing.source import Expression, SourceWriter, call
from leaklab.engine.writing.step import Variables


def write_experiment(source: SourceWriter, plan: ExportPlan) -> None:
    _Experiment(source, plan).write()


class _Experiment:
    def __init__(self, source: SourceWriter, plan: ExportPlan) -> None:
        self.source, self.plan, self.rows = source, plan, Variables(plan.roles)
        self.writer = PipelineWriter(source, plan)
        scaled = any(stage.block.acts == "on_target" for stage in plan.above + plan.between)
        self.scoring = Scoring(source, plan, scaled or (plan.folds is None and scales_target_by_hand(plan.below)))
        writes_folds = FoldLoopWriter if plan.folds_by_hand else FoldWriter
        self.folds = writes_folds(source, plan, self.scoring, plan.folds) if plan.folds else None

    def write(self) -> None:
        source, plan, recipe = self.source, self.plan, self.plan.recipe
        if plan.frames:
            source.comment("Let every step hand on a DataFrame, so that columns keep their names.")
            source.line(call(source.use("sklearn", "set_config"), transform_output='"pandas"'))
        for position, step in recipe.sections.all:
            if position not in [stage.position for stage in plan.all_stages]:
                source.comment(f"The block '{step.title}' is left out. No column here suits it.")
        if self.folds and plan.split is None:
            write_stages(self.writer, plan.above, self.rows)
            self.folds.write_alone(self.rows)
            self._write_prints({"score": f"{source.module('numpy')}.mean(scores)"})
            return
        names = ["cv_score", "score"] if self.folds else ["score"]
        if not plan.repeats:
            self._write_trial(plan.above)
            self._write_prints({name: name for name in names})
            return
        same_every_time = list(takewhile(lambda stage: not stage.block.varies_by_seed(stage.shape.rows), plan.above))
        write_stages(self.writer, same_every_time, self.rows)
        # The next round of the loop needs X and y as they were.
        self.rows.suffix = "_all"
        source.paragraph()
        source.assign(", ".join(f"{name}s" for name in names), ", ".join("[]" for _ in names))
        seeds = f"{recipe.seed}, {recipe.seed + recipe.splits}" if recipe.seed else str(recipe.splits)
        with source.block(f"for seed in range({seeds})"):
            self._write_trial(plan.above[len(same_every_time) :])
        self._write_prints({name: f"{source.module('numpy')}.mean({name}s)" for name in names})

    def _write_trial(self, above: list[Stage]) -> None:
        source, plan, rows = self.source, self.plan, self.rows
        write_stages(self.writer, above, rows)
        if plan.split is None:
            source.mark(SCORED_ON_TRAINING_ROWS)
            self._keep("score", self.scoring.of("model", rows["X"], rows["y"]))
            return
        train, test = write_split(source, plan, plan.split, rows)
        write_stages(self.writer, plan.between, train, test)
        if self.folds:
            cv_score, score = self.folds.write_inside(train, test)
            self._keep("cv_score", cv_score)
            self._keep("score", score)
            return
        model = write_fit(self.writer, plan.below, train, test) if plan.below else "model"
        self._keep("score", self.scoring.of(model, test["X"], test["y"]))

    def _keep(self, name: str, value: Expression) -> None:
        if self.plan.repeats:
            self.source.line(call(f"{name}s.append", value))
        else:
            self.source.assign(name, value)

    def _write_prints(self, values: dict[str, str]) -> None:
        label = self.scoring.spelling.label
        label = f"Mean {label}" if "score" not in values.values() or self.scoring.lower_is_better else label
        places = {"cv_score": " in the folds", "score": " on the test rows" if len(values) > 1 else ""}
        self.source.paragraph()
        for name, value in values.items():
            self.source.line(f'print(f"{label[0].upper()}{label[1:]}{places[name]}: {{{value}:.4f}}")')

"""Writes stages as one scikit-learn estimator: a Pipeline, with what it needs inside."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from leaklab.engine.blocks.base import Part
from leaklab.engine.export.grids import GridLine
from leaklab.engine.export.plan import ExportPlan, Stage
from leaklab.engine.writing.helpers import helper
from leaklab.engine.writing.source import Brackets, Expression, SourceWriter, call, list_of, quoted

PARTS: tuple[Part, ...] = ("numbers", "text")
Paths = dict[tuple[int, Part], tuple[str, ...]]
"""Where each estimator sits inside a larger one, by its stage's position and the part of the columns that it takes."""


@dataclass
class Built:
    code: Expression
    paths: Paths = field(default_factory=dict)

    def paths_under(self, name: str) -> Paths:
        return {estimator: (name, *path) for estimator, path in self.paths.items()}

    def key(self, axis: GridLine) -> str:
        """The name that GridSearchCV knows this line of the grid by."""
        return "__".join((*self.paths[axis.stage.position, axis.part], *filter(None, [axis.parameter])))


@dataclass
class PipelineWriter:
    """`settings` are the lines of a grid whose values the code takes from a dict of that name."""

    source: SourceWriter
    plan: ExportPlan
    settings: Sequence[GridLine] = ()
    _column_steps: int = 0

    def model(self, stages: list[Stage]) -> tuple[str, Built]:
        """Assign everything down to the model to one variable."""
        built = self._chain(_with_target_scaled_late(stages))
        is_pipeline = isinstance(built.code, Brackets) and built.code.opening.endswith("Pipeline([")
        return self.source.assign("pipeline" if is_pipeline else "model", built.code), built

    def step(self, stage: Stage) -> Expression:
        """One stage by itself."""
        return self._by_column([stage]).code if stage.by_column else self._only(stage).code

    def _chain(self, stages: list[Stage]) -> Built:
        steps: list[tuple[str, Built]] = []
        resamples = False
        while stages:
            stage, stages = stages[0], stages[1:]
            resamples = resamples or stage.block.acts == "on_rows"
            if stage.by_column:
                run = [] if self.plan.frames else list(takewhile(partial(_shares_columns, stage), stages))
                steps.append(self._named_columns([stage, *run]))
                stages = stages[len(run) :]
            elif stage.block.acts == "on_target":
                steps.append((stage.name, self._wrapping(stage, self._chain(stages))))
                break
            else:
                steps.append((stage.name, self._only(stage)))
        return steps[0][1] if len(steps) == 1 else self._pipeline(steps, resamples=resamples)

    def _pipeline(self, steps: list[tuple[str, Built]], *, resamples: bool = False) -> Built:
        if resamples:
            self.source.comment("imbalanced-learn's pipeline adds rows only while it learns.")
            pipeline = self.source.use("imblearn.pipeline", "Pipeline as SamplingPipeline").rpartition(" ")[2]
        else:
            pipeline = self.source.use("sklearn.pipeline", "Pipeline")
        pairs = (Brackets("(", (quoted(name), built.code), ")") for name, built in steps)
        code = list_of(pairs, before=f"{pipeline}(", after=")")
        return Built(code, {key: path for name, built in steps for key, path in built.paths_under(name).items()})

    def _wrapping(self, stage: Stage, rest: Built) -> Built:
        """A Pipeline step can change only X. A block that changes y wraps all that follows it."""
        scaler = self._only(stage)
        wrapper = self.source.use("sklearn.compose", "TransformedTargetRegressor")
        paths = rest.paths_under("regressor") | scaler.paths_under("transformer")
        return Built(call(wrapper, rest.code, transformer=scaler.code), paths)

    def _named_columns(self, stages: list[Stage]) -> tuple[str, Built]:
        built = self._by_column(stages)
        self._column_steps += 1
        numbered = "columns" if self._column_steps == 1 else f"columns_{self._column_steps}"
        name = stages[0].name if self.plan.frames else numbered
        return name, Built(self.source.assign(name, built.code), built.paths)

    def _by_column(self, stages: list[Stage]) -> Built:
        """Until text is encoded, numbers and text each go their own way. Numbers come out first."""
        first = stages[0]
        named = first.block.named_columns(first.shape)
        parts, paths = [], {}
        for part in PARTS:
            steps = [(stage.name, self._estimator(stage, part)) for stage in stages if part in stage.estimators]
            if named is not None and not steps:
                continue
            built = steps[0][1] if steps else Built('"passthrough"')
            if len(steps) > 1:
                built = self._pipeline(steps)
                built.code = self.source.assign(f"for_{part}", built.code)
            columns = self._all_columns(first, part) if named is None else list_of(map(quoted, named[part]))
            parts.append(Brackets("(", (quoted(part), built.code, columns), ")"))
            paths.update(built.paths_under(part))
        transformer = self.source.use("sklearn.compose", "ColumnTransformer")
        if not self.plan.frames:
            return Built(list_of(parts, before=f"{transformer}(", after=")"), paths)
        remainder = None if named is None else '"passthrough"'
        return Built(
            call(transformer, list_of(parts), remainder=remainder, verbose_feature_names_out=_naming(first)), paths
        )

    def _all_columns(self, stage: Stage, part: Part) -> Expression:
        if self.plan.frames:
            selector = self.source.use("sklearn.compose", "make_column_selector")
            return f'{selector}(dtype_{"include" if part == "numbers" else "exclude"}="number")'
        return helper(self.source, f"holds_{part}") if stage.columns_may_be_gone else part

    def _only(self, stage: Stage) -> Built:
        return self._estimator(stage, next(iter(stage.estimators)))

    def _estimator(self, stage: Stage, part: Part) -> Built:
        axes = [axis for axis in self.settings if (axis.stage.position, axis.part) == (stage.position, part)]
        varied = {axis.parameter or "": f"settings[{quoted(axis.key)}]" for axis in axes}
        if "" in varied:
            code: Expression = call(self.source.use("sklearn.base", "clone"), varied[""])
        else:
            code = stage.block.code(self.source, stage.shape, part, self.plan.seed, varied)
        return Built(code, {(stage.position, part): ()})


def _naming(stage: Stage) -> str:
    """Columns keep their names. A second PCA would repeat the first one's, so its new columns get a prefix."""
    named = stage.block.named_columns(stage.shape)
    taken = {name for names in (named or {}).values() for name in names}
    if not stage.name[-1].isdigit() or taken <= set(stage.block.reshape(stage.shape).names):
        return "False"
    return f'lambda part, name: name if part == "remainder" else f"{stage.name}_{{name}}"'


def _shares_columns(first: Stage, later: Stage) -> bool:
    """Whether both fit in one ColumnTransformer, which picks its columns only once."""
    return later.by_column and later.columns_may_be_gone == first.columns_may_be_gone


def _with_target_scaled_late(stages: list[Stage]) -> list[Stage]:
    """Scaling the target matters only to steps that read it, so it can usually wrap just the model."""
    for at, stage in enumerate(stages):
        if stage.block.acts == "on_target":
            passed = list(takewhile(lambda later: not later.block.reads_labels, stages[at + 1 :]))
            return [*stages[:at], *passed, stage, *stages[at + 1 + len(passed) :]]
    return stages

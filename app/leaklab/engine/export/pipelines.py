"""Writes stages as one scikit-learn estimator: a Pipeline, with what it needs inside."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from leaklab.engine.blocks.base import Transform
from leaklab.engine.blocks.scalers import ScaleTarget
from leaklab.engine.export.constructors import construct
from leaklab.engine.export.grids import Axis
from leaklab.engine.export.helpers import helper
from leaklab.engine.export.plan import Plan, Stage
from leaklab.engine.export.source import Brackets, Expression, Source, call, list_of, quoted

Paths = dict[tuple[int, bool], tuple[str, ...]]
"""Where each estimator sits inside a larger one, by its stage's position and whether it is the one for text."""


@dataclass
class Built:
    code: Expression
    paths: Paths = field(default_factory=dict)

    def paths_under(self, name: str) -> Paths:
        return {estimator: (name, *path) for estimator, path in self.paths.items()}

    def key(self, axis: Axis) -> str:
        """The name that GridSearchCV knows this line of the grid by."""
        return "__".join((*self.paths[axis.stage.position, axis.on_text], *filter(None, [axis.parameter])))


@dataclass
class Builder:
    """`settings` are the lines of a grid whose values the code takes from a dict of that name."""

    source: Source
    plan: Plan
    settings: Sequence[Axis] = ()
    _column_steps: int = 0

    def model(self, stages: list[Stage]) -> tuple[str, Built]:
        """Assign everything down to the model to one variable."""
        built = self._chain(_with_target_scaled_late(stages))
        is_pipeline = isinstance(built.code, Brackets) and built.code.opening.startswith("Pipeline")
        return self.source.assign("pipeline" if is_pipeline else "model", built.code), built

    def step(self, stage: Stage) -> Expression:
        """One stage by itself."""
        return self._by_column([stage]).code if stage.mixed and _is_transform(stage) else self._only(stage).code

    def _chain(self, stages: list[Stage]) -> Built:
        steps: list[tuple[str, Built]] = []
        while stages:
            stage, stages = stages[0], stages[1:]
            if _is_transform(stage) and stage.mixed:
                run = list(takewhile(partial(_shares_columns, stage), stages))
                steps.append(self._named_columns([stage, *run]))
                stages = stages[len(run) :]
            elif _is_transform(stage) or not stages:
                steps.append((stage.name, self._only(stage)))
            else:
                steps.append((stage.name, self._wrapping(stage, self._chain(stages))))
                break
        return steps[0][1] if len(steps) == 1 else self._pipeline(steps)

    def _pipeline(self, steps: list[tuple[str, Built]]) -> Built:
        pairs = (Brackets("(", (quoted(name), built.code), ")") for name, built in steps)
        code = list_of(pairs, before=f"{self.source.use('sklearn.pipeline', 'Pipeline')}(", after=")")
        return Built(code, {key: path for name, built in steps for key, path in built.paths_under(name).items()})

    def _wrapping(self, stage: Stage, rest: Built) -> Built:
        """A Pipeline step can change only X. A block that changes y wraps all that follows it."""
        if not isinstance(stage.block, ScaleTarget):
            return Built(call(helper(self.source, "Oversampled"), rest.code, self.plan.seed), rest.paths_under("model"))
        scaler = self._only(stage)
        wrapper = self.source.use("sklearn.compose", "TransformedTargetRegressor")
        paths = rest.paths_under("regressor") | scaler.paths_under("transformer")
        return Built(call(wrapper, rest.code, transformer=scaler.code), paths)

    def _named_columns(self, stages: list[Stage]) -> tuple[str, Built]:
        built = self._by_column(stages)
        self._column_steps += 1
        name = "columns" if self._column_steps == 1 else f"columns_{self._column_steps}"
        return name, Built(self.source.assign(name, built.code), built.paths)

    def _by_column(self, stages: list[Stage]) -> Built:
        """Until text is encoded, numbers and text each go their own way. Numbers come out first."""
        parts, paths = [], {}
        for name, on_text in (("numbers", False), ("text", True)):
            steps = [
                (stage.name, self._estimator(stage, on_text))
                for stage in stages
                if (stage.for_text if on_text else stage.for_numbers) is not None
            ]
            built = steps[0][1] if steps else Built('"passthrough"')
            if len(steps) > 1:
                built = self._pipeline(steps)
                built.code = self.source.assign(f"for_{name}", built.code)
            columns = helper(self.source, f"holds_{name}") if stages[0].columns_may_be_gone else name
            parts.append(Brackets("(", (quoted(name), built.code, columns), ")"))
            paths.update(built.paths_under(name))
        transformer = self.source.use("sklearn.compose", "ColumnTransformer")
        return Built(list_of(parts, before=f"{transformer}(", after=")"), paths)

    def _only(self, stage: Stage) -> Built:
        return self._estimator(stage, on_text=stage.for_numbers is None)

    def _estimator(self, stage: Stage, on_text: bool) -> Built:
        varied = {
            axis.parameter: f"settings[{quoted(axis.key)}]"
            for axis in self.settings
            if (axis.stage.position, axis.on_text) == (stage.position, on_text)
        }
        if None in varied:
            code: Expression = call(self.source.use("sklearn.base", "clone"), varied[None])
        else:
            overrides = {name: value for name, value in varied.items() if name}
            code = construct(self.source, stage.for_text if on_text else stage.for_numbers, self.plan.seed, overrides)
        return Built(code, {(stage.position, on_text): ()})


def _is_transform(stage: Stage) -> bool:
    return isinstance(stage.block, Transform)


def _shares_columns(first: Stage, later: Stage) -> bool:
    """Whether both fit in one ColumnTransformer, which picks its columns only once."""
    return _is_transform(later) and later.mixed and later.columns_may_be_gone == first.columns_may_be_gone


def _with_target_scaled_late(stages: list[Stage]) -> list[Stage]:
    """Scaling the target matters only to steps that read it, so it can usually wrap just the model."""
    for at, stage in enumerate(stages):
        if isinstance(stage.block, ScaleTarget):
            passed = list(takewhile(lambda later: not later.block.reads_labels, stages[at + 1 :]))
            return [*stages[:at], *passed, stage, *stages[at + 1 + len(passed) :]]
    return stages

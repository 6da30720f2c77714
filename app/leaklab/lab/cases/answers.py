"""What a student hands in, and the checks that come before any marking. A refusal here tells nothing of the faults."""

from typing import Annotated

from pydantic import Field, ValidationError

from leaklab.engine.cost import estimate_seconds, what_to_reduce
from leaklab.engine.dataset import Dataset, DatasetInfo, Frozen, StrictInput
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Recipe, ResolvedRecipe
from leaklab.engine.resolve import resolve
from leaklab.errors import LabError, RecipeError
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.faults import CHOICES, FaultCode
from leaklab.lab.cases.notebooks.case import NotebookCase
from leaklab.lab.cases.notebooks.writing import write_notebook
from leaklab.lab.cases.rows import case_dataset
from leaklab.lab.cases.script_plan import script_plan
from leaklab.lab.mends.terms import StuckError
from leaklab.words import shorten

LONGEST_CODE = 8000
MOST_SECONDS = 5.0
LOWEST_R2 = -2
MOST_POINTED = 100
ColumnName = Annotated[str, Field(max_length=100)]
Named = Annotated[tuple[FaultCode, ...], Field(max_length=4 * len(CHOICES), fail_fast=True)]


class Answer(StrictInput):
    """Levels 1 to 3 take `faults`, `forecast`, and `recipe` or `code`. Level 4 takes `lines` and `columns`."""

    faults: Named | None = Field(None, description="What was wrong with their pipeline. Empty if nothing was.")
    recipe: Recipe | None = Field(None, description="Your pipeline, on the case's data set.")
    code: str | None = Field(None, description="Or your pipeline as a script. It is read, never run.")
    forecast: float | None = Field(None, description="What yours will score in real use, such as 0.75.")
    lines: tuple[int, ...] | None = Field(None, max_length=MOST_POINTED, description="Of the notebook, from 1.")
    columns: tuple[ColumnName, ...] | None = Field(
        None, max_length=MOST_POINTED, description="Those that come too late, or that the split should go by."
    )


class CheckedPointing(Frozen):
    lines: tuple[int, ...] = ()
    columns: tuple[str, ...] = ()


class Pipeline(Frozen):
    """A student's pipeline that suits its case."""

    recipe: Recipe
    code: str | None = Field(None, repr=False)
    """Only where the script changes the table in a way that no recipe can. The recipe is then for that table."""
    columns: tuple[str, ...] | None = None
    """For a script: those of the case's table that a row's features are made from."""
    is_seeded: bool = True
    """Otherwise the script gives another score each time, and the lab's is one of them."""


class CheckedAnswer(Frozen):
    """An answer whose pipeline has run. It holds no seed, and can be stored as JSON."""

    faults: tuple[FaultCode, ...]
    pipeline: Pipeline
    forecast: float


def check_pointing(case: NotebookCase, answer: Answer) -> CheckedPointing:
    if (answer.lines, answer.columns) == (None, None) or answer != Answer(lines=answer.lines, columns=answer.columns):
        raise LabError(
            "A case of level 4 takes only lines and columns. Leave both empty if nothing is wrong.", field="lines"
        )
    last, names = len(write_notebook(case, case.faults).lines), [column.name for column in case.columns]
    for line in (line for line in answer.lines or () if not 1 <= line <= last):
        raise LabError(f"The notebook has the lines 1 to {last}.", field="lines", value=line)
    for name in (name for name in answer.columns or () if name not in names):
        raise LabError(f"The table has no column “{shorten(name)}”.", field="columns", value=name)
    return CheckedPointing(
        lines=tuple(sorted(set(answer.lines or ()))), columns=tuple(sorted(set(answer.columns or ())))
    )


def check_verdict(case: Case, answer: Answer) -> tuple[tuple[FaultCode, ...], float]:
    """Its faults and its forecast."""
    faults, forecast = answer.faults, answer.forecast
    if answer.lines is not None or answer.columns is not None:
        raise LabError("Only a case of level 4 takes lines and columns. Give faults here.", field="lines")
    if faults is None or forecast is None:
        raise LabError(
            "Give the faults that you found, and a forecast.", field="faults" if faults is None else "forecast"
        )
    if (answer.recipe is None) == (answer.code is None):
        raise LabError("Give your pipeline once: as a recipe, or as code.", field="recipe")
    metric = METRICS[case.setting.metric]
    if not (0 if metric.percent else LOWEST_R2) <= forecast <= 1:
        span = "0% to 100% (0 to 1)" if metric.percent else f"−{-LOWEST_R2} to 1"
        message = f"No pipeline here can score that. Give a forecast of its {metric.in_a_sentence} from {span}."
        raise LabError(message, field="forecast", value=forecast)
    return tuple(sorted(set(faults))), forecast


def fit_to_case(case: Case, recipe: Recipe, info: DatasetInfo) -> ResolvedRecipe:
    """Refuses a recipe that answers another question than the case's, or cannot run, without reading a row."""
    theirs = case.theirs
    if recipe.dataset != theirs.dataset:
        message = f"This pipeline is for the data set “{shorten(recipe.dataset)}”. Use this case's: “{theirs.dataset}”."
        raise RecipeError(message, field="dataset", value=recipe.dataset)
    rules = {
        "target": f"This case predicts “{theirs.target}”. Keep that as the target.",
        "task": f"This case is a {theirs.task}. Use a model for that.",
        "metric": f"This case is scored by {METRICS[case.setting.metric].in_a_sentence}. Keep that score.",
        "time": f"Only “{theirs.time}” puts these rows in time order. Sort by that."
        if theirs.time
        else "No column puts these rows in time order. Hold rows back in another way.",
    }
    for role, rule in rules.items():
        if getattr(recipe, role) not in (None, getattr(theirs, role)):
            raise RecipeError(rule, field=role, value=getattr(recipe, role))
    resolved = resolve(recipe.changed(**{role: getattr(theirs, role) for role in rules}), info)
    if (seconds := estimate_seconds(resolved, info)) > MOST_SECONDS:
        raise RecipeError(
            f"This would take about {seconds:,.0f} seconds, and a case allows {MOST_SECONDS:g}. "
            f"{what_to_reduce(resolved)}"
        )
    return resolved


def read_code(case: Case, code: str) -> Pipeline:
    """The pipeline that a script stands for. One that the lab cannot vouch for is refused, at its line."""
    if len(code) > LONGEST_CODE:
        message = f"The script has {len(code):,} characters, and a case takes {LONGEST_CODE:,}. Shorten it."
        raise LabError(message, field="code")
    try:
        plan = script_plan(case.seed, code)
        recipe = fit_to_case(case, plan.recipe, plan.dataset.info)
    except StuckError as error:
        raise LabError(f"Line {error.line}: {error.message}" if error.line else error.message, field="code") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise LabError(
            f"The lab cannot use this script's “{problem['loc'][-1]}”. {problem['msg']}.", field="code"
        ) from None
    except RecipeError as error:
        raise LabError(error.message, field="code") from None
    own = code if plan.changes_the_table else None
    return Pipeline(recipe=recipe, code=own, columns=tuple(plan.used_columns), is_seeded=plan.is_seeded)


def dataset_for(case: Case, pipeline: Pipeline) -> Dataset:
    return script_plan(case.seed, pipeline.code).dataset if pipeline.code else case_dataset(case.seed)

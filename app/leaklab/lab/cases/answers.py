"""What a student hands in, and the checks that come before any marking. A refusal here tells nothing of the faults."""

from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from leaklab.codecheck import document as documents
from leaklab.codecheck.checking import check_document, named
from leaklab.codecheck.report import Omission
from leaklab.engine.blocks.encoders import Encoder
from leaklab.engine.cost import estimate_seconds, what_to_reduce
from leaklab.engine.dataset import DatasetInfo, Frozen, StrictInput
from leaklab.engine.export import file_name
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Recipe, ResolvedRecipe
from leaklab.engine.resolve import resolve
from leaklab.errors import LabError, RecipeError
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.faults import CHOICES, FaultCode
from leaklab.lab.cases.slips import first_slip
from leaklab.leaks.catalogue import (
    broadly,
)
from leaklab.words import shorten

LONGEST_CODE = 8000
MOST_SECONDS = 5.0
LOWEST_R2 = -2
Named = Annotated[tuple[FaultCode, ...], Field(max_length=4 * len(CHOICES), fail_fast=True)]


class Answer(StrictInput):
    faults: Named = Field(description="What was wrong with their pipeline. Empty if nothing was.")
    recipe: Recipe | None = Field(None, description="Your pipeline, on the case's data set.")
    code: str | None = Field(None, description="Or your pipeline as a script. It is read, never run.")
    forecast: float = Field(description="What yours will score in real use, such as 0.75.")

    @model_validator(mode="after")
    def _one_pipeline(self) -> Self:
        if (self.recipe is None) == (self.code is None):
            raise ValueError("give your pipeline once: as a recipe, or as code")
        return self


class Pipeline(Frozen):
    """A student's pipeline that suits its case."""

    recipe: Recipe
    found_in_code: tuple[FaultCode, ...] = ()
    """What the code check found, which a recipe cannot always show. Not for the student's eyes."""


class CheckedAnswer(Frozen):
    """An answer whose pipeline has run. It holds no seed, and can be stored as JSON."""

    faults: tuple[FaultCode, ...]
    pipeline: Pipeline
    forecast: float


def check_forecast(case: Case, forecast: float) -> None:
    metric = METRICS[case.setting.metric]
    if not (0 if metric.percent else LOWEST_R2) <= forecast <= 1:
        span = "0% to 100% (0 to 1)" if metric.percent else f"−{-LOWEST_R2} to 1"
        message = f"No pipeline here can score that. Give a forecast of its {metric.in_a_sentence} from {span}."
        raise LabError(message, field="forecast", value=forecast)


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


def read_code(case: Case, code: str, info: DatasetInfo) -> Pipeline:
    """The recipe that a script stands for. One that would stand for only a part of it is refused."""
    if len(code) > LONGEST_CODE:
        raise _unfollowed(f"The script has {len(code):,} characters, and a case takes {LONGEST_CODE:,}. Shorten it.")
    try:
        check = check_document(documents.from_text(code))
    except LabError as error:
        raise _unfollowed(error.message) from None
    if slip := first_slip(code, info.by_name):
        raise _unfollowed(slip)
    doubts = [f"{named(doubt).capitalize()}: {doubt.message}" for doubt in check.not_followed[:2]]
    lost = [*doubts, WAY_OUT] if doubts else [told(omission) for omission in check.recipe_omissions[:1]]
    if lost or check.recipe is None:
        raise _unfollowed(f"The lab cannot follow all of this script. {' '.join(lost)}")
    if check.data_file != file_name(info):
        raise _unfollowed(f'This script reads other rows than the case\'s. Use pd.read_csv("{file_name(info)}").')
    fields = {"seed": case.theirs.seed, "splits": 1} | check.recipe | {"dataset": info.id}
    try:
        recipe = Recipe.model_validate(fields)
        recipe = _plainer(fit_to_case(case, recipe, info), info)
    except ValidationError as error:
        problem = error.errors()[0]
        raise _unfollowed(f"The lab cannot use this script's “{problem['loc'][-1]}”. {problem['msg']}.") from None
    except RecipeError as error:
        raise _unfollowed(error.message) from None
    return Pipeline(recipe=recipe, found_in_code=tuple({broadly(one.code): 0 for one in check.findings}))


def _plainer(recipe: ResolvedRecipe, info: DatasetInfo) -> ResolvedRecipe:
    """Naming all the text columns to an encoder would only reorder them, and so change a forest's random draws."""
    texts = tuple(name for name in recipe.features if info.by_name[name].type == "text")
    plain = [isinstance(step, Encoder) and step.columns == texts for step in recipe.steps]
    return recipe.changed(steps=[s.changed(columns=None) if p else s for s, p in zip(recipe.steps, plain, strict=True)])


def _unfollowed(message: str) -> LabError:
    return LabError(message, field="code")


WAY_OUT = "Write that part as the examples under the script do, or switch to blocks."
_LATEST = "sort by the date, earliest first, and test on the last rows"
_WORDS = {
    "no_model": "No model is fitted and then scored. Keep the script's last three lines.",
    "other_model": "The lab does not have {0}. Keep the team's model.",
    "too_long": "It has more than {0} steps. Take some out.",
    "left_out": f"The lab cannot use “{{0}}” here. {WAY_OUT}",
    "met_before": "The model learns from some of the rows that it is tested on. Keep the two sides apart.",
    "features": "It is not clear which columns the model gets. List them by name.",
    "new_columns": "It makes its own {0}. Only the table's columns and rolling means can be used.",
    "dropped": "It drops {0}, and a later line still asks for it. Take it out of that list too.",
    "target": "The target was not found. Check that the model is fitted on the training rows and their answers.",
    "filter": "Some rows are neither trained on nor tested. Check each X_train and X_test, and leave no rows out.",
    "late_copies": "This drops copies on one side only. Drop them from the whole table, or not at all.",
    "copies_in_target": "This drops copies from X, but y keeps them. Drop them from the whole table.",
    "split": f"It is not clear which rows this holds back. Split at random or by subject, or {_LATEST}.",
    "not_latest": f"These folds may not test on later rows. For folds by time, {_LATEST}.",
    "window_order": "The rows are not in time order here. Sort by the date, earliest first, above this line.",
    "metric": "This case is not scored by {0}. Keep the team's score.",
}
_OTHERWISE = f"It is not clear what this does to the columns. {WAY_OUT}"


def told(omission: Omission) -> str:
    words = _WORDS.get(omission.code, _OTHERWISE).format(omission.name)
    return f"Line {omission.line}: {words}" if omission.line else words

"""The work behind a case. No result holds a secret seed."""

from functools import lru_cache
from typing import ClassVar

from pydantic import BaseModel, Field

from leaklab.engine.cost import estimate_seconds
from leaklab.engine.metrics import MetricName
from leaklab.engine.real_use import promise
from leaklab.engine.recipe import Recipe
from leaklab.errors import LabError, RecipeError, ServerFaultError
from leaklab.lab.cases.answers import Answer, CheckedAnswer, Pipeline, check_forecast, fit_to_case, read_code
from leaklab.lab.cases.case import case_of
from leaklab.lab.cases.faults import CHOICES, FaultCode
from leaklab.lab.cases.looking import ColumnLook, look_at
from leaklab.lab.cases.marking import Marker, Outcome
from leaklab.lab.cases.rows import case_dataset
from leaklab.lab.cases.script import script
from leaklab.lab.jobs.job import Computing, Context, Job, T
from leaklab.lab.tables.catalog import Catalog

OWN_PIPELINES_SECONDS = 0.2


class ColumnLine(BaseModel):
    name: str
    meaning: str


class OpenedCase(BaseModel):
    """All that a student may know before answering."""

    title: str
    level: int
    story: str = Field(description="When, and for whom, the prediction is made.")
    columns: list[ColumnLine]
    recipe: Recipe = Field(description="The team's pipeline.")
    code: str = Field(description="The same as a script.")
    metric: MetricName
    promised: float = Field(description="The score that the team reports.")
    choices: list[FaultCode] = Field(description="The same in every case.")


class PipelineScore(BaseModel):
    score: float


class CaseJob(Job[T]):
    seed: int = Field(repr=False)

    def advice(self) -> str:
        return "Try a simpler pipeline."

    def seconds_for(self, recipe: Recipe) -> float:
        info = case_dataset(self.seed).info
        return estimate_seconds(fit_to_case(case_of(self.seed), recipe, info), info)


class OpenCase(CaseJob[OpenedCase]):
    def compute(self, context: Context) -> OpenedCase:
        case, dataset = case_of(self.seed), case_dataset(self.seed)
        return OpenedCase(
            title=case.story.title,
            level=case.level,
            story=case.story.text,
            columns=[ColumnLine(name=name, meaning=meaning) for name, meaning in case.columns],
            recipe=case.theirs,
            code=script(case, case.theirs, dataset.info),
            metric=case.setting.metric,
            promised=promise(case.theirs, dataset).score,
            choices=list(CHOICES),
        )


class LookAtColumn(CaseJob[ColumnLook]):
    column: str

    def compute(self, context: Context) -> ColumnLook:
        return look_at(case_dataset(self.seed).frame, self.column, case_of(self.seed).story.target.name)


class ReadScript(CaseJob[Pipeline]):
    cached: ClassVar[bool] = False
    code: str = Field(repr=False)

    def compute(self, context: Context) -> Pipeline:
        return read_code(case_of(self.seed), self.code, case_dataset(self.seed).info)


class ScorePipeline(CaseJob[PipelineScore]):
    """Its score alone: a finding or a twin would give the case away."""

    recipe: Recipe

    def seconds(self, catalog: Catalog) -> float:
        return self.seconds_for(self.recipe)

    def compute(self, context: Context) -> PipelineScore:
        return PipelineScore(score=promise(self.recipe, case_dataset(self.seed)).score)


class MarkAnswer(CaseJob[Outcome]):
    answer: CheckedAnswer

    def seconds(self, catalog: Catalog) -> float:
        return OWN_PIPELINES_SECONDS + self.seconds_for(self.answer.pipeline.recipe)

    def compute(self, context: Context) -> Outcome:
        return _marker(self.seed).mark(self.answer)


@lru_cache(maxsize=2)
def _marker(seed: int) -> Marker:
    """A room's answers are all to one case."""
    return Marker(case_of(seed), case_dataset(seed))


async def try_pipeline(compute: Computing, seed: int, given: Recipe | str) -> tuple[Pipeline, float]:
    """A recipe or a script as a pipeline for this case, and its score."""
    if isinstance(given, Recipe):
        pipeline = Pipeline(recipe=fit_to_case(case_of(seed), given, case_dataset(seed).info))
    else:
        pipeline = await compute(ReadScript(seed=seed, code=given))
    try:
        return pipeline, (await compute(ScorePipeline(seed=seed, recipe=pipeline.recipe))).score
    except RecipeError as error:
        is_as_it_is = isinstance(given, Recipe) or isinstance(error, ServerFaultError)
        raise error if is_as_it_is else LabError(error.message, field="code") from None


async def check_answer(compute: Computing, seed: int, answer: Answer) -> CheckedAnswer:
    """Whatever this refuses should cost no try. A refusal tells nothing of the faults."""
    check_forecast(case_of(seed), answer.forecast)
    pipeline, _ = await try_pipeline(compute, seed, answer.recipe or answer.code or "")
    return CheckedAnswer(faults=tuple(sorted(set(answer.faults))), pipeline=pipeline, forecast=answer.forecast)

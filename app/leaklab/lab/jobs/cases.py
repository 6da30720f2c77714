"""The work behind a case. No result holds a secret seed."""

from functools import lru_cache
from typing import ClassVar

from pydantic import BaseModel, Field

from leaklab.engine.cost import estimate_seconds
from leaklab.engine.metrics import MetricName
from leaklab.engine.real_use import promise
from leaklab.engine.recipe import Recipe
from leaklab.errors import LabError, RecipeError, ServerFaultError
from leaklab.lab.cases.answers import (
    Answer,
    CheckedAnswer,
    CheckedPointing,
    Pipeline,
    check_pointing,
    check_verdict,
    dataset_for,
    fit_to_case,
    read_code,
)
from leaklab.lab.cases.case import Case, case_of
from leaklab.lab.cases.faults import CHOICES, FaultCode
from leaklab.lab.cases.levels import any_case
from leaklab.lab.cases.looking import ColumnLook, look_at
from leaklab.lab.cases.marking import Marker, Outcome
from leaklab.lab.cases.notebooks.case import notebook_case
from leaklab.lab.cases.notebooks.marking import NotebookMarker, promised
from leaklab.lab.cases.notebooks.writing import write_notebook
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
    dataset: str
    recipe: Recipe | None = Field(description="The team's pipeline. Level 4 has none.")
    code: str = Field(description="The same as a script. At level 4 a notebook, whose cells start with `# %%`.")
    metric: MetricName
    promised: float = Field(description="The score that the team reports.")
    choices: list[FaultCode] = Field(description="The same in every case. Level 4 has none.")


class PipelineScore(BaseModel):
    score: float


class CaseJob(Job[T]):
    seed: int = Field(repr=False)

    def advice(self) -> str:
        return "Try a simpler pipeline."

    def seconds_for(self, pipeline: Pipeline) -> float:
        """A table that a script has changed was held against the limit when the script was read."""
        info = case_dataset(self.seed).info
        return 1 if pipeline.code else estimate_seconds(fit_to_case(case_of(self.seed), pipeline.recipe, info), info)


class OpenCase(CaseJob[OpenedCase]):
    def compute(self, context: Context) -> OpenedCase:
        case, dataset = any_case(self.seed), case_dataset(self.seed)
        if isinstance(case, Case):
            recipe, code, run = case.theirs, script(case, case.theirs, dataset.info), promise(case.theirs, dataset)
        else:
            recipe, code, run = None, write_notebook(case, case.faults).text, promised(case, dataset, case.faults)
        return OpenedCase(
            title=case.story.title,
            level=case.level,
            story=case.story.text,
            columns=[ColumnLine(name=name, meaning=meaning) for name, meaning in case.columns],
            dataset=dataset.info.id,
            recipe=recipe,
            code=code,
            metric=case.metric,
            promised=run.score,
            choices=list(CHOICES) if recipe else [],
        )


class LookAtColumn(CaseJob[ColumnLook]):
    column: str

    def compute(self, context: Context) -> ColumnLook:
        return look_at(case_dataset(self.seed).frame, self.column, any_case(self.seed).story.target.name)


class ReadScript(CaseJob[Pipeline]):
    cached: ClassVar[bool] = False
    code: str = Field(repr=False)

    def compute(self, context: Context) -> Pipeline:
        return read_code(case_of(self.seed), self.code)


class ScorePipeline(CaseJob[PipelineScore]):
    """Its score alone: a finding or a twin would give the case away."""

    pipeline: Pipeline

    def seconds(self, catalog: Catalog) -> float:
        return self.seconds_for(self.pipeline)

    def compute(self, context: Context) -> PipelineScore:
        return PipelineScore(score=promise(self.pipeline.recipe, dataset_for(case_of(self.seed), self.pipeline)).score)


class MarkAnswer(CaseJob[Outcome]):
    answer: CheckedAnswer | CheckedPointing

    def seconds(self, catalog: Catalog) -> float:
        return OWN_PIPELINES_SECONDS + (
            0 if isinstance(self.answer, CheckedPointing) else self.seconds_for(self.answer.pipeline)
        )

    def compute(self, context: Context) -> Outcome:
        if isinstance(self.answer, CheckedPointing):
            return _notebook_marker(self.seed).mark(self.answer.lines, self.answer.columns)
        return _marker(self.seed).mark(self.answer)


@lru_cache(maxsize=2)
def _marker(seed: int) -> Marker:
    """A room's answers are all to one case."""
    return Marker(case_of(seed), case_dataset(seed))


@lru_cache(maxsize=2)
def _notebook_marker(seed: int) -> NotebookMarker:
    return NotebookMarker(notebook_case(seed), case_dataset(seed))


def solving(seed: int) -> MarkAnswer:
    """Marks an answer that changes nothing, for what the outcome says about the case itself."""
    if isinstance(case := any_case(seed), Case):
        return MarkAnswer(seed=seed, answer=CheckedAnswer(faults=(), pipeline=Pipeline(recipe=case.theirs), forecast=0))
    return MarkAnswer(seed=seed, answer=CheckedPointing())


async def try_pipeline(compute: Computing, seed: int, given: Recipe | str) -> tuple[Pipeline, float]:
    """A recipe or a script as a pipeline for this case, and its score."""
    if isinstance(given, Recipe):
        pipeline = Pipeline(recipe=fit_to_case(case_of(seed), given, case_dataset(seed).info))
    else:
        pipeline = await compute(ReadScript(seed=seed, code=given))
    try:
        return pipeline, (await compute(ScorePipeline(seed=seed, pipeline=pipeline))).score
    except RecipeError as error:
        is_as_it_is = isinstance(given, Recipe) or isinstance(error, ServerFaultError)
        raise error if is_as_it_is else LabError(error.message, field="code") from None


async def outcome_of(compute: Computing, seed: int, answer: Answer) -> Outcome:
    """Whatever this refuses should cost no try. A refusal tells nothing of the faults."""
    if not isinstance(case := any_case(seed), Case):
        return await compute(MarkAnswer(seed=seed, answer=check_pointing(case, answer)))
    faults, forecast = check_verdict(case, answer)
    pipeline, _ = await try_pipeline(compute, seed, answer.recipe or answer.code or "")
    return await compute(
        MarkAnswer(seed=seed, answer=CheckedAnswer(faults=faults, pipeline=pipeline, forecast=forecast))
    )


async def outcome_of_stored(compute: Computing, seed: int, answer: Answer) -> Outcome | None:
    """None for a script that an earlier release took, and this one cannot vouch for. Its stored mark stands."""
    try:
        return await outcome_of(compute, seed, answer)
    except LabError as error:
        if error.field != "code":
            raise
        return None

"""Puts an answer to use beside the team's pipeline and the mended one, and marks it."""

from cachetools import LRUCache
from pydantic import BaseModel, Field

from leaklab.engine.dataset import Dataset
from leaklab.engine.metrics import MetricName
from leaklab.engine.real_use import Promise, deliver, promise
from leaklab.engine.recipe import Recipe
from leaklab.engine.resolve import resolve
from leaklab.lab.cases.answers import CheckedAnswer
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.faults import CHOICES, CODE_OF, CaseCode, Fault, FaultCode
from leaklab.lab.cases.judging import Wrecked, columns_used, faults_in, wrecked
from leaklab.lab.cases.rows import newcomers
from leaklab.lab.cases.script_plan import ScriptPlan, script_plan
from leaklab.lab.cases.wording import explanation

FOR_NAMING, FOR_MENDING, FOR_FORECAST = 0.45, 0.45, 0.1
PENALTY = 0.25
"""For each false accusation, and for each fault that the student brought in, and for dropping the decoy column."""
GOOD_FORECAST, USELESS_FORECAST = 0.03, 0.12
NO_COST, CLEAR_LOSS = 0.01, 0.03
KEPT_RUNS = 8


class PromiseAndDelivery(BaseModel):
    promised: float = Field(description="On its own test rows.")
    delivered: float = Field(description="On the rows of real use.")
    stopped_at: str | None = Field(
        None, description="A block that could not take those rows, so that all were guessed."
    )

    @property
    def shortfall(self) -> float:
        return self.promised - self.delivered


class Mended(PromiseAndDelivery):
    recipe: Recipe


class PlantedFault(BaseModel):
    code: CaseCode
    named: bool
    mended: bool
    explanation: str
    fix: str
    alone: PromiseAndDelivery = Field(description="The mended pipeline with only this fault put back.")
    cost: float = Field(description="How much further that falls short of its promise than the mended one does.")
    lines: list[int] = Field([], description="At level 4: any of these lines names it.")
    column: str | None = Field(None, description="At level 4: the column that names it.")

    @property
    def costs_nothing(self) -> bool:
        return self.cost < NO_COST


class Points(BaseModel):
    """They add up to the mark, which stops at 0."""

    naming: float
    mending: float
    forecast: float
    penalties: float


class Grade(BaseModel):
    mark: float = Field(description="From 0 to 1.")
    points: Points
    planted: list[CaseCode]
    unmended: list[CaseCode] = Field(description="Those of `planted` that earned nothing for mending.")
    false_accusations: list[FaultCode]
    brought_in: list[FaultCode] = Field(description="Faults that your pipeline has and theirs had not.")
    sound_column: str | None = Field(description="A strong column that you left out at a loss, though it was sound.")
    wrecked: Wrecked | None = Field(description="Why no mend counts, where too much was deleted.")
    theirs: PromiseAndDelivery
    yours: PromiseAndDelivery
    mended: Mended


class Outcome(Grade):
    faults: list[PlantedFault] = Field(description="One for each of `planted`.")
    metric: MetricName
    forecast: float | None
    baseline: float = Field(description="What a plain guess scores.")
    newcomers: int = Field(description="How many rows real use brought.")
    wrong_lines: list[int] = Field([], description="At level 4: those that were pointed at, and are sound.")
    wrong_columns: list[str] = []

    @property
    def mending_delivers_more(self) -> bool:
        return self.mended.delivered - self.theirs.delivered >= NO_COST


class Marker:
    """Marks answers to one case. The case's own pipelines are fitted once for all of them."""

    def __init__(self, case: Case, dataset: Dataset) -> None:
        self.case, self.dataset, self.newcomers = case, dataset, newcomers(case)
        self._runs: LRUCache[tuple[str, ScriptPlan | None], tuple[Promise, PromiseAndDelivery]] = LRUCache(KEPT_RUNS)

    def put_to_use(self, recipe: Recipe, plan: ScriptPlan | None = None) -> tuple[Promise, PromiseAndDelivery]:
        dataset = plan.dataset if plan else self.dataset
        if (key := (resolve(recipe, dataset.info).model_dump_json(), plan)) not in self._runs:
            run = promise(recipe, dataset)
            used = deliver(
                run.trial, plan.in_real_use(self.newcomers) if plan else self.newcomers, self.case.late_columns
            )
            self._runs[key] = (
                run,
                PromiseAndDelivery(promised=run.score, delivered=used.score, stopped_at=used.stopped_at),
            )
        return self._runs[key]

    def grade(self, answer: CheckedAnswer) -> Grade:
        case, planted = self.case, self.case.planted
        plan = script_plan(case.seed, answer.pipeline.code) if answer.pipeline.code else None
        (run, yours), (fair_run, mended) = self.put_to_use(answer.pipeline.recipe, plan), self.put_to_use(case.mended)
        used = set(plan.used_columns) if plan else columns_used(run)
        left = faults_in(case, run, (plan.dataset if plan else self.dataset).frame, used)
        left |= set(plan.faults_in_the_table if plan else ())
        wreck = wrecked(run, fair_run, used)
        unmended = [code for code in planted if wreck or code in left]
        false_accusations = [code for code in CHOICES if code in answer.faults and code not in planted]
        brought_in = [code for code in CHOICES if code in left and code not in planted]
        # Else dropping the strongest column of every case would be a free hedge.
        decoy = {case.setting.strong.name} & set(fair_run.trial.recipe.features) - used
        sound_column = min(decoy) if decoy and mended.delivered - yours.delivered >= CLEAR_LOSS else None
        slips = {*false_accusations, *(["target_proxy"] if sound_column else [])}
        # In a clean case the right answer is to accuse nothing, and to break nothing.
        named = [code in answer.faults for code in planted] or [not false_accusations]
        sound = [code not in unmended for code in planted] or [not brought_in and not wreck]
        # Nobody can know the luck of real use, so a sound pipeline's own score is a right forecast too.
        miss = min(
            abs(answer.forecast - score) for score in (yours.delivered, *([] if left or wreck else [yours.promised]))
        )
        points = Points(
            naming=FOR_NAMING * sum(named) / len(named),
            mending=FOR_MENDING * sum(sound) / len(sound),
            forecast=FOR_FORECAST * min(max((USELESS_FORECAST - miss) / (USELESS_FORECAST - GOOD_FORECAST), 0), 1),
            penalties=0 - PENALTY * (len(slips) + len(brought_in)),
        )
        return Grade(
            mark=round(max(sum(points.model_dump().values()), 0), 4),
            points=points,
            planted=planted,
            unmended=unmended,
            false_accusations=false_accusations,
            brought_in=brought_in,
            sound_column=sound_column,
            wrecked=wreck,
            theirs=self.put_to_use(case.theirs)[1],
            yours=yours,
            mended=Mended(**dict(self.put_to_use(case.solution)[1]), recipe=case.solution),
        )

    def mark(self, answer: CheckedAnswer) -> Outcome:
        """The grade, and what each fault cost."""
        grade = self.grade(answer)
        return Outcome(
            **dict(grade),
            faults=[self._report(fault, answer, grade) for fault in self.case.faults],
            metric=self.case.setting.metric,
            forecast=answer.forecast,
            baseline=self.put_to_use(self.case.mended)[0].baseline,
            newcomers=len(self.newcomers),
        )

    def _report(self, fault: Fault, answer: CheckedAnswer, grade: Grade) -> PlantedFault:
        code, alone = CODE_OF[fault], self.put_to_use(self.case.with_only(fault))[1]
        what, fix = explanation(self.case, fault)
        return PlantedFault(
            code=code,
            named=code in answer.faults,
            mended=code not in grade.unmended,
            explanation=what,
            fix=fix,
            alone=alone,
            cost=alone.shortfall - grade.mended.shortfall,
        )

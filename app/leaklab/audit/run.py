"""`audit(request, dataset)`: every check in turn, then the costs, as one report."""

from collections.abc import Callable

from leaklab.audit.bench import AuditRun, without
from leaklab.audit.checks import outcome
from leaklab.audit.checks.duplicates import check_duplicates
from leaklab.audit.checks.labels import check_ids, check_row_order
from leaklab.audit.checks.proxy import check_proxy
from leaklab.audit.checks.subjects import check_subjects
from leaklab.audit.checks.time_order import check_time
from leaklab.audit.costs import brief, price_mistakes
from leaklab.audit.plan import AuditPlan, make_plan
from leaklab.audit.report import Audit, AuditRequest, Check, CheckCode
from leaklab.audit.suggesting import likely_subjects, likely_times
from leaklab.datasets.catalog import Catalog
from leaklab.engine.dataset import Dataset
from leaklab.engine.errors import RecipeError
from leaklab.engine.guard import quiet
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Recipe
from leaklab.engine.row_choice import SAMPLE_SEED
from leaklab.engine.run import Progress, versions
from leaklab.engine.words import count, listing
from leaklab.jobs.job import Context, Job

FEW_ROWS = 50
SHARES = (0.05, 0.1, 0.08, 0.17, 0.03, 0.05, 0.47, 0.05)
"""Roughly how the time divides between the six checks, the costs and the honest pipeline."""
OUT_OF_SIGHT = (
    "When each column is filled in. A column that is known only afterwards goes unnoticed unless it is very strong.",
    "What was done to the table before it came here, such as scaling it, filling gaps or picking columns.",
    "Rows that are nearly, but not exactly, the same.",
    "Whether these rows are like the ones that the model will meet in real use.",
)


class RunAudit(Job[Audit]):
    request: AuditRequest

    def datasets(self) -> set[str]:
        return {self.request.dataset}

    def seconds(self, catalog: Catalog) -> float:
        # Never in the quick lane: an audit is many runs, and a class's clicks should not wait behind one.
        return 2 + make_plan(self.request, catalog.info(self.request.dataset)).seconds

    def advice(self) -> str:
        return "Try fewer splits, fewer columns or a simpler model."

    def compute(self, context: Context) -> Audit:
        return audit(self.request, context.dataset(self.request.dataset), context.progress)


def audit(request: AuditRequest, dataset: Dataset, progress: Progress = lambda share: None) -> Audit:
    plan = make_plan(request, dataset.info)
    bench = AuditRun(plan, Dataset(plan.info, dataset.frame))
    stages = (_stage(progress, sum(SHARES[:i]), share) for i, share in enumerate(SHARES))
    with quiet():
        rows = len(bench.table.y)
        subjects, times = likely_subjects(dataset, plan.target), likely_times(dataset, plan.target)
        looks: dict[CheckCode, Callable[[AuditRun], Check]] = {
            "duplicate_rows": check_duplicates,
            "subject_overlap": lambda bench: check_subjects(bench, subjects),
            "time_shuffled": lambda bench: check_time(bench, times),
            "target_proxy": check_proxy,
            "id_column": check_ids,
            "row_order": check_row_order,
        }
        checks = []
        for code, look in looks.items():
            bench.progress = next(stages)
            try:
                check = look(bench)
            except RecipeError as error:
                check = outcome(code, "not_applicable", f"This could not be run on this table. {error.message}")
            checks.append(check.model_copy(update={"metric": check.metric or plan.roles.metric}))
        bench.progress = next(stages)
        costs, unpriced = price_mistakes(bench)
        bench.progress = next(stages)
        recipe = _mended(bench)
        try:
            [honest] = bench.run(recipe)
        except RecipeError as error:
            honest, unpriced = None, [f"The honest pipeline and the costs of its mistakes. {error.message}"]
    skipped = [f"{check.title}. {check.message}" for check in checks if check.status == "not_applicable"]
    assert plan.roles.task is not None and plan.roles.metric is not None
    return Audit(
        summary=_summary(checks),
        checks=sorted(checks, key=_seriousness),
        costs=costs,
        not_checked=[*skipped, *unpriced, *OUT_OF_SIGHT],
        notes=[*_notes(plan, rows), *bench.table.notes.values(), *bench.notes.values()],
        target=plan.target,
        task=plan.roles.task,
        metric=plan.roles.metric,
        rows=rows,
        sample=plan.sample,
        splits=plan.splits,
        recipe=brief(recipe, plan.info),
        mean=honest.mean if honest else None,
        baseline=honest.baseline if honest else None,
        baseline_label=honest.baseline_label if honest else "",
        likely_subjects=subjects,
        likely_times=times,
        versions=versions(),
    )


def _stage(progress: Progress, start: float, size: float) -> Progress:
    """A stage may hold several runs, each counting from 0. The bar must not go back."""
    furthest = 0.0

    def report(share: float) -> None:
        nonlocal furthest
        furthest = max(furthest, share)
        progress(start + size * furthest)

    return report


def _mended(bench: AuditRun) -> Recipe:
    if bench.time is None or bench.subject:
        return bench.recipe()
    return bench.plan.recipe(without(bench.features, bench.time), "by_time", time=bench.time, splits=1)


def _seriousness(check: Check) -> tuple[int, bool, float]:
    """Ids and the row order come after the other findings, since they harm only whoever uses them."""
    gap = 0.0
    if check.metric and check.score_with is not None and check.score_without is not None:
        gap = METRICS[check.metric].sign * (check.score_with - check.score_without)
    return ("found", "clear", "not_applicable").index(check.status), check.code in ("id_column", "row_order"), -gap


def _summary(checks: list[Check]) -> str:
    found = [check.title.lower() for check in sorted(checks, key=_seriousness) if check.status == "found"]
    ran = count(sum(check.status != "not_applicable" for check in checks), "check")
    if found:
        return f"{len(found)} of the {ran} that ran found something: {listing(found)}."
    return f"The {ran} that ran found nothing. That does not prove the table safe: see what was not checked."


def _notes(plan: AuditPlan, rows: int) -> list[str]:
    notes = []
    if plan.sample and plan.sample < rows:
        notes.append(
            f"To save time, models ran on a sample of up to {plan.sample:,} of the {rows:,} rows (seed {SAMPLE_SEED}). "
            "Counts cover every row. Copies and subjects were sampled together, so that sampling cannot hide them."
        )
    if rows < FEW_ROWS:
        notes.append(f"With only {count(rows, 'row')}, scores swing widely, and a leak can hide in that.")
    return notes

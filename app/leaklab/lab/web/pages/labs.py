"""The lab pages."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from fastapi import APIRouter, Request, Response

from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.scalers import SCALERS
from leaklab.engine.compare import compare_results
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import SEEDS
from leaklab.engine.result import Verdict
from leaklab.engine.verdict import ENOUGH_SPLITS, ROUNDING
from leaklab.lab.charts import lab as charts
from leaklab.lab.course.lab_page import LabPageQuery, lab_jobs
from leaklab.lab.course.lab_split import Batch, OpenedSplit, TestRow
from leaklab.lab.course.labs import Lab, LabResult, ScalerUse, find_lab
from leaklab.lab.web.computing import Compute, JobClient
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.forms.controls import read_form
from leaklab.lab.web.links import experiment_addresses, recipe_view
from leaklab.lab.web.rendering import render_result
from leaklab.reports.charts.dots import Dots, Strip
from leaklab.reports.charts.plot import Plot
from leaklab.words import count, shorten

router = APIRouter()

EVERY_BATCH = "all"


def arrival_words(lab: Lab, way: ScalerUse, batch_size: int) -> str:
    return f"in batches of {batch_size:,}" if way.arrival == "batches" else lab.arrivals[way.arrival]


def way_strip(lab: Lab, result: LabResult, chosen: ScalerUse | None = None) -> Strip:
    way, split = ScalerUse(result.fit_on, result.arrival), result.splits[0]
    arrival = arrival_words(lab, way, result.recipe.arrival.batch_size)
    label, detail = {
        "train": ("Training rows", "the honest pipeline"),
        "all": (f"All {split.n_train + split.n_test} {lab.noun}s", "before the split"),
        "test": ("The test rows", arrival),
        "none": ("No scaler", "raw numbers"),
    }[way.fit_on]
    if way.fit_on != "test" and way.arrival != "all_at_once":
        detail = f"arriving {arrival}"
    tone = "plain" if way.fit_on == "none" else result.tone
    return Strip(label, [split.score for split in result.splits], tone, detail, way == chosen, way._asdict())


def way_dots(lab: Lab, rows: list[LabResult], chosen: ScalerUse | None = None, ringed: int | None = None) -> Dots:
    labels = rows[0].baseline_label
    return Dots(
        "ways",
        METRICS["accuracy"],
        [way_strip(lab, result, chosen) for result in rows],
        rows[0].baseline,
        f"always {labels}",
        ringed,
        picks="" if ringed is None else "split",
    )


@dataclass
class LabView:
    """Everything that the page says about the chosen way. Its sentences are in templates/labs/."""

    lab: Lab
    query: LabPageQuery
    rows: list[LabResult]
    opened: OpenedSplit
    features: tuple[str, str]
    entry: int

    @cached_property
    def chosen(self) -> LabResult:
        return next(row for row in self.rows if (row.fit_on, row.arrival) == self.query.way)

    @property
    def splits_in(self) -> int:
        return min(len(row.splits) for row in self.rows)

    @cached_property
    def dots(self) -> Dots:
        return way_dots(self.lab, self.rows, self.query.way, self.entry)

    @property
    def strip(self) -> Strip:
        return next(strip for strip in self.dots.strips if strip.chosen)

    @property
    def arrival(self) -> str:
        return arrival_words(self.lab, self.query.way, self.query.batch_size)

    @cached_property
    def verdict(self) -> Verdict:
        """Against the honest pipeline. For no scaler that is not the twin."""
        return compare_results(self.chosen, self.rows[0]) if self.query.fit_on == "none" else self.chosen.verdict

    @property
    def right(self) -> int:
        return sum(batch.right for batch in self.opened.batches)

    @property
    def honest_right(self) -> int:
        return sum(batch.honest_right for batch in self.opened.batches)

    @cached_property
    def changed(self) -> list[TestRow]:
        return [row for row in self.opened.test if row.has_changed]

    @cached_property
    def confusion(self) -> Counter[tuple[int, int]]:
        return Counter((row.truth, row.predicted) for row in self.opened.test)

    @property
    def picks_batch(self) -> bool:
        return 1 < len(self.opened.batches) < len(self.opened.test)

    @cached_property
    def batch(self) -> Batch | None:
        """The plotted batch: the one asked for, or else the one that loses the largest share of its answers."""
        if not self.picks_batch or self.query.show == EVERY_BATCH:
            return None
        asked = next((batch for batch in self.opened.batches if batch.name == self.query.show), None)
        worst = max(self.opened.batches, key=self._damage)
        return asked or (worst if worst.right < worst.honest_right else None)

    def _damage(self, batch: Batch) -> tuple[float, int]:
        """A short last batch counts as a full one, or a single lost answer would make it the worst."""
        size = self.query.batch_size if self.query.arrival == "batches" else batch.rows
        return (batch.honest_right - batch.right) / size, batch.rows

    @property
    def few_splits(self) -> bool:
        return self.query.splits < ENOUGH_SPLITS

    @property
    def won_by_luck(self) -> bool:
        """The wrong way wins this split, and enough splits show that it is no better."""
        no_better = not self.few_splits and self.verdict.difference < ROUNDING
        return self.right > self.honest_right and self.query.fit_on != "none" and no_better

    @cached_property
    def shown(self) -> list[TestRow]:
        return [row for row in self.opened.test if self.batch is None or self.batch is self.opened.batches[row.batch]]

    @property
    def landing(self) -> Plot:
        return charts.landing_plot(self.opened, self.shown, self.features, scaled=self.query.fit_on != "none")

    def missed(self, *, honest: bool = False) -> int:
        label = self.opened.classes.index(self.lab.must_catch or "")
        rows = [row for row in self.opened.test if row.truth == label]
        return sum((row.honest_predicted if honest else row.predicted) != label for row in rows)

    @property
    def outside(self) -> int:
        return sum(charts.outside_box(*feature.test) for feature in self.opened.ranges)


async def _view(lab: Lab, query: LabPageQuery, compute: JobClient) -> LabView:
    jobs = lab_jobs(lab, query)
    opened, *found = await (compute.all if query.wait else compute.so_far)(*jobs.all)
    rows = [row for comparison in found for row in comparison.rows]
    return LabView(lab, query, rows, opened, jobs.opened.features, jobs.opened.entry)


def refusals(lab: Lab, query: LabPageQuery | None) -> dict[str, str]:
    """What a run can refuse, in the page's words."""
    if query is None:
        return {}
    no_feature = "There is no feature “{}” to draw {}. Take it out of the link."
    return {
        "arrival": f"These {lab.noun}s have no groups to arrive in. Pick one of the choices.",
        "seed": f"Seed cannot be {query.seed} with {count(query.splits, 'split')}. Use 0 to {SEEDS - query.splits}.",
        "x": no_feature.format(shorten(query.x or ""), "across"),
        "y": no_feature.format(shorten(query.y or ""), "up"),
    }


@router.get("/labs/{name}")
async def lab_page(name: str, request: Request, compute: Compute, services: AppServices) -> Response:
    lab = find_lab(name)
    own = {"scaler": lab.scaler, "model": lab.model, "seed": lab.seed, "x": lab.plotted[0], "y": lab.plotted[1]}
    form = read_form(LabPageQuery, request.query_params, own)
    view = recipe = None
    with form.catching(**refusals(lab, form.data)):
        if form.data:
            view = await _view(lab, form.data, compute)
            recipe = recipe_view(request, lab_jobs(lab, form.data).opened.recipe)
            form.values["split"] = view.entry + 1
    for name in ("x", "y", "split", "show"):
        # These controls stand inside the result, which an error hides.
        if name in form.errors:
            form.problems.append(form.errors[name])
    compute.share()
    context = {
        "lab": lab,
        "form": form,
        "view": view,
        "recipe": recipe,
        "charts": charts,
        "features": {name: charts.feature_name(name) for name in services.catalog.info(lab.dataset).features},
        "scalers": {name: SCALERS[name] for name in form.limits("scaler")["enum"]},
        "models": {name: BLOCKS[name] for name in form.limits("model")["enum"]},
        **experiment_addresses(request),
    }
    return await render_result(request, "labs/lab.html", context, form.status)

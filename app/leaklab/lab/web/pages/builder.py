"""The builder, and the downloads that any page offers for a recipe."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fastapi import APIRouter, Request, Response
from pydantic import Field, ValidationError

from leaklab.datasets.builtin import BUILT_IN
from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.base import Block
from leaklab.engine.dataset import DatasetInfo, Frozen
from leaklab.engine.inspection import Inspection
from leaklab.engine.metrics import METRICS
from leaklab.engine.proof import Proof
from leaklab.engine.recipe import MOST_SPLITS, Recipe, Roles
from leaklab.engine.resolve import resolve_roles, starting_steps
from leaklab.engine.result import Note, Result
from leaklab.engine.twin import called_for, regrouped
from leaklab.errors import BusyError, LabError, RecipeError
from leaklab.lab.course.built_in import CHALLENGES
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.jobs.runs import InspectSplit, Prove, Run
from leaklab.lab.tables.catalog import Catalog
from leaklab.lab.web.api.exports import ExportKind, export_response
from leaklab.lab.web.computing import Compute, JobClient
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.forms.controls import Form, read_form
from leaklab.lab.web.forms.draft import MOST_LISTED_COLUMNS, PALETTE, Draft, as_input, as_names, read_draft
from leaklab.lab.web.links import RecipeView, draft_of, experiment_addresses, link_text, recipe_link, recipe_view
from leaklab.lab.web.rendering import render, render_result
from leaklab.reports.charts.dots import like_for_like, paired_dots

router = APIRouter()

FIRST_DATASET = "penguins"


class BuilderQuery(Frozen):
    recipe: str | None = Field(None, description="The pipeline, as the JSON that /api/v1/runs takes.")
    dataset: str | None = Field(None, description="Without a recipe: the data set to start on.")
    target: str | None = Field(None, description="Without a recipe: the column to predict.")
    challenge: str | None = None
    homework: str | None = Field(
        None,
        pattern=r"^[A-Z0-9]{1,12}(-in-[A-Z0-9]{1,12})?-[0-9]{1,4}(-[0-9a-f]{16})?$",
        description="The task that it is handed in to, and for whom.",
    )
    split: int = Field(1, ge=1, le=MOST_SPLITS, description="The split that is opened, from 1.")
    prove: Literal["value", "label"] | None = None
    row: int = Field(1, ge=1, le=1_000_000, description="Which held-back row the proof changes, from 1.")
    column: str | None = None
    value: float | None = Field(None, ge=-1e12, le=1e12)
    wait: bool = Field(False, description="Answer only when every split is ready, however slow.")
    embed: Literal["1"] | None = Field(None, description="Show only the controls and the result.")


@dataclass
class Workspace:
    draft: Draft
    info: DatasetInfo | None = None
    asked: Recipe | None = None
    result: Result | None = None
    inside: Inspection | None = None
    code: RecipeView | None = None
    proofs: list[Proof] = field(default_factory=list)
    splits_in: int | None = None
    """Set while the run is under way."""

    @property
    def whole(self) -> Result | None:
        """Only all the splits together earn a verdict, or a mark."""
        return self.result if self.splits_in is None else None

    @property
    def leaks_in_folds(self) -> bool:
        """The test rows are safe but a fold's rows are not, so a proof has to change one of those."""
        seen = self.result.rows_seen if self.result else []
        return any(step.validation for step in seen) and not any(step.test for step in seen)

    def link(self, steps: tuple[Block, ...]) -> str:
        assert self.asked is not None
        return link_text(draft_of(self.asked.changed(steps=steps)))

    def ways_to_settle(self, doubt: Note) -> dict[str, str]:
        """Links that run the pipeline without what the note doubts, by their words."""
        assert self.asked is not None
        assert self.result is not None
        if doubt.code == "duplicate_rows" and not self.asked.drop_copies:
            return {"Drop the copies": link_text(draft_of(self.asked.changed(drop_copies=True)))}
        if doubt.code != "subject_and_time":
            return {}
        others = (method for method in called_for(self.result.recipe) if method != self.result.recipe.first_method)
        return {
            f"Try a split {one.replace('_', ' ')}": self.link(tuple(regrouped(self.asked, [one]))) for one in others
        }

    def link_with_offer(self) -> str:
        assert self.draft.offer is not None
        (at, block), steps = self.draft.offer, self.draft.steps
        return link_text(self.draft.fields | {"steps": [*steps[:at], {"block": block}, *steps[at:]]})

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except BusyError:
            raise
        except LabError as error:
            self.draft.refuse(error)


class ShownScores(NamedTuple):
    shown: list[str]
    tied: int


def grid_scores(result: Result) -> ShownScores:
    """A score that only looks as good as the best gets the digits that tell them apart, and so does the best."""
    metric, scores = METRICS[result.metric], [tried.cv_score for tried in result.grid_scores]
    best = max(scores, key=lambda score: score * metric.sign)
    close = {score for score in scores if metric.show(score) == metric.show(best)}
    form = "%" if metric.percent else "f"
    digits = next((n for n in range(2, 17) if len({f"{score:.{n}{form}}" for score in close}) == len(close)), 17)
    shown = [f"{one:.{digits}{form}}" if one in close and len(close) > 1 else metric.show(one) for one in scores]
    return ShownScores(shown, scores.count(best))


def starting_draft(catalog: Catalog, dataset: str, target: Any = None) -> Draft:
    info, chosen = catalog.info(dataset), {"dataset": dataset} | ({} if target is None else {"target": target})
    return Draft(chosen | {"steps": starting_steps(resolve_roles(Roles.model_validate(chosen), info), info)})


def _draft(query: BuilderQuery, challenge: Challenge | None, catalog: Catalog) -> Draft:
    if query.recipe is not None:
        return read_draft(query.recipe)
    if challenge:
        return Draft(draft_of(challenge.recipe))
    return starting_draft(catalog, query.dataset or FIRST_DATASET, query.target)


def _start_link(draft: Draft, challenge: Challenge | None, catalog: Catalog) -> str | None:
    if challenge:
        return recipe_link(challenge.recipe)
    dataset = draft.fields["dataset"]
    target = None if dataset in BUILT_IN else draft.fields.get("target")
    with suppress(LabError, ValidationError):
        return link_text(starting_draft(catalog, dataset, target).fields)
    return None


async def _prove(work: Workspace, form: Form[BuilderQuery], query: BuilderQuery, compute: JobClient) -> None:
    if query.prove is None or work.asked is None or work.whole is None:
        return
    recipes = [work.asked, *([work.asked.changed(steps=work.whole.honest_steps)] if work.whole.findings else [])]
    # A column chosen for one data set should not stand in the way on the next.
    column = query.column if work.inside and query.column in work.inside.features else None
    change: dict[str, Any] = {"change": query.prove, "position": query.row - 1, "column": column, "value": query.value}
    with form.catching():
        work.proofs = await compute.all(
            *(Prove(recipe=recipe, in_fold=work.leaks_in_folds, **change) for recipe in recipes)
        )


@router.get("/builder")
async def builder(request: Request, compute: Compute, services: AppServices) -> Response:
    form = read_form(BuilderQuery, request.query_params)
    kept = {name: form.values[name] for name in ("recipe", "dataset", "target", "challenge")}
    kept |= {} if "homework" in form.errors else {"homework": form.values["homework"]}
    query = form.data or BuilderQuery.model_validate(kept)
    challenge = await services.courses.challenge(query.challenge) if query.challenge else None
    await services.catalog.look_up(query.dataset or FIRST_DATASET)
    try:
        work = Workspace(_draft(query, challenge, services.catalog))
    except RecipeError as error:
        asking = {"info": services.catalog.info(query.dataset or FIRST_DATASET), "target": query.target}
        refusal = None if query.target is None else error.message
        return render(request, "builder/target.html", asking | {"refusal": refusal}, 422 if refusal else 200)
    await services.catalog.look_up(work.draft.fields["dataset"])
    with work.catching():
        work.asked = work.draft.recipe()
        work.info = services.catalog.info(work.draft.fields["dataset"])
        work.draft.find_shapes(work.info)
        if work.asked:
            # A change of recipe can leave fewer splits than the one that was open.
            form.values["split"] = min(query.split, work.asked.entries)
            jobs = Run(recipe=work.asked), InspectSplit(recipe=work.asked, entry=form.values["split"] - 1)
            # A new block's controls come with the page, so the page does not wait for a slow first split.
            is_slow = compute.would_be_slow(jobs[0])
            found = await (compute.all(*jobs) if query.wait else compute.so_far(*jobs, even_none=is_slow))
            work.result, work.inside = found or (None, None)
            if not work.result or not work.result.is_whole:
                work.splits_in = len(work.result.splits) if work.result else 0
            work.code = recipe_view(request, work.asked)
            await _prove(work, form, query, compute)
            # A teacher's challenge can be deleted, so no copy of its page is kept.
            if not challenge or challenge.id in CHALLENGES:
                compute.share()
    compared = work.result and like_for_like(work.result)
    context = {
        "work": work,
        "form": form,
        "challenge": challenge,
        "homework": None if form.values["embed"] else query.homework,
        "challenges": CHALLENGES,
        "unmet": challenge and work.whole and work.info and challenge.unmet(work.whole, work.info),
        "blocks": BLOCKS,
        "palette": PALETTE,
        "datasets": {name: services.catalog.info(name).title for name in BUILT_IN},
        "compared": compared,
        "paired": compared and paired_dots(compared, "pair"),
        "link": link_text(work.draft.fields),
        "start": _start_link(work.draft, challenge, services.catalog),
        "grid_scores": grid_scores,
        "as_input": as_input,
        "as_names": as_names,
        "most_listed": MOST_LISTED_COLUMNS,
        **experiment_addresses(request),
    }
    return await render_result(request, "builder/builder.html", context, 422 if work.draft.errors else form.status)


@router.get("/download/{kind}")
async def download(kind: ExportKind, recipe: str, request: Request) -> Response:
    draft = read_draft(recipe)
    if (valid := draft.recipe()) is None:
        raise LabError(" ".join(draft.errors.values()))
    return await export_response(request, valid, kind)

"""The audit of a table, as a page and as one file to keep."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qs, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Field
from starlette.datastructures import URL

from leaklab.auditing.report import MOST_SEED, MOST_SPLITS, Audit, AuditModel, AuditRequest, ColumnQuestion, FirstLook
from leaklab.datasets.derived import MARK, added_column, grouped_name, parts
from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.scalers import SCALERS, ScalerName
from leaklab.engine.dataset import DatasetInfo, Frozen, Task
from leaklab.engine.metrics import METRICS, MetricName
from leaklab.engine.recipe import Recipe
from leaklab.errors import RecipeError
from leaklab.lab.store.uploads import Upload
from leaklab.lab.uploads.audit_jobs import LookFirst, PriceMistakes, RunAudit
from leaklab.lab.web.computing import Compute, JobClient, is_navigation
from leaklab.lab.web.dependencies import services_of
from leaklab.lab.web.forms.controls import Form, read_form
from leaklab.lab.web.links import recipe_link, recipe_view
from leaklab.lab.web.rendering import download, make_url, render
from leaklab.reports.audit_html import moment, report_html
from leaklab.reports.charts import audit as charts
from leaklab.words import column_labels, listing, shorten

router = APIRouter()

NONE = " none"
"""Chosen for a role that no column has. No column's name starts with a space."""
MOST_LISTED = 200
LONGEST_LINK = 16_000
LAST_AUDIT, LONGEST_COOKIE = "audit", 3_500
"""A cookie with the query of a table's last audit. A link with `resume` leads back to it, answers and all."""


class AuditQuery(Frozen):
    target: str | None = None
    subject: str | None = None
    subject_separator: str | None = Field(None, max_length=3)
    time: str | None = None
    group: str | None = None
    without: tuple[str, ...] = Field((), description="Default features to leave out.")
    also: tuple[str, ...] = Field((), description="Other columns to use as features.")
    task: Task | None = None
    metric: MetricName | None = None
    scaler: ScalerName = "standard"
    model: AuditModel | None = None
    seed: int = Field(0, ge=0, le=MOST_SEED)
    splits: int | None = Field(None, ge=2, le=MOST_SPLITS)
    test: str | None = Field(None, max_length=100)
    known_before: tuple[str, ...] = ()
    known_after: tuple[str, ...] = ()
    costs: bool = Field(False, description="The fold with the costs is open.")
    wait: bool = False

    def refusals(self) -> dict[str, str]:
        """What an audit can refuse, in the page's words."""
        words = {"subject_separator": "There is no subject to cut. Choose a subject, or empty this box."}
        if self.metric:
            chosen = METRICS[self.metric]
            others = [metric for metric in METRICS.values() if metric.task != chosen.task]
            titles = listing((metric.title for metric in others), joiner="or")
            words["metric"] = f"{chosen.title} does not suit {others[0].task}. Use {titles}."
        return words

    def request(self, info: DatasetInfo) -> AuditRequest:
        for field, names in (("without", self.without), ("also", self.also)):
            if unknown := [name for name in names if name not in info.by_name]:
                raise RecipeError(f"There is no column “{shorten(unknown[0])}”. Untick it.", field=field)
        roles = {role: getattr(self, role) for role in ("subject", "time")}
        fields = self.model_dump(exclude={"without", "also", "wait"}) | {"costs": False}
        fields |= {role: None for role in roles if roles[role] == NONE}
        # An answer about the column that has since become the target no longer applies.
        for answers in ("known_before", "known_after"):
            fields[answers] = sorted(set(getattr(self, answers)) - {self.target})
        if self.without or self.also:
            taken = {self.target or info.target, self.subject or info.subject, self.time or info.time}
            used = ((set(info.features) - taken) | set(self.also)) - {self.target or info.target, *self.without}
            if not used:
                raise RecipeError("No column is left to predict from. Keep at least one.", field="without")
            fields["features"] = [name for name in info.by_name if name in used]
        return AuditRequest(dataset=info.id, guess=[role for role in roles if roles[role] != NONE], **fields)


@dataclass
class AuditView:
    """The lists and links around an audit."""

    info: DatasetInfo
    form: Form[AuditQuery]
    root: str
    audit: Audit | None = None
    first: FirstLook | None = None
    """Shown while the audit is still running."""
    test: DatasetInfo | None = None
    upload: Upload | None = None

    def link(self, page: str = "audit", **changes: Any) -> str:
        query = self.form.data.model_dump(exclude_defaults=True, exclude={"wait"}) if self.form.data else {}
        return make_url(self.root, f"/datasets/{self.info.id}/{page}", **query | changes)

    @property
    def questions(self) -> list[ColumnQuestion]:
        """Open and answered ones together, so that none moves away when it is answered."""
        asked = [*self.audit.questions, *self.audit.answered] if self.audit else []
        return sorted(asked, key=lambda question: question.place)

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.info.by_name)}

    @cached_property
    def labels(self) -> dict[str, str]:
        return column_labels(self.info.by_name, 40)

    @property
    def groups(self) -> str | None:
        """Where to get the table with a number for each group of near copies."""
        if not self.audit or not any("groups" in check.evidence for check in self.audit.checks):
            return None
        both = f"{self.info.id}{MARK}{self.test.id}" if self.test and self.audit.files else ""
        name = both if self.audit.files and self.audit.files.test_has_target else self.info.id
        return make_url(self.root, f"/api/v1/datasets/{grouped_name(name, self.places[self.audit.target])}/table.csv")

    def builder(self, recipe: Recipe | None) -> str | None:
        """None where a long list of features would not fit in an address."""
        if recipe is None:
            return None
        address = make_url(self.root, "/builder", recipe=recipe_link(recipe))
        return address if len(address) <= LONGEST_LINK else None

    def options(self, role: str) -> dict[str, str]:
        """The columns that can take a role, likely ones first."""
        likely: list[str] = []
        if self.audit and role in ("subject", "time"):
            likely = [
                one.column for one in (self.audit.likely_subjects if role == "subject" else self.audit.likely_times)
            ]
        fitting = [
            column.name
            for column in self.info.columns
            if role == "target" or column.name != self.form.values["target"]
            if (role, column.type) not in (("time", "text"), ("target", "date"))
            if role in ("target", "time") or column.type != "number" or column.whole
        ]
        chosen = [self.form.values[role]] if self.form.values[role] in self.info.by_name else []
        names = [*likely, *(fitting if role == "target" else fitting[:MOST_LISTED]), *chosen]
        options = {name: f"{self.labels[name]} (likely)" if name in likely else self.labels[name] for name in names}
        if role == "target":
            return options if chosen else {"": "Choose a column", **options}
        if own := getattr(self.info, role):
            return {"": f"Its own: {own}", **options}
        return {"": "None", **options} if role == "group" else {"": "Let the lab guess", NONE: "None", **options}

    def boxes(self, field: str) -> list[str]:
        """The columns that can be left out, or added. Ticked ones are always among them."""
        defaults = set(self.info.features)
        names = [name for name in self.info.by_name if (name in defaults) == (field == "without")]
        ticked = self.form.values[field]
        return [name for name in dict.fromkeys([*names[:MOST_LISTED], *ticked]) if name != self.form.values["target"]]


async def _view(name: str, request: Request, compute: JobClient, *, may_defer: bool) -> AuditView:
    services = services_of(request)
    info = await services.catalog.describe(name)
    form = read_form(AuditQuery, request.query_params, {"target": info.target} if info.target else None)
    view, query = AuditView(info, form, services.settings.root_path), form.data
    view.test = await services.catalog.describe(query.test) if query and query.test else None
    view.upload = await services.uploads.find(f"{name}{MARK}{view.test.id}" if view.test else name)
    with form.catching(**(query.refusals() if query else {})):
        if query and (query.target or len(info.columns) < 2):
            job = RunAudit(request=query.request(info))
            if may_defer and not query.wait and compute.would_be_slow(job):
                view.first = await compute(LookFirst(request=job.request))
                return view
            view.audit = audit = await compute(job)
            if query.costs and audit.steps and audit.recipe:
                priced = await compute(PriceMistakes(request=job.request, last=audit.recipe))
                audit.costs, audit.not_checked = priced.costs, [*priced.not_checked, *audit.not_checked]
    # These have no control of their own to stand beside.
    form.problems += [
        form.error(name) for name in ("test", "known_before", "known_after", "costs") if name in form.errors
    ]
    return view


def _page(request: Request, view: AuditView) -> Response:
    audit = view.audit
    linkable = audit and audit.steps and view.builder(audit.recipe)
    context = {
        "view": view,
        "form": view.form,
        "audit": audit,
        "charts": charts,
        "recipe": recipe_view(request, audit.recipe) if audit and audit.recipe and linkable else None,
        "expires": moment(view.upload.expires) if view.upload else "",
        "scalers": {name: SCALERS[name].title for name in view.form.limits("scaler")["enum"]},
        "models": {name: BLOCKS[name].title for name in view.form.limits("model")["enum"]},
        "metric_names": {name: metric.title for name, metric in METRICS.items()},
    }
    response = render(request, "datasets/audit.html", context, view.form.status)
    if view.form.data and view.form.data.target and len(query := URL(view.link(test=None)).query) <= LONGEST_COOKIE:
        response.set_cookie(LAST_AUDIT, query, path=URL(view.link()).path, httponly=True, samesite="lax")
    return response


def _resumed(request: Request, name: str) -> Response:
    """The answers were about one target, and so are dropped for another."""
    given = {key: request.query_params.getlist(key) for key in request.query_params if key != "resume"}
    last = parse_qs(request.cookies.get(LAST_AUDIT, ""))
    if last and last.get("target") == given.get("target"):
        given = last | {"test": given.get("test", [])}
    query = urlencode(given, doseq=True)
    return RedirectResponse(
        f"{make_url(services_of(request).settings.root_path, f'/datasets/{name}/audit')}?{query}", 303
    )


async def back_to_parts(request: Request, name: str, page: str = "") -> Response:
    """The builder links to a derived table by its name. Its pages are those of the tables that it was made from."""
    services = services_of(request)
    first, *second = parts(name)
    added = added_column(await services.catalog.describe(name))
    query = {key: value for key, value in request.query_params.items() if value != added}
    address = make_url(services.settings.root_path, f"/datasets/{first}{page}", **{"test": second})
    return RedirectResponse(str(URL(address).include_query_params(**query)), 303)


@router.get("/datasets/{id}/audit")
async def audit_page(id: str, request: Request, compute: Compute) -> Response:
    if MARK in id:
        return await back_to_parts(request, id, "/audit")
    if "resume" in request.query_params:
        return _resumed(request, id)
    return _page(request, await _view(id, request, compute, may_defer=is_navigation(request)))


@router.get("/datasets/{id}/report")
async def report(id: str, request: Request, compute: Compute) -> Response:
    view = await _view(id, request, compute, may_defer=False)
    if view.audit is None:
        return _page(request, view)
    return download(report_html(view.audit, view.info.title), "text/html", "audit.html")

"""The audit of a table, as a page and as one file to keep."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from fastapi import APIRouter, Request, Response
from markupsafe import Markup
from pydantic import Field

from leaklab.assets import asset_folder
from leaklab.audit.report import MOST_SEED, MOST_SPLITS, Audit, AuditRequest, Check
from leaklab.audit.run import RunAudit
from leaklab.engine.blocks import BLOCKS
from leaklab.engine.blocks.models import ModelName
from leaklab.engine.blocks.scalers import SCALERS, ScalerName
from leaklab.engine.dataset import DatasetInfo, Frozen, Task
from leaklab.engine.errors import RecipeError
from leaklab.engine.metrics import METRICS, MetricName
from leaklab.engine.recipe import Recipe
from leaklab.engine.words import listing, shorten
from leaklab.web.api.exports import download
from leaklab.web.charts import audit as charts
from leaklab.web.computing import Compute, JobClient
from leaklab.web.forms import Form, read_form
from leaklab.web.links import draft_of, link_text, recipe_view
from leaklab.web.rendering import render
from leaklab.web.services import AppServices, services_of
from leaklab.web.templating import make_url

router = APIRouter()

NONE = " none"
"""Chosen for a role that no column has. No column's name starts with a space."""
MOST_LISTED = 200
LONGEST_LINK = 16_000
REPORT_SHEETS = ("base", "charts", "datasets")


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
    model: ModelName = "knn"
    seed: int = Field(0, ge=0, le=MOST_SEED)
    splits: int | None = Field(None, ge=2, le=MOST_SPLITS)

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
        fields = self.model_dump(exclude={"without", "also"}) | {role: None for role in roles if roles[role] == NONE}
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
    audit: Audit | None
    root: str

    def link(self, page: str = "audit", **changes: Any) -> str:
        query = self.form.data.model_dump(exclude_defaults=True) if self.form.data else {}
        return make_url(self.root, f"/datasets/{self.info.id}/{page}", **query | changes)

    def leaving_out(self, check: Check) -> str:
        return self.link(without=[*self.form.values["without"], *check.columns])

    def builder(self, recipe: Recipe) -> str | None:
        """None where a long list of features would not fit in an address."""
        address = make_url(self.root, "/builder", recipe=link_text(draft_of(recipe)))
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
        options = {name: shorten(name) + " (likely)" * (name in likely) for name in names}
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


async def _view(name: str, request: Request, compute: JobClient) -> AuditView:
    services = services_of(request)
    info, audit = services.catalog.info(name), None
    form = read_form(AuditQuery, request.query_params, {"target": info.target} if info.target else None)
    with form.catching(**(form.data.refusals() if form.data else {})):
        if form.data and form.data.target:
            audit = await compute(RunAudit(request=form.data.request(info)))
    return AuditView(info, form, audit, services.settings.root_path)


def _page(request: Request, view: AuditView) -> Response:
    audit = view.audit
    linkable = audit and audit.mean is not None and view.builder(audit.recipe)
    context = {
        "view": view,
        "form": view.form,
        "audit": audit,
        "charts": charts,
        "recipe": recipe_view(request, audit.recipe) if audit and linkable else None,
        "scalers": {name: SCALERS[name].title for name in view.form.limits("scaler")["enum"]},
        "models": {name: BLOCKS[name].title for name in view.form.limits("model")["enum"]},
        "metric_names": {name: metric.title for name, metric in METRICS.items()},
    }
    return render(request, "datasets/audit.html", context, view.form.status)


@router.get("/datasets/{id}/audit")
async def audit_page(id: str, request: Request, compute: Compute) -> Response:
    return _page(request, await _view(id, request, compute))


@cache
def _report_style() -> Markup:
    """The lab's own style sheets, without the font, which would be a second file."""
    sheets = "\n".join((asset_folder("static") / "css" / f"{name}.css").read_text("utf-8") for name in REPORT_SHEETS)
    return Markup(re.sub(r"@font-face\s*\{[^}]*\}", "", sheets))


@router.get("/datasets/{id}/report")
async def report(id: str, request: Request, compute: Compute, services: AppServices) -> Response:
    """The file holds no link and no id, so passing it on does not pass on the table."""
    view = await _view(id, request, compute)
    if view.audit is None:
        return _page(request, view)
    html = services.templates.get_template("datasets/report.html").render(
        audit=view.audit, title=view.info.title, charts=charts, style=_report_style()
    )
    return download(html, "text/html", "audit.html")

"""The home page and the API's page."""

from fastapi import APIRouter, Request, Response

from leaklab.lab.course.labs import LABS, ComparisonQuery
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.middleware.guard import content_policy
from leaklab.lab.web.pages.labs import way_dots
from leaklab.lab.web.rendering import render

router = APIRouter()


@router.get("/")
async def home(request: Request, compute: Compute) -> Response:
    lab = LABS["penguins"]
    rows = (await compute(lab.comparison(ComparisonQuery()))).rows
    compute.share()
    return render(request, "home.html", {"rows": rows, "chart": way_dots(lab, rows), "lessons": LESSONS})


@router.get("/docs")
async def api_page(request: Request, services: AppServices) -> Response:
    # Swagger UI sets inline styles and draws icons from data addresses. Scripts stay restricted.
    policy = content_policy(services.settings, "style-src 'self' 'unsafe-inline'", "img-src 'self' data:")
    return render(request, "docs.html", {}, headers={"Content-Security-Policy": policy})

"""The home page and the API's page."""

from fastapi import APIRouter, Request, Response

from leaklab.lab.charts.home import coin_plot
from leaklab.lab.charts.lessons import scores
from leaklab.lab.course.home import KEEP, HomeControls, home_jobs
from leaklab.lab.course.labs import LABS
from leaklab.lab.course.lessons import LESSONS, SHORT_PATH
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.forms.controls import read_form
from leaklab.lab.web.middleware.guard import content_policy
from leaklab.lab.web.pages.labs import way_dots
from leaklab.lab.web.rendering import render

router = APIRouter()


@router.get("/")
async def home(request: Request, compute: Compute) -> Response:
    form = read_form(HomeControls, request.query_params)
    noise, coins, penguins = await compute.all(*home_jobs().values())
    compute.share()
    leaks = (form.data or HomeControls()).select == "before"
    tone, detail = ("leak", "with the leak") if leaks else ("honest", "done honestly")
    strip = scores.strip(f"{len(noise.splits)} splits", scores.of(noise, honest=not leaks), tone, detail)
    context = {
        "form": form,
        "leaks": leaks,
        "keep": KEEP,
        "noise": noise,
        "coins": coins,
        "coin_plot": coin_plot(coins, leaks=leaks),
        "noise_dots": scores.dots("flips", [strip], guess=(0.5, "pure luck")),
        "penguin_dots": way_dots(LABS["penguins"], penguins.rows),
        "lessons": LESSONS,
        "short_path": SHORT_PATH,
    }
    return render(request, "home.html", context, 422 if form.errors else 200)


@router.get("/docs")
async def api_page(request: Request, services: AppServices) -> Response:
    # Swagger UI sets inline styles and draws icons from data addresses. Scripts stay restricted.
    policy = content_policy(services.settings, "style-src 'self' 'unsafe-inline'", "img-src 'self' data:")
    return render(request, "docs.html", {}, headers={"Content-Security-Policy": policy})

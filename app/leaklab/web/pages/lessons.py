"""The course. One route serves every lesson, from the template that bears its slug."""

from fastapi import APIRouter, Request, Response

from leaklab.course.challenges import CHALLENGES
from leaklab.course.lessons import LESSONS, find_lesson
from leaklab.web.charts import lessons as charts
from leaklab.web.computing import Compute
from leaklab.web.forms import read_form
from leaklab.web.links import recipe_view
from leaklab.web.rendering import render

router = APIRouter()


@router.get("/lessons")
async def course_page(request: Request, compute: Compute) -> Response:
    compute.share()
    return render(request, "lessons/index.html", {"lessons": LESSONS})


@router.get("/lessons/{slug}")
async def lesson_page(slug: str, request: Request, compute: Compute) -> Response:
    lesson = find_lesson(slug)
    form = read_form(lesson.controls, request.query_params)
    results = recipe = None
    with form.catching():
        if form.data:
            jobs = form.data.jobs()
            results = dict(zip(jobs, await compute.all(*jobs.values()), strict=True))
            recipe = recipe_view(request, form.data.recipe())
    compute.share()
    context = {
        "lesson": lesson,
        "course": list(LESSONS.values()),
        "challenges": CHALLENGES,
        "form": form,
        "chosen": form.data,
        "results": results,
        "recipe": recipe,
        "charts": charts,
    }
    return render(request, f"lessons/{slug}.html", context, form.status)

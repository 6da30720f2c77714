"""The course. One route serves every lesson, from the template that bears its slug."""

from fastapi import APIRouter, Request, Response

from leaklab.errors import NotFoundError
from leaklab.lab.charts import lessons as charts
from leaklab.lab.course.built_in import CHALLENGES, EXERCISES
from leaklab.lab.course.glossary import GLOSSARY, IDEAS, LEAK_TERMS
from leaklab.lab.course.lessons import LESSONS, SHORT_PATH, find_lesson
from leaklab.lab.course.lessons import worked_sums as working
from leaklab.lab.course.lessons.lesson import Controls
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.forms.controls import Form, read_form
from leaklab.lab.web.forms.exercise import coach
from leaklab.lab.web.links import recipe_view
from leaklab.lab.web.rendering import is_partial, render

router = APIRouter()


def _usable(form: Form[Controls]) -> Controls:
    """A bad value gives way to its default, so that it stops only the experiment that it belongs to."""
    return form.data or form.model.model_validate(
        {name: value for name, value in form.values.items() if name not in form.errors}
    )


@router.get("/lessons")
async def course_page(request: Request, compute: Compute) -> Response:
    compute.share()
    return render(request, "lessons/index.html", {"lessons": LESSONS, "short_path": SHORT_PATH})


@router.get("/glossary")
async def glossary_page(request: Request, compute: Compute) -> Response:
    compute.share()
    return render(request, "lessons/glossary.html", {"lessons": LESSONS, "ideas": IDEAS, "leaks": LEAK_TERMS})


@router.get("/lessons/{slug}")
async def lesson_page(slug: str, request: Request, compute: Compute) -> Response:
    lesson = find_lesson(slug)
    form = read_form(lesson.controls, request.query_params)
    chosen = _usable(form)
    results = recipe = None
    with form.catching():
        # With every control refused, no bench shows a result.
        jobs = {} if form.errors.keys() == form.values.keys() else chosen.jobs()
        results = dict(zip(jobs, await compute.all(*jobs.values()), strict=True))
        if form.data:
            recipe = recipe_view(request, form.data.recipe())
    compute.share()
    context = {
        "lesson": lesson,
        "course": list(LESSONS.values()),
        "short_path": SHORT_PATH,
        "glossary": GLOSSARY,
        "challenges": CHALLENGES,
        "form": form,
        "chosen": chosen,
        "results": results,
        "recipe": recipe,
        "charts": charts,
        "working": working,
    }
    return render(request, f"lessons/{slug}.html", context, form.status)


@router.api_route("/lessons/exercises/{name}", methods=["GET", "POST"])
async def exercise_page(name: str, request: Request, compute: Compute) -> Response:
    if name not in EXERCISES:
        raise NotFoundError("There is no exercise at this address. Open it from its lesson.")
    context = {"item": EXERCISES[name], "coaching": await coach(request, EXERCISES[name], compute)}
    return render(request, "course/coached.html" if is_partial(request) else "lessons/exercise.html", context)

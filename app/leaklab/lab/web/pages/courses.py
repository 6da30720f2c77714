"""The pages on which a teacher loads a course file, previews it, and deletes it."""

from collections.abc import Mapping
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from starlette.datastructures import UploadFile

from leaklab.errors import LabError, NotFoundError
from leaklab.lab.course.built_in import example_zip
from leaklab.lab.course.course import MOST_ITEMS, Course
from leaklab.lab.course.files import packing
from leaklab.lab.course.files.faults import CourseError
from leaklab.lab.course.item import Item
from leaklab.lab.web.api.courses import describe
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.errors import allow_repeat, status_of
from leaklab.lab.web.forms.exercise import coach
from leaklab.lab.web.rendering import go_to, is_partial, render
from leaklab.lab.web.teachers_key import check_key
from leaklab.reports.audit_html import moment
from leaklab.words import shorten

router = APIRouter(prefix="/courses")

T = TypeVar("T", bound=Item)


def _start_page(request: Request, error: LabError | None = None) -> Response:
    context = {
        "error": error,
        "faults": error.faults if isinstance(error, CourseError) else [],
        "deleted": "deleted" in request.query_params,
        "limits": packing,
        "most_items": MOST_ITEMS,
    }
    return render(request, "course/start.html", context, status_of(error) if error else 200)


@router.get("")
async def start(request: Request) -> Response:
    return _start_page(request)


@router.post("")
async def load(request: Request, compute: Compute, services: AppServices) -> Response:
    try:
        async with request.form(max_files=1) as form:
            file = form.get("file")
            await check_key(request, str(form.get("key", "")), "Loading a course")
            if "example" in form:
                content, name = example_zip(), "example-course.zip"
            elif isinstance(file, UploadFile) and file.filename:
                content, name = await file.read(), file.filename
            else:
                raise LabError("There is no file yet. Choose one, or load the example course.")
        return go_to(request, f"/courses/{await services.courses.load(content, name, compute)}")
    except LabError as error:
        return allow_repeat(_start_page(request, error), error)


@router.get("/{id}")
async def preview(id: str, request: Request, services: AppServices) -> Response:
    course = await describe(services.courses, id)
    return render(request, "course/course.html", {"course": course, "expires": moment(course.expires_at.timestamp())})


@router.post("/{id}/delete")
async def delete(id: str, request: Request, services: AppServices) -> Response:
    await services.courses.delete(id)
    return go_to(request, "/courses?deleted")


def _item_context(course_id: str, course: Course, items: Mapping[str, T], name: str) -> dict[str, Any]:
    if name not in items:
        raise NotFoundError(f"This course has no “{shorten(name)}” of that kind. Pick one from the course's page.")
    return {"course_id": course_id, "course": course, "item": items[name], "names": list(items)}


@router.api_route("/{id}/questions/{name}", methods=["GET", "POST"])
async def question(id: str, name: str, request: Request, compute: Compute, services: AppServices) -> Response:
    course, picked = await services.courses.get(id), (await request.form(max_files=0)).get("option")
    context = _item_context(id, course, course.questions, name)
    asked = course.questions[name]
    chosen = next((at for at in range(len(asked.options)) if str(at) == picked), None)
    results = asked.evidence_job and await compute(asked.evidence_job)
    return render(request, "course/question.html", context | {"chosen": chosen, "results": results})


@router.api_route("/{id}/exercises/{name}", methods=["GET", "POST"])
async def exercise(id: str, name: str, request: Request, compute: Compute, services: AppServices) -> Response:
    course = await services.courses.get(id)
    context = _item_context(id, course, course.exercises, name)
    context["coaching"] = await coach(request, course.exercises[name], compute)
    if is_partial(request):
        return render(request, "course/coached.html", context)
    job = course.exercises[name].evidence_job
    return render(request, "course/exercise.html", context | {"results": job and await compute(job)})

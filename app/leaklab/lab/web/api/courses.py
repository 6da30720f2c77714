"""Teachers' own courses."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form, Path, Request, Response, UploadFile
from pydantic import BaseModel, Field

from leaklab.lab.course.built_in import example_zip
from leaklab.lab.course.course import Course, CourseText
from leaklab.lab.course.courses import CourseFile, Courses
from leaklab.lab.course.files.faults import Remark
from leaklab.lab.web.computing import Compute
from leaklab.lab.web.dependencies import AppServices
from leaklab.lab.web.teachers_key import check_key

router = APIRouter(prefix="/courses", tags=["Courses"])

CourseId = Annotated[str, Path(description="The secret that loading the course returned.")]
A_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {"application/zip": {}, "application/yaml": {}}}}


class NewCourse(BaseModel):
    file: UploadFile = Field(description="YAML, or a zip of YAML and CSV files.")
    key: str = Field("", max_length=200, description="The teachers' key, where the lab asks for one.")


class LoadedCourse(Course):
    id: str = Field(description="Keep it from students: it shows every answer, and can delete the course.")
    expires_at: datetime
    warnings: list[Remark]


async def describe(courses: Courses, course_id: str) -> LoadedCourse:
    course, stored = await courses.get(course_id), await courses.stored(course_id)
    expires_at, warnings = datetime.fromtimestamp(stored.expires, UTC), [Remark(**one) for one in stored.warnings]
    return LoadedCourse(**dict(course), id=course_id, expires_at=expires_at, warnings=warnings)


def _attachment(file: CourseFile) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{file.name}"'}
    return Response(file.content, media_type=file.media_type, headers=headers)


@router.post("", status_code=201, summary="Load a course file")
async def load(
    new: Annotated[NewCourse, Form(media_type="multipart/form-data")],
    request: Request,
    compute: Compute,
    services: AppServices,
) -> LoadedCourse:
    """Its recipes are run and its code is checked. A 422 lists each error in `faults`, and nothing is stored."""
    await check_key(request, new.key, "Loading a course")
    course_id = await services.courses.load(await new.file.read(), new.file.filename or "", compute)
    return await describe(services.courses, course_id)


@router.get("/schema.json", summary="The JSON Schema of a course's YAML")
async def schema() -> dict[str, Any]:
    return CourseText.json_schema()


@router.get("/example.zip", summary="Download the example course", response_class=Response, responses=A_FILE)
def example() -> Response:
    return _attachment(CourseFile("example-course.zip", "application/zip", example_zip()))


@router.get("/{id}", summary="See a course, with its answers")
async def see(id: CourseId, services: AppServices) -> LoadedCourse:
    return await describe(services.courses, id)


@router.get("/{id}/file", summary="Download a course's file", response_class=Response, responses=A_FILE)
async def download(id: CourseId, services: AppServices) -> Response:
    return _attachment(await services.courses.file(id))


@router.delete("/{id}", status_code=204, summary="Delete a course and its tables")
async def delete(id: CourseId, services: AppServices) -> None:
    """Rooms and assignments keep their own copies."""
    await services.courses.get(id)
    await services.courses.delete(id)

"""What people send to set or join homework, and the links that they get back."""

from datetime import datetime
from typing import Annotated

from fastapi import Request
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from leaklab.engine.dataset import Frozen
from leaklab.lab.homework.model import Assignment, EnrolledStudent
from leaklab.lab.homework.plan import MOST_ITEMS, Item, Tries
from leaklab.lab.homework.views import moment
from leaklab.lab.web.dependencies import public_address

TITLE_LENGTH = 120


def _one_line(title: str) -> str:
    if not (words := " ".join(title.split())).isprintable() or not words:
        raise ValueError("give it a name of one line")
    return words


def _within_reach(due: datetime) -> datetime:
    if not 2000 <= due.year < 3000:
        raise ValueError("use a year from 2000 to 2999")
    return due


Title = Annotated[str, Field(max_length=TITLE_LENGTH), AfterValidator(_one_line)]
Due = Annotated[AwareDatetime, Field(description="ISO 8601, with an offset."), AfterValidator(_within_reach)]
Roster = Annotated[str | list[str], Field(description="Only these ids can join: a list, or text as it was pasted.")]
Key = Annotated[str, Field(max_length=200, description="Needed when the server sets LEAKLAB_ROOM_KEY.")]


class NewAssignment(Frozen):
    title: Title
    due: Due
    items: list[Item] = Field(min_length=1, max_length=MOST_ITEMS)
    tries: Tries = 1
    roster: Roster = ""
    course: str | None = Field(None, max_length=100, description="A loaded course, whose ids the items may name.")
    key: Key = ""


class AssignmentCopy(Frozen):
    due: Due
    title: Title | None = None
    key: Key = ""


class AssignmentChange(Frozen):
    title: Title | None = None
    due: Due | None = None
    roster: Roster | None = None


class Extension(Frozen):
    due: Due | None = Field(description="Null takes the extension back.")


class AssignmentSet(BaseModel):
    code: str = Field(examples=["KB7TQ4M"])
    teacher_token: str
    student_link: str
    teacher_link: str
    expires_at: datetime


class Enrolling(Frozen):
    student_id: str = Field(max_length=1000, description="Capitals and spaces do not tell two ids apart.")


class SigningIn(Enrolling):
    short_code: str = Field(max_length=100)


class Enrolled(BaseModel):
    student_id: str
    token: str
    short_code: str | None = Field(description="With the id, it gets a token on another device.")
    link: str


def assignment_set(request: Request, assignment: Assignment, token: str) -> AssignmentSet:
    base, code = public_address(request), assignment.code
    links = {"student_link": f"{base}/homework/{code}", "teacher_link": f"{base}/teach/{code}/open/{token}"}
    return AssignmentSet(code=code, teacher_token=token, expires_at=moment(assignment.expires), **links)


def enrolled(request: Request, code: str, student: EnrolledStudent, token: str) -> Enrolled:
    link = f"{public_address(request)}/homework/{code}/open/{token}"
    return Enrolled(student_id=student.student_id, token=token, short_code=student.short_code, link=link)

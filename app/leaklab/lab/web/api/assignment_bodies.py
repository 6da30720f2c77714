"""What people send to start a class and to set or join homework, and the links that they get back."""

import asyncio
import time
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import Request
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, field_validator

from leaklab.engine.dataset import Frozen
from leaklab.lab.homework.plan import MOST_ITEMS, MOST_POINTS, Item, Tries
from leaklab.lab.homework.roster import read_roster
from leaklab.lab.homework.sign_in import Identity
from leaklab.lab.homework.summaries import ActionLine
from leaklab.lab.homework.views import TermWork, moment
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
Key = Annotated[str, Field(max_length=200, description="The teachers' key, where the lab asks for one.")]
ConfirmPast = Annotated[
    bool, Field(description="Needed for a deadline that has passed, where that shows the answers to your own items.")
]


class WithRoster(Frozen):
    roster: str | list[str] | None = Field(
        None, description="The students' ids: a list, or text as it was pasted. Each then needs a link of their own."
    )
    roster_choice: str | None = Field(None, max_length=100, description="One of the `choices` that a 422 gave.")

    async def ids(self) -> list[str] | None:
        return None if self.roster is None else await asyncio.to_thread(read_roster, self.roster, self.roster_choice)


class NewClass(WithRoster):
    title: Title
    key: Key = ""


class ClassCopy(NewClass):
    due: Due = Field(description="Of the first assignment. The others keep their distances from it.")
    zone: ZoneInfo | None = Field(None, description="Those distances are kept on this time zone's clocks.")

    @field_validator("due")
    @classmethod
    def _to_come(cls, due: datetime) -> datetime:
        if due.timestamp() < time.time():
            raise ValueError("use a time that is still to come")
        return due


class ClassChange(WithRoster):
    title: Title | None = None


class NewAssignment(NewClass):
    due: Due
    items: list[Item] = Field(min_length=1, max_length=MOST_ITEMS)
    tries: Tries = 1
    course: str | None = Field(None, max_length=100, description="A loaded course, whose ids the items may name.")
    class_code: str | None = Field(
        None, alias="class", max_length=100, description="Sets it for this class. Send a token of its staff."
    )
    confirm_past: ConfirmPast = False


class AssignmentCopy(ClassChange):
    due: Due
    key: Key = ""
    confirm_past: ConfirmPast = False


class AssignmentChange(ClassChange):
    due: Due | None = None
    confirm_past: ConfirmPast = False


class Extension(Frozen):
    due: Due | None = Field(description="Null takes the extension back.")
    confirm_past: ConfirmPast = False


class StandingExtension(Frozen):
    days: float = Field(ge=0, le=365, description="Added to every deadline. 0 takes it back.")
    confirm_past: ConfirmPast = False


class CorrectedMark(Frozen):
    points: float = Field(ge=0, le=MOST_POINTS)
    comment: str = Field("", max_length=1000, description="The student sees it.")


class NewAssistant(Frozen):
    name: Title


class StaffLink(BaseModel):
    key: str
    name: str
    token: str
    link: str


class StudentRecord(TermWork):
    actions: list[ActionLine] = Field(description="What the staff have done about them.")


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


def class_set(request: Request, staff: Identity) -> AssignmentSet:
    return AssignmentSet(
        code=staff.term_class.code,
        teacher_token=staff.token,
        student_link=f"{public_address(request)}/homework/{staff.term_class.code}",
        teacher_link=staff_link(request, staff).link,
        expires_at=moment(staff.term_class.expires),
    )


def staff_link(request: Request, staff: Identity) -> StaffLink:
    link = f"{public_address(request)}/teach/{staff.term_class.code}/open/{staff.token}"
    return StaffLink(key=staff.member.key, name=staff.member.label, token=staff.token, link=link)


def student_link(request: Request, class_code: str, token: str) -> str:
    return f"{public_address(request)}/homework/{class_code}/open/{token}"


def enrolled(request: Request, student: Identity) -> Enrolled:
    link = student_link(request, student.term_class.code, student.token)
    return Enrolled(student_id=student.member.shown_id, token=student.token, short_code=student.short_code, link=link)

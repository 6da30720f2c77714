"""The form that sets homework: what a teacher can pick, and how their picks become an assignment."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData

from leaklab.errors import LabError
from leaklab.lab.course.built_in import BUILT_IN_COURSE
from leaklab.lab.course.course import Course
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.homework.plan import shelf, title_of
from leaklab.lab.web.api.assignment_bodies import NewAssignment
from leaklab.lab.web.forms.controls import explain_on_page
from leaklab.lab.web.forms.typed_numbers import read_decimal

M = TypeVar("M", bound=BaseModel)

SHELVES = {"challenge": "Challenges", "exercise": "Code exercises", "question": "Questions"}
USUAL_POINTS = {"lesson": 3, "case": 5, "challenge": 2, "exercise": 2, "question": 1}
LEVELS = {
    1: "Level 1: one fault at most, in blocks",
    2: "Level 2: up to two, in blocks",
    3: "Level 3: up to three, in code",
    4: "Level 4: up to three, in a colleague's notebook",
}
LABELS = {"title": "Title", "due": "Deadline", "tries": "Tries", "roster": "Roster", "key": "Key"}


class Pick(NamedTuple):
    name: str
    title: str
    item: dict[str, Any]

    @property
    def usual_points(self) -> int:
        return USUAL_POINTS[self.item["kind"]]


def _picks(course: Course, kind: str, *, built_in: bool) -> list[Pick]:
    owner = "lab" if built_in else "own"
    return [
        Pick(f"{owner}-{kind}-{name}", title_of(one), {"kind": kind, "id": name, "built_in": built_in})
        for name, one in shelf(course, kind).items()
    ]


@dataclass
class Typed:
    """A posted form, kept so that it can be shown again as it was typed."""

    data: FormData = field(default_factory=FormData)

    def text(self, name: str, otherwise: object = "") -> str:
        value = self.data.get(name)
        return value if isinstance(value, str) else str(otherwise)

    def of(self, doing: str) -> "Typed":
        """Empty unless it came from the form whose `do` is this. A page's forms share names."""
        return self if self.text("do") == doing else Typed()

    def number(self, name: str) -> int | None:
        """Of a hidden field."""
        return int(text) if re.fullmatch("[0-9]{1,9}", text := self.text(name)) else None

    def decimal(self, name: str) -> float | str:
        """What is no number is left for validation to refuse."""
        return self.text(name) if (number := read_decimal(self.text(name))) is None else number

    def confirms(self, name: str) -> bool:
        """The tick is for one value, so it cannot confirm another that was typed after the warning."""
        return self.text("confirm_past", None) == self.text(name)

    def roster(self) -> dict[str, Any]:
        return {"roster": self.text("roster"), "roster_choice": self.text("roster_choice") or None}

    def moment(self, name: str) -> datetime | None:
        """The page's script adds the reader's offset on that day, in minutes. Without it the time is UTC."""
        if not (text := self.text(name).strip()):
            return None
        try:
            zone = timezone(timedelta(minutes=int(self.text(f"{name}-offset") or 0)))
            return datetime.fromisoformat(text).replace(tzinfo=zone).astimezone(UTC)
        except (ValueError, OverflowError):
            raise LabError("That date cannot be read. Pick a day and a time.", field=name) from None

    def coming_moment(self, name: str) -> datetime:
        if (due := self.moment(name)) is None or due < datetime.now(UTC):
            raise LabError(
                f"{'That time has passed' if due else 'There is no deadline yet'}. Pick one to come.", field=name
            )
        return due


async def _typed(request: Request) -> Typed:
    return Typed(await request.form(max_files=0, max_fields=2000))


Posted = Annotated[Typed, Depends(_typed)]


def validated(model: type[M], fields: dict[str, Any], labels: dict[str, str] | None = None) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = explain_on_page(error.errors(), model, LABELS | (labels or {}))[0]
        raise LabError(first.message, field=first.field.partition(".")[0]) from None


@dataclass
class AssignmentForm:
    course_id: str | None
    course: Course | None
    typed: Typed

    @property
    def own(self) -> list[Pick]:
        course = self.course
        return [pick for kind in reversed(SHELVES) for pick in _picks(course, kind, built_in=False)] if course else []

    @property
    def lessons(self) -> list[Pick]:
        return [Pick(f"lesson-{slug}", one.title, {"kind": "lesson", "slug": slug}) for slug, one in LESSONS.items()]

    @property
    def cases(self) -> list[Pick]:
        return [Pick(f"cases-{level}", title, {"kind": "case", "level": level}) for level, title in LEVELS.items()]

    @property
    def shelves(self) -> dict[str, list[Pick]]:
        return {heading: _picks(BUILT_IN_COURSE, kind, built_in=True) for kind, heading in SHELVES.items()}

    def is_picked(self, pick: Pick) -> bool:
        return self.typed.text(pick.name).strip() not in ("", "0")

    def assignment(self) -> NewAssignment:
        offered = [*self.lessons, *self.own, *(pick for picks in self.shelves.values() for pick in picks), *self.cases]
        picked = list(filter(self.is_picked, offered))
        if not picked:
            raise LabError("Nothing is picked yet. Tick a lesson or another item, or add a case.", field="items")
        labels: dict[str, str] = {}
        for at, pick in enumerate(picked):
            labels |= {f"items.{at}.points": f"Points for “{pick.title}”", f"items.{at}.count": "The number of cases"}
        fields = {name: self.typed.text(name) for name in ("title", "tries", "key")} | self.typed.roster()
        items, due = list(map(self._item, picked)), self.typed.coming_moment("due")
        return validated(NewAssignment, fields | {"items": items, "due": due, "course": self.course_id}, labels)

    def _item(self, pick: Pick) -> dict[str, Any]:
        count = {"count": self.typed.text(pick.name)} if pick.item["kind"] == "case" else {}
        return pick.item | count | {"points": self.typed.decimal(f"{pick.name}-points")}

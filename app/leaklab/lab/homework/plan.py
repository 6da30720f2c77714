"""What a teacher sets. Each item becomes one or more tasks, and a task is what a student answers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from leaklab.engine.dataset import Frozen
from leaklab.errors import LabError
from leaklab.lab.cases.seeds import LEVELS
from leaklab.lab.course.built_in import BUILT_IN_COURSE
from leaklab.lab.course.challenges import Challenge
from leaklab.lab.course.course import Course
from leaklab.lab.course.exercises import Exercise
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.course.markdown import plain_text
from leaklab.lab.course.questions import Question
from leaklab.words import listing, shorten

MOST_ITEMS = 100
MOST_CASES = 10
MOST_TRIES = 10
MOST_POINTS = 1000

Tries = Annotated[int, Field(ge=1, le=MOST_TRIES)]
TaskKind = Literal["question", "exercise", "challenge", "case"]
Material = Question | Exercise | Challenge


class _Item(Frozen):
    points: float = Field(1, gt=0, le=MOST_POINTS)
    tries: Tries | None = Field(None, description="In place of the assignment's.")


class LessonItem(_Item):
    """Its points are shared between the lesson's questions and code exercises."""

    kind: Literal["lesson"]
    slug: str = Field(max_length=100, examples=["why-scale"])


class CourseItem(_Item):
    kind: Literal["question", "exercise", "challenge"]
    id: str = Field(max_length=100)
    built_in: bool = Field(False, description="Take the lab's own, even if your course has one with this id.")


class CaseItem(_Item):
    kind: Literal["case"]
    level: int = Field(1, ge=LEVELS[0], le=LEVELS[-1])
    count: int = Field(1, ge=1, le=MOST_CASES, description="Each is worth `points`.")


Item = Annotated[LessonItem | CourseItem | CaseItem, Field(discriminator="kind")]


class Task(Frozen):
    number: int
    kind: TaskKind
    title: str
    points: float
    tries: int
    id: str = ""
    is_teachers: bool = False
    level: int = 0


class SetItem(BaseModel):
    """A line of the assignment, and a column of its gradebook."""

    kind: TaskKind | Literal["lesson"]
    title: str
    points: float
    slug: str | None = None
    tasks: list[Task]


class _Piece(NamedTuple):
    kind: TaskKind
    title: str
    id: str = ""
    is_teachers: bool = False
    level: int = 0


def shelf(course: Course, kind: str) -> Mapping[str, Material]:
    shelves: dict[str, Mapping[str, Material]] = {
        "question": course.questions,
        "exercise": course.exercises,
        "challenge": course.challenges,
    }
    return shelves[kind]


def title_of(material: Material) -> str:
    return shorten(plain_text(material.text), 160) if isinstance(material, Question) else material.title


def lay_out(items: Sequence[Item], tries: int, course: Course | None) -> list[SetItem]:
    laid: list[SetItem] = []
    for at, item in enumerate(items):
        for title, pieces in _parts(item, f"items.{at}", course, laid):
            first = 1 + sum(len(one.tasks) for one in laid)
            each = {"points": item.points / len(pieces), "tries": item.tries or tries}
            tasks = [Task(number=number, **piece._asdict() | each) for number, piece in enumerate(pieces, first)]
            slug = item.slug if isinstance(item, LessonItem) else None
            laid.append(SetItem(kind=item.kind, title=title, points=item.points, slug=slug, tasks=tasks))
    if len(laid) > MOST_ITEMS:
        raise LabError(f"An assignment takes {MOST_ITEMS} items, and each case is one. Set fewer.", field="items")
    return laid


def _parts(item: Item, field: str, course: Course | None, laid: list[SetItem]) -> Iterator[tuple[str, list[_Piece]]]:
    match item:
        case CaseItem():
            for _ in range(item.count):
                title = f"Case {1 + sum(one.kind == 'case' for one in laid)}"
                yield title, [_Piece("case", title, level=item.level)]
        case LessonItem():
            if (lesson := LESSONS.get(item.slug)) is None:
                raise _unknown("lesson", item.slug, LESSONS, f"{field}.slug")
            # The guess that opens a lesson is meant to be wrong sometimes.
            pieces = [_Piece("question", title_of(one), one.id) for one in lesson.questions if one.kind != "prediction"]
            yield lesson.title, pieces + [_Piece("exercise", one.title, one.id) for one in lesson.exercises]
        case CourseItem():
            own = shelf(course, item.kind) if course and not item.built_in else {}
            known = {**shelf(BUILT_IN_COURSE, item.kind), **own}
            if item.id not in known:
                raise _unknown(item.kind, item.id, own or known, f"{field}.id")
            title = title_of(known[item.id])
            yield title, [_Piece(item.kind, title, item.id, item.id in own)]


def _unknown(noun: str, name: str, known: Mapping[str, object], field: str) -> LabError:
    choices = listing(known, joiner="or", most=10)
    return LabError(f"There is no {noun} “{shorten(name)}”. Use {choices}.", field=field, value=name)

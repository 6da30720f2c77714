"""For the operator: what fills each quota, and deleting one thing. Both work beside a running lab."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from leaklab.errors import ConflictError, NotFoundError
from leaklab.lab.homework.class_storage import MOST_CLASSES, ClassStorage
from leaklab.lab.homework.storage import HomeworkStorage
from leaklab.lab.rooms.storage import MOST_ROOMS, RoomStorage
from leaklab.lab.settings import MB
from leaklab.lab.store import quotas, tables
from leaklab.lab.store.courses import CourseRows
from leaklab.lab.store.tokens import tidy_code
from leaklab.lab.store.uploads import Uploads
from leaklab.words import shorten


class StoredThing(NamedTuple):
    size: int
    """In bytes, or for a room or a class in students."""
    id: str
    expires: float
    title: str = ""


class QuotaUse(NamedTuple):
    name: str
    used: int
    limit: int
    things: list[StoredThing]
    """The largest first."""
    in_bytes: bool = False


def usage(uploads: Uploads) -> list[QuotaUse]:
    settings, files = uploads.settings, tables.upload_files.c
    with uploads.database.reading() as store:
        sums = store.execute(sa.select(files.upload, sa.func.sum(files.size)).group_by(files.upload))
        sizes, users = {upload_id: int(size) for upload_id, size in sums}, _users_of_courses(store)
        own = store.execute(tables.uploads.select().filter_by(of_course=False))
        kept = [StoredThing(sizes.get(row.id, 0), row.id, row.expires, row.name) for row in own]
        courses = [
            StoredThing(
                row.size + sum(sizes.get(upload_id, 0) for upload_id in json.loads(row.tables).values()),
                users.get(row.id, row.id),
                row.expires,
                ("a room or a homework, with its answers and its copy of " if row.id in users else "")
                + json.loads(row.content)["title"],
            )
            for row in store.execute(tables.courses.select())
        ]
        seats = _counted(tables.seated_students.c.room == tables.rooms.c.code)
        rooms = [StoredThing(*row) for row in store.execute(sa.select(seats, *tables.rooms.c["code", "expires"]))]
        students = _counted(tables.members.c.class_code == tables.classes.c.code, tables.members.c.role == "student")
        about = tables.classes.c["code", "expires", "title"]
        classes = [StoredThing(*row) for row in store.execute(sa.select(students, *about))]
        used = [quotas.used(store, of_course=of_course) for of_course in (False, True)]
    return [
        QuotaUse("Uploads", used[0], settings.upload_quota_mb * MB, _largest_first(kept), in_bytes=True),
        QuotaUse("Courses", used[1], settings.course_quota_mb * MB, _largest_first(courses), in_bytes=True),
        QuotaUse("Rooms", len(rooms), MOST_ROOMS, _largest_first(rooms)),
        QuotaUse("Classes", len(classes), MOST_CLASSES, _largest_first(classes)),
    ]


def _counted(*which: sa.ColumnElement[bool]) -> sa.ScalarSelect[int]:
    return sa.select(sa.func.count()).where(*which).scalar_subquery()


def _largest_first(things: list[StoredThing]) -> list[StoredThing]:
    return sorted((thing for thing in things if thing.expires > time.time()), reverse=True)


def _users_of_courses(store: sa.Connection) -> dict[str, str]:
    """The code of the room or the assignment that each copy belongs to."""
    users = sa.select(*tables.rooms.c["course", "code"]).union(sa.select(*tables.assignments.c["course", "code"]))
    return {course: code for course, code in store.execute(users) if course}


def delete_thing(uploads: Uploads, name: str) -> str:
    """By an id or a code that `usage` shows. Returns words for what it was."""
    for delete in (_delete_upload, _delete_course, _delete_room, _delete_homework):
        with suppress(NotFoundError):
            return delete(uploads, name)
    raise NotFoundError(f"Nothing has the id “{shorten(name)}”. `leaklab store usage` lists them.")


def _delete_upload(uploads: Uploads, name: str) -> str:
    if (upload := uploads.find(name)).of_course:
        raise ConflictError("This table belongs to a course. Delete the course.")
    uploads.delete(name)
    return f"the upload “{upload.name}”"


def _delete_course(uploads: Uploads, name: str) -> str:
    with uploads.database.reading() as store:
        if user := _users_of_courses(store).get(name):
            raise ConflictError(f"This copy of a course belongs to {user}, and goes only with it.")
    title = json.loads(CourseRows(uploads).find(name).content)["title"]
    CourseRows(uploads).delete(name)
    return f"the course “{title}”"


def _delete_room(uploads: Uploads, name: str) -> str:
    rooms, code = RoomStorage(uploads.database, uploads.settings.room_hours), tidy_code(name)
    course = rooms.course_id(code)
    rooms.delete(code)
    if course:
        CourseRows(uploads).delete(course)
    return f"room {code} and its answers"


def _delete_homework(uploads: Uploads, name: str) -> str:
    place, code = (uploads.database, uploads.settings.assignment_days), tidy_code(name)
    classes = ClassStorage(*place)
    term_class, homework = classes.find(code)
    doomed = [one for one in homework if code in (one.code, term_class.code)]
    for course in filter(None, (one.course for one in doomed)):
        CourseRows(uploads).delete(course)
    if code == term_class.code:
        classes.delete(code)
        return f"the class “{term_class.title}”, with all its homework and answers"
    HomeworkStorage(*place).delete(replace(classes.staff(term_class.code)[0], name="Whoever runs the lab"), code)
    classes.sweep()
    return f"the homework “{doomed[0].title}” and its answers"

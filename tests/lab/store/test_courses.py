"""Courses in the store, on both databases."""

import time

import pytest

from leaklab.errors import NotFoundError
from leaklab.lab.course.courses import Courses
from leaklab.lab.jobs.job import Context
from leaklab.lab.jobs.runner import Runner
from leaklab.lab.store.backup import back_up
from leaklab.lab.store.database import StorageError
from leaklab.lab.store.restore import restore
from tests.lab.course.writing import ORCHARD, zipped
from tests.lab.store.contents import LARGE
from tests.support.loops import awaited

TEXT = """title: Trees
challenges:
  - id: a
    title: A
    story: B
    recipe: {dataset: t.csv, target: blight, features: [moisture], splits: 1, steps: [{block: tree}]}
"""
FILE = zipped({"course.yaml": TEXT, "t.csv": ORCHARD})


def with_courses(lab, act):
    async def compute(job):
        return job.compute(Context(lab.catalog, lambda share: None))

    async def acting():
        courses = Courses(runner := Runner(lab.settings, lab.catalog))
        try:
            return await act(courses, lambda content=FILE: courses.load(content, "course.zip", compute))
        finally:
            runner.cache.close()

    return awaited(acting())


async def table_of(courses, course_id):
    return (await courses.get(course_id)).challenges["a"].recipe.dataset


def test_a_copy_outlives_its_original_and_ends_when_it_is_told_to(lab):
    async def act(courses, load):
        original, later = await load(), time.time() + 10**9
        copy = await courses.copy(original, later)
        await courses.delete(original)
        await courses.delete(original)
        table = await table_of(courses, copy)
        assert [(upload.id, upload.expires) for upload in lab.uploads.all()] == [(table, later)]
        assert (lab.catalog.load(table).info.id, len(lab.catalog.load(table).frame)) == (table, 200)
        await courses.keep_until(copy, time.time())
        with pytest.raises(NotFoundError, match="has expired"):
            await courses.get(copy)
        lab.sweep(starting=False)
        assert lab.files == []

    with_courses(lab, act)


def test_courses_and_uploads_do_not_take_each_others_room(open_store):
    lab = open_store(upload_quota_mb=1, course_quota_mb=1)
    lab.add(LARGE)

    async def act(courses, load):
        table = ORCHARD + ORCHARD.partition(b"\n")[2] * 35
        kept = await load(zipped({"course.yaml": TEXT, "t.csv": table}))
        for _ in range(5):
            await courses.copy(kept, time.time() + 60)
        with pytest.raises(StorageError, match="1 MB kept for all courses"):
            await load(zipped({"course.yaml": TEXT, "t.csv": table + ORCHARD.partition(b"\n")[2]}))

    with_courses(lab, act)
    lab.add(b"a,b\n1,2\n")


def test_a_course_is_in_the_backup(lab, new_store, tmp_path):
    course_id, other = with_courses(lab, lambda _, load: load()), new_store("sqlite")()
    back_up(lab.uploads, tmp_path / "all.zip")
    restore(other.uploads, tmp_path / "all.zip")
    table = with_courses(other, lambda courses, _: table_of(courses, course_id))
    assert other.uploads.find(table) == lab.uploads.find(table) and other.uploads.find(table).of_course
    assert len(other.catalog.load(table).frame) == 200

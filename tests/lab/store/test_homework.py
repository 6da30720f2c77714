"""Assignments on both databases."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaklab.errors import ConflictError, NotFoundError
from leaklab.lab.homework.model import Marking
from leaklab.lab.homework.plan import CaseItem, lay_out
from leaklab.lab.homework.storage import HomeworkStorage
from leaklab.lab.homework.views import work_view
from tests.lab.store.test_backup import command

DAY = 86_400
ITEMS = lay_out([CaseItem(kind="case")], 2, None)


def set_one(storage, due=0):
    return storage.create("Zoë's\0 week", time.time() + due, ITEMS, [], None)[0]


def succeeded(action, replicas):
    def attempt(number):
        try:
            return action(replicas[number % 2], number)
        except ConflictError:
            return None

    with ThreadPoolExecutor(8) as pool:
        return list(filter(None, pool.map(attempt, range(8))))


def test_an_id_and_the_tries_hold_under_concurrent_writers(open_store):
    replicas = [HomeworkStorage(open_store().database, days=1) for _ in "ab"]
    assignment = set_one(replicas[0])
    ((student, _),) = succeeded(lambda storage, number: storage.join(assignment.code, "aA"[number % 2]), replicas)
    task, now = assignment.task(1), time.time()
    kept = succeeded(lambda storage, n: storage.hand_in(assignment.code, student.key, task, str(n), now), replicas)
    assert len(kept) == 2
    assert set(replicas[1].unmarked(before=now + 1)) == set(kept)


@pytest.mark.parametrize("to", ["sqlite", "postgres"])
def test_it_is_in_the_backup(lab, new_store, to, tmp_path):
    storage, other = HomeworkStorage(lab.database, days=1), new_store(to)()
    assignment = set_one(storage)
    student, token = storage.join(assignment.code, "007")
    kept = storage.hand_in(assignment.code, student.key, assignment.task(1), "{}", time.time())
    storage.record_marking(kept, Marking(share=0.5))
    assert command("backup", lab, tmp_path / "all.zip") == command("restore", other, tmp_path / "all.zip") == 0
    restored = HomeworkStorage(other.database, days=1)
    assert restored.identify(assignment.code, token) == (assignment, student)
    views = [work_view(one.work(assignment.code, student.key)) for one in (storage, restored)]
    assert (views[0], views[0].total) == (views[1], 0.5)


def test_it_is_kept_for_its_time_after_the_last_deadline(lab, monkeypatch):
    storage, now = HomeworkStorage(lab.database, days=10), time.time()
    plain, extended = set_one(storage, DAY), set_one(storage, DAY)
    storage.extend(extended.code, storage.join(extended.code, "a")[0].key, now + 5 * DAY)
    monkeypatch.setattr(time, "time", lambda: now + 12 * DAY)
    storage.sweep()
    monkeypatch.undo()
    assert len(storage.class_work(extended.code)) == 1
    with pytest.raises(NotFoundError):
        storage.find(plain.code)

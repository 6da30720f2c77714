"""Assignments on both databases."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaklab.errors import ConflictError, NotFoundError
from leaklab.lab.homework.class_storage import ClassStorage
from leaklab.lab.homework.model import Marking, Override
from leaklab.lab.homework.plan import CaseItem, lay_out
from leaklab.lab.homework.sign_in import SignIns
from leaklab.lab.homework.storage import HomeworkStorage, PlannedAssignment
from leaklab.lab.homework.views import work_view
from leaklab.lab.store.lab_secrets import teachers_key
from tests.lab.store.test_backup import command

DAY = 86_400
ITEMS = lay_out([CaseItem(kind="case")], 2, None)


class Homework(HomeworkStorage):
    def __init__(self, database, days=1):
        super().__init__(database, days)
        self.sign_ins, self.classes = SignIns(database, days), ClassStorage(database, days)

    def set_one(self, due=0):
        return self.create_alone(PlannedAssignment("Zoë's\0 week", time.time() + due, ITEMS, None), [])


def succeeded(action, replicas):
    def attempt(number):
        try:
            return action(replicas[number % 2], number)
        except ConflictError:
            return None

    with ThreadPoolExecutor(8) as pool:
        return list(filter(None, pool.map(attempt, range(8))))


def test_an_id_and_the_tries_hold_under_concurrent_writers(open_store):
    replicas = [Homework(open_store().database) for _ in "ab"]
    assignment = replicas[0].set_one().assignment
    (student,) = succeeded(lambda storage, number: storage.sign_ins.join(assignment.code, "aA"[number % 2]), replicas)
    task, now = assignment.task(1), time.time()
    kept = succeeded(lambda storage, n: storage.hand_in(student.member, assignment.code, task, str(n), now), replicas)
    assert len(kept) == 2
    assert set(replicas[1].unmarked(before=now + 1)) == set(kept)


@pytest.mark.parametrize("to", ["sqlite", "postgres"])
def test_a_class_is_in_the_backup(lab, new_store, to, tmp_path):
    storage, other = Homework(lab.database), new_store(to)()
    teacher = storage.set_one()
    code, student = teacher.assignment.code, storage.sign_ins.join(teacher.assignment.code, "007")
    kept = storage.hand_in(student.member, code, teacher.assignment.task(1), "{}", time.time())
    storage.record_marking(student.member, kept, Marking(share=0.5))
    storage.override(teacher.member, code, student.member.key, 1, Override(0.75, "Nearly"))
    key = teachers_key(lab.database)
    assert command("backup", lab, tmp_path / "all.zip") == 0
    assert [command("restore", other, tmp_path / "all.zip", *flags) for flags in ((), (), ["--replace"])] == [0] * 3
    restored = Homework(other.database)
    assert restored.sign_ins.identify(code, student.token) == storage.sign_ins.identify(code, student.token)
    views = [work_view(one.work(code, student.member.key), 0) for one in (storage, restored)]
    assert (views[0], views[0].total, views[0].items[0].tasks[0].machine_mark) == (views[1], 0.75, 0.5)
    assert (restored.classes.actions(code), teachers_key(other.database)) == (storage.classes.actions(code), key)


def test_it_is_kept_for_its_time_after_the_last_deadline(lab, monkeypatch):
    storage, now = Homework(lab.database, days=10), time.time()
    plain, extended, standing = (storage.set_one(DAY) for _ in range(3))
    keys = [storage.sign_ins.join(one.assignment.code, "a").member.key for one in (extended, standing)]
    storage.extend(extended.member, extended.assignment.code, keys[0], now + 5 * DAY)
    storage.classes.extend_always(standing.member, keys[1], 4)
    monkeypatch.setattr(time, "time", lambda: now + 12 * DAY)
    storage.classes.sweep()
    monkeypatch.undo()
    assert [len(storage.classes.students(one.term_class.code)) for one in (plain, extended, standing)] == [0, 1, 1]
    with pytest.raises(NotFoundError):
        storage.find(plain.assignment.code)

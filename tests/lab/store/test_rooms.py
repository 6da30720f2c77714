"""Rooms on both databases, with several processes' connections at once."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from leaklab.errors import ConflictError, LabError, NotFoundError
from leaklab.lab.rooms import storage as rooms_module
from leaklab.lab.rooms.activities.contest import BestTry, Contest
from leaklab.lab.rooms.contest_scoring import ContestEntry
from leaklab.lab.rooms.storage import RoomStorage
from leaklab.lab.store import migrations, tables
from tests.lab.store.contents import QUESTION, room_with_votes


def at_once(action, times):
    with ThreadPoolExecutor(12) as pool:
        return [future.exception() or future.result() for future in [pool.submit(action, i) for i in range(times)]]


def test_a_room_comes_back_as_it_was_stored(lab):
    room = lab.rooms.load(room_with_votes(lab.rooms))
    assert list(room.round.answers.items()) == [(3, 1), (1, 1), (2, 0)]
    assert [(one.nickname, one.nickname_removed) for one in room.students.values()] == [
        ("Zoë", 0),
        (None, 0),
        (None, 1),
    ]
    assert (room.round.activity, room.mended, room.locked) == (QUESTION, {"scaler-first": {1}}, False)


def test_the_last_seats_go_to_one_student_each(open_store, monkeypatch):
    monkeypatch.setattr(rooms_module, "MOST_STUDENTS", 20)
    replicas = [open_store().rooms for _ in range(3)]
    code = replicas[0].create()[0]
    joined = at_once(lambda i: replicas[i % 3].join(code, "Sam")[0], 30)
    seated = [one for one in joined if not isinstance(one, ConflictError)]
    assert sorted(one.number for one in seated) == list(range(1, 21))
    assert len({one.nickname for one in seated}) == 20


def test_a_freed_seat_takes_another_student_and_loses_its_open_vote(lab, monkeypatch):
    monkeypatch.setattr("leaklab.lab.rooms.storage.MOST_STUDENTS", 2)
    code = lab.rooms.create()[0]
    (_, token), _ = lab.rooms.join(code, "Ada"), lab.rooms.join(code, "Bo")
    lab.rooms.answer(code, 1, lambda *_: None)
    lab.rooms.free_seat(code, 1)
    assert (lab.rooms.join(code, "Ada")[0].name, lab.rooms.load_round(code).answers) == ("Ada", {})
    for refused in (lambda: lab.rooms.identify(code, token), lambda: lab.rooms.join(code, None)):
        with pytest.raises(LabError):
            refused()


def test_no_answer_is_lost_between_replicas(open_store):
    def count_a_try(_, best):
        return BestTry(entry=ContestEntry(), score=0.5, at=0, tries=best.tries + 1 if best else 1)

    replicas = [open_store().rooms for _ in range(3)]
    code = replicas[0].create()[0]
    replicas[0].start_round(code, Contest())
    at_once(lambda i: replicas[i % 3].answer(code, 1 + i % 2, count_a_try), 60)
    assert [best.tries for best in replicas[1].load_round(code).answers.values()] == [30, 30]
    replicas[2].start_round(code, QUESTION)
    replicas[0].resume_contest(code)
    assert len(replicas[1].load_round(code).answers) == 2


def test_replicas_that_start_together_migrate_once(open_store, monkeypatch):
    upgrades, upgrade = [], migrations.upgrade
    monkeypatch.setattr(migrations, "upgrade", lambda *given: upgrades.append(upgrade(*given)))
    replicas = [open_store().rooms for _ in range(4)]
    assert [type(made) for made in at_once(lambda i: replicas[i].create(), 4)] == [tuple] * 4
    assert len(upgrades) == 1


def test_the_migrations_lead_to_the_tables_in_use(lab):
    with lab.database.reading() as store:
        assert compare_metadata(MigrationContext.configure(store, opts={"compare_type": False}), tables.metadata) == []


def test_an_expired_room_says_so_and_is_swept(lab):
    rooms = RoomStorage(lab.database, hours=-1)
    code = rooms.create()[0]
    with pytest.raises(NotFoundError, match="expires after"):
        rooms.join(code, None)
    rooms.sweep()
    with pytest.raises(NotFoundError, match="has expired"):
        rooms.join(code, None)
    with lab.database.reading() as store:
        assert store.execute(tables.rounds.select()).all() == []


@pytest.mark.parametrize("code", ["\0", "\ud800", "'; DROP TABLE rooms; --", "x" * 10_000])
def test_an_odd_code_is_just_no_room(lab, code):
    with pytest.raises(NotFoundError):
        lab.rooms.join(code, None)


def test_a_removed_nickname_and_a_deleted_room_are_in_none_of_sqlites_files(new_store):
    def stored():
        return b"".join(path.read_bytes() for path in lab.settings.data_dir.iterdir())

    lab = new_store("sqlite")()
    code = room_with_votes(lab.rooms)
    assert (b"rude word" in stored(), "Zoë".encode() in stored()) == (False, True)
    lab.rooms.delete(code)
    assert "Zoë".encode() not in stored()

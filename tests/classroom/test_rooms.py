import csv
import io
import json
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import pytest

from leaklab.classroom import contest
from leaklab.classroom.rooms import Rooms
from leaklab.classroom.views import LEADERS
from leaklab.course.challenges import CHALLENGES
from leaklab.course.lessons.questions import QUESTIONS
from leaklab.engine.errors import NotFoundError
from leaklab.engine.twin import honest_twin
from leaklab.settings import Settings
from leaklab.store.database import Database
from leaklab.store.migrations import MIGRATIONS
from leaklab.web.addresses import network_addresses

QUESTION = QUESTIONS["island-by-island"]
ASK = {"kind": "predict", "question": QUESTION.id}


class Person:
    def __init__(self, http, code, token, seed=None):
        self.http, self.code, self.token, self.seed = http, code, token, seed
        self.headers = {"Authorization": f"Bearer {token}"}

    def __call__(self, method, path="", body=None):
        return self.http.request(method, f"/api/v1/rooms/{self.code}{path}", json=body, headers=self.headers)

    def view(self):
        return self("GET").raise_for_status().json()

    def admit(self, nickname=None):
        joined = self.http.post(f"/api/v1/rooms/{self.code}/students", json={"nickname": nickname}).json()
        return Person(self.http, self.code, joined["token"], joined["seed"])


def open_room(http):
    room = http.post("/api/v1/rooms").raise_for_status().json()
    return Person(http, room["code"], room["teacher_token"])


@pytest.fixture
def teacher(http):
    return open_room(http)


def test_a_vote_is_secret_until_the_reveal_and_counts_once(teacher):
    first, second, late = teacher.admit(), teacher.admit(), teacher.admit()
    number = teacher("PUT", "/activity", ASK).json()["round"]["number"]
    assert [first("POST", "/votes", {"option": option}).status_code for option in (1, 1, 0)] == [204, 204, 409]
    assert second("POST", "/votes", {"option": 9}).status_code == 422
    assert second("POST", "/votes", {"option": 0, "round": number - 1}).status_code == 409
    second("POST", "/votes", {"option": 1, "round": number})
    assert (teacher.view()["round"]["answered"], teacher.view()["round"]["vote"]["tally"]) == (2, None)
    closed = teacher("POST", "/close").json()["round"]["vote"]
    assert (closed["tally"][:2], closed["answer"]) == ([0, 2], None)
    assert late("POST", "/votes", {"option": 0}).status_code == 409
    hidden = first.view()["round"]["vote"]
    assert {name for name, value in hidden.items() if value not in (None, [], False)} == {"text", "options"}

    teacher("PUT", "/activity", ASK)
    first("POST", "/votes", {"option": 0}).raise_for_status()
    teacher("POST", "/reveal")
    shown = first.view()["round"]["vote"]
    assert (shown["tally"][:2], shown["earlier_tally"][:2], shown["answer"]) == ([1, 0], [0, 2], QUESTION.answer)
    run = teacher.http.post("/api/v1/runs", json=QUESTION.evidence.job.all[0].model_dump(mode="json")).json()
    assert shown["evidence"][0]["scores"] == [split["score"] for split in run["splits"]]


def test_each_student_is_their_own_split_and_the_cloud_moves(teacher, http):
    with ThreadPoolExecutor(8) as pool:
        students = list(pool.map(teacher.admit, [None] * 55))
        teacher("PUT", "/activity", {"kind": "splits"})
        assert all(pool.map(lambda student: student("POST", "/runs").is_success, students))
    assert sorted(student.seed for student in students) == list(range(1, 56))
    honest = teacher.view()["round"]["cloud"]["scores"]
    for way in ({"fit_on": "train"}, {"fit_on": "test", "arrival": "by_group"}, {"fit_on": "none"}):
        cloud = teacher("PUT", "/activity", {"kind": "splits", **way}).json()["round"]["cloud"]
        assert cloud["honest_scores"] == honest
        lab = http.get("/api/v1/experiments/penguins", params=way | {"splits": 55}).json()
        assert dict(zip(cloud["seeds"], cloud["scores"], strict=True)) == {
            one["seed"]: one["score"] for one in lab["splits"]
        }
    assert teacher("PUT", "/activity", {"kind": "splits", "lab": "cancer", "arrival": "by_group"}).status_code == 422


def test_sealed_rows_are_out_of_reach_until_the_teacher_opens_them(teacher, http):
    student = teacher.admit()
    teacher("PUT", "/activity", {"kind": "contest"})
    tries = [student("POST", "/entries", {"flexibility": level}).json() for level in (1, 5, 10)]
    assert (tries[-1]["best"], tries[-1]["tries"]) == (max(one["score"] for one in tries), 3)
    others = [teacher.admit() for _ in range(LEADERS)]
    for other in others:
        other("POST", "/entries", {"flexibility": 1})
    for cheat in ({"score": 1}, {"sealed_seed": 3}):
        assert student("POST", "/entries", cheat).status_code == 422
    assert http.get("/api/v1/datasets/contest/table.csv").status_code == 404
    assert teacher.view()["round"]["board"]["leaders"][0]["sealed_score"] is None
    sealed = teacher("POST", "/reveal").json()["round"]["board"]["leaders"][0]["sealed_score"]
    assert 0.5 < sealed == teacher("POST", "/reveal").json()["round"]["board"]["leaders"][0]["sealed_score"]
    assert all(person.view()["you"]["best"]["sealed_score"] > 0.5 for person in (student, *others))
    assert student("POST", "/entries", {}).status_code == 409


def test_the_leaders_fall_in_every_simulated_class():
    rng = random.Random(0)
    pool = [
        contest.Entry(
            sensors=rng.sample(range(1, 11), rng.randint(2, 10)),
            model=rng.choice(list(contest.KNOBS)),
            flexibility=rng.randint(1, 10),
        )
        for _ in range(240)
    ]
    pool[0] = contest.Entry()
    scores = list(zip(contest.score_entries(pool), contest.score_entries(pool, sealed_seed=7), strict=True))
    # The shared rows are not easy in themselves: without choosing by them, they score as the sealed rows do.
    assert abs(fmean(shared - sealed for shared, sealed in scores)) < 0.025
    assert abs(scores[0][0] - scores[0][1]) < 0.03
    for students, least_fall in ((10, 0.02), (30, 0.05)):
        for _ in range(500):
            bests = [max(rng.sample(scores, 8), key=lambda pair: pair[0]) for _ in range(students)]
            leaders = sorted(bests, key=lambda pair: -pair[0])[:LEADERS]
            assert fmean(shared - sealed for shared, sealed in leaders) > least_fall


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "/activity", ASK),
        ("POST", "/close", None),
        ("POST", "/reveal", None),
        ("PATCH", "", {"locked": True}),
        ("DELETE", "", None),
        ("DELETE", "/students/1/nickname", None),
        ("GET", "/export.csv", None),
    ],
)
def test_only_this_rooms_teacher_is_in_control(teacher, http, method, path, body):
    other_teacher = Person(http, teacher.code, open_room(http).token)
    assert [person(method, path, body).status_code for person in (teacher.admit(), other_teacher)] == [403, 403]
    assert http.request(method, f"/api/v1/rooms/{teacher.code}{path}", json=body).status_code == 401


def test_the_export_has_a_row_for_each_student_and_nicknames_stay_text(teacher):
    names = ["=1+1", '@a;"b",<i>', None]
    students = [teacher.admit(name) for name in names]
    teacher("PUT", "/activity", ASK)
    students[0]("POST", "/votes", {"option": QUESTION.answer})
    broken = CHALLENGES["same-patient"].recipe
    for recipe, status in ((broken, 422), (honest_twin(broken.changed(subject="patient")), 204)):
        solution = {"challenge": "same-patient", "recipe": recipe.model_dump(mode="json")}
        assert students[1]("POST", "/challenges", solution).status_code == status
    rows = list(csv.DictReader(io.StringIO(teacher("GET", "/export.csv").text)))
    assert [(row["nickname"], row["round 1: right"], row["mended same-patient"]) for row in rows] == [
        ("'=1+1", "1", "0"),
        ('\'@a;"b",<i>', "", "1"),
        ("", "", "0"),
    ]
    assert teacher.view()["mended"]["same-patient"] == 1


def test_lock_rename_and_delete(teacher, http, server):
    student = teacher.admit("rude word")
    teacher("DELETE", "/students/1/nickname")
    assert student.view()["you"]["name"] == "Student 1"
    teacher("PATCH", "", {"locked": True})
    assert "locked" in http.post(f"/api/v1/rooms/{teacher.code.lower()}/students").json()["detail"]
    with http.stream("GET", f"/api/v1/rooms/{teacher.code}/events", headers=student.headers) as stream:
        lines = filter(None, stream.iter_lines())
        assert next(lines) == "event: room"
        assert json.loads(next(lines).removeprefix("data: "))["locked"]
        teacher("DELETE")
        assert next(lines) == "event: gone"
    assert "no room with the code" in student("GET").json()["detail"]
    assert "no room with the code" in http.get(f"/class/{teacher.code}").text
    assert [secret for secret in (teacher.token, student.token, teacher.code, "rude") if secret in server.log] == []


def test_an_expired_room_says_so_and_is_swept(tmp_path):
    rooms = Rooms(Database(tmp_path), hours=-1)
    code = rooms.create()[0]
    with pytest.raises(NotFoundError, match="expires after"):
        rooms.join(code, None)
    rooms.sweep()
    assert sqlite3.connect(tmp_path / "leaklab.sqlite3").execute("SELECT count(*) FROM rounds").fetchone() == (0,)


def test_a_store_without_rooms_gains_them_and_keeps_its_rows(tmp_path):
    with Database(tmp_path, MIGRATIONS[:1]).transaction() as db:
        db.execute("INSERT INTO uploads (id, name, created, expires, file_bytes) VALUES ('a', 'b', 0, 1, 2)")
    database = Database(tmp_path)
    Rooms(database, hours=1).create()
    with database.transaction() as db:
        assert db.execute("SELECT name FROM uploads").fetchone()["name"] == "b"


@pytest.mark.parametrize(
    ("host", "shown"), [("lab.example:8000", "lab.example:8000/class"), ("localhost", "Phones cannot open")]
)
def test_the_qr_code_needs_an_address_that_phones_can_open(teacher, http, host, shown):
    assert shown in http.get(f"/class/{teacher.code}/teach", headers={"Host": host}).text
    assert "10.1.2.3:80/class" in http.get(f"/class/{teacher.code}/teach?address=10.1.2.3:80").text
    assert network_addresses(Settings(public_url="https://lab.example/x/"), 80) == ["https://lab.example/x"]

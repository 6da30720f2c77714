import csv
import io
import json
import random
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import httpx
import pytest

from leaklab.engine.twin import honest_twin
from leaklab.lab.course.built_in import CHALLENGES, QUESTIONS
from leaklab.lab.rooms import contest_scoring as contest
from leaklab.lab.rooms.activities.contest import LEADERS
from leaklab.lab.rooms.model import NICKNAME_LENGTH
from leaklab.lab.settings import Settings
from leaklab.lab.web.addresses import network_addresses
from leaklab.lab.web.app import create_app
from leaklab.lab.web.pages import rooms as pages
from tests.lab.rooms.people import Person, open_room
from tests.support.loops import awaited

QUESTION = QUESTIONS["island-by-island"]
ASK = {"kind": "predict", "question": QUESTION.id}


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
    run = teacher.http.post("/api/v1/runs", json=QUESTION.evidence[0].recipe.model_dump(mode="json")).json()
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
        contest.ContestEntry(
            sensors=rng.sample(range(1, 11), rng.randint(2, 10)),
            model=rng.choice(list(contest.KNOBS)),
            flexibility=rng.randint(1, 10),
        )
        for _ in range(240)
    ]
    pool[0] = contest.ContestEntry()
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
        ("POST", "/resume", None),
        ("PATCH", "", {"locked": True}),
        ("DELETE", "", None),
        ("DELETE", "/students/1/nickname", None),
        ("DELETE", "/students/1", None),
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
    assert [seat["mended"] for seat in teacher.view()["roster"]] == [[], ["same-patient"], []]


def test_no_two_students_go_by_one_name(teacher):
    long = "x" * NICKNAME_LENGTH
    wanted = ["Sam", "sam", "S\u200bam", "Sam (5)", "Sam", "Student 7", None, long, long]
    names = [teacher.admit(nickname).view()["you"]["name"] for nickname in wanted]
    assert names[:7] == ["Sam", "sam (2)", "S\u200bam (3)", "Sam (5)", "Sam (5.2)", "Student 7 (6)", "Student 7"]
    assert names[7:] == [long, long[:-4] + " (9)"]


def test_an_entry_that_is_sent_again_counts_once(teacher):
    student = teacher.admit()
    teacher("PUT", "/activity", {"kind": "contest"})

    def send(key, **entry):
        return student("POST", "/entries", entry, **{"Idempotency-Key": key})

    assert [send(key).json()["tries"] for key in "aaba"] == [1, 1, 2, 2]
    assert send("a", flexibility=1).json()["tries"] == 3
    teacher("POST", "/close")
    assert (send("b").status_code, send("c").status_code) == (200, 409)


def test_a_contest_that_was_left_can_be_resumed_and_unsealed(teacher):
    student = teacher.admit()
    teacher("PUT", "/activity", {"kind": "contest"})
    score = student("POST", "/entries", {}).json()["score"]
    assert (teacher.view()["can_resume"], teacher("POST", "/resume").status_code) == (False, 409)
    for activity in (ASK, {"kind": "contest"}):
        assert teacher("PUT", "/activity", activity).json()["can_resume"]
    assert teacher("POST", "/resume").json()["round"]["board"]["leaders"][0]["score"] == score
    assert student("POST", "/entries", {}).json()["tries"] == 2
    assert teacher("POST", "/reveal").json()["round"]["board"]["leaders"][0]["sealed_score"] > 0.5
    assert not teacher("PUT", "/activity", ASK).json()["can_resume"]


def test_a_stale_screen_closes_and_reveals_nothing(teacher):
    question = {"kind": "predict", "typed": {"text": "Which?", "options": ["a", "b"]}}
    stale, now = (teacher("PUT", "/activity", question).json()["round"]["number"] for _ in range(2))
    assert [teacher("POST", f"/{act}?round={stale}").status_code for act in ("close", "reveal")] == [409, 409]
    assert teacher.view()["round"]["stage"] == "open"
    assert teacher("POST", f"/reveal?round={now}").json()["round"]["stage"] == "revealed"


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
    assert (student("GET").status_code, "has deleted room" in student("GET").json()["detail"]) == (404, True)
    assert "has deleted room" in http.get(f"/class/{teacher.code}").text
    assert "no room with the code" in http.get("/class/AAAAA").text
    assert [secret for secret in (teacher.token, student.token, teacher.code, "rude") if secret in server.log] == []


@pytest.mark.parametrize(
    ("host", "shown"), [("lab.example:8000", "lab.example:8000/class"), ("localhost", "Phones cannot open")]
)
def test_the_qr_code_needs_an_address_that_phones_can_open(teacher, http, host, shown):
    assert shown in http.get(f"/class/{teacher.code}/teach", headers={"Host": host}).text
    assert "10.1.2.3:80/class" in http.get(f"/class/{teacher.code}/teach?address=10.1.2.3:80").text
    assert network_addresses(Settings(public_url="https://lab.example/x/"), 80) == ["https://lab.example/x"]


def test_the_projector_offers_this_computers_other_addresses(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "network_addresses", lambda *_: ["http://192.168.1.20:80", "http://10.0.0.7:80"])
    app = create_app(Settings(data_dir=tmp_path, workers=1))
    code = app.state.services.rooms.storage.create()[0]
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
    page = awaited(client.get(f"/class/{code}/teach")).text
    assert 'data-address="http://192.168.1.20:80"' in page and "teach?address=http:%2F%2F10.0.0.7:80" in page

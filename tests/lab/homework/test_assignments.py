"""Homework through the API, on a real server."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaklab.lab.course.built_in import CHALLENGES, EXERCISES, QUESTIONS
from leaklab.lab.course.lessons import LESSONS
from tests.lab.homework.people import API, Student, Teacher, in_hours

QUESTION = QUESTIONS["island-by-island"]
RIGHT, WRONG = QUESTION.answer, 1 - min(QUESTION.answer, 1)
ASKING = {"kind": "question", "id": QUESTION.id, "points": 2}
CASE = {"kind": "case", "level": 3, "points": 10}
OWN_COURSE = b"""
title: Mine
questions:
  - id: own
    text: Which <script>one</script>?
    options:
      - {text: First}
      - {text: Second, right: true, explanation: Because of the hidden reason.}
"""


@pytest.fixture
def course(http):
    return http.post("/api/v1/courses", files={"file": ("mine.yaml", OWN_COURSE)}).raise_for_status().json()["id"]


def test_every_kind_of_item_is_marked_and_reaches_the_gradebook(server):
    challenge, exercise = CHALLENGES["scaler-first"], next(iter(EXERCISES.values()))
    quiz = [one for one in LESSONS["why-scale"].questions if one.kind != "prediction"]
    items = [{"kind": "challenge", "id": challenge.id}, {"kind": "exercise", "id": exercise.id, "points": 4}]
    teacher = Teacher(server, *items, {"kind": "lesson", "slug": "why-scale", "points": 3 * len(quiz)}, tries=2)
    ada, _ = teacher.student("007"), teacher.student("=SUM(A1)")
    faulty = challenge.recipe.model_dump(mode="json") | {"splits": 2}
    scaler, split, model = faulty["steps"]
    assert ada.answer(1, recipe=faulty | {"steps": [split, model]}).json()["mark"] == 0
    assert ada.answer(1, recipe=faulty | {"steps": [split, scaler, model]}).json()["mark"] == 1
    assert ada.answer(2, lines=exercise.lines, source=exercise.code).json()["mark"] == 2
    assert ada.answer(2, lines=[], source=exercise.code).json()["mark"] == 2
    assert ada.answer(3, option=quiz[0].answer).json()["mark"] == 3

    work, book = ada.ask("GET"), teacher.gradebook()
    assert (work["total"], work["answered"], work["left"]) == (6, 3, len(quiz) - 1)
    assert list(book) == ["007", "'=SUM(A1)"]
    assert [float(cell) for cell in list(book["007"].values())[1:6]] == [1, 2, 3, 6, 6]
    assert (book["'=SUM(A1)"]["total"], book["'=SUM(A1)"]["last_answer"]) == ("0.0", "")


def test_tries_run_out_but_a_repeat_or_a_refusal_costs_none(server):
    ada = Teacher(server, ASKING, CASE, tries=1).student("ada")
    assert [ada.answer(1, **bad).status_code for bad in ({"option": 19}, {"option": "x"}, {})] == [422] * 3
    with ThreadPoolExecutor(4) as pool:
        repeats = list(pool.map(lambda _: ada.answer(1, option=WRONG), range(4)))
    assert {(one.status_code, len(one.json()["tries"])) for one in repeats} == {(200, 1)}
    assert ada.answer(1, option=RIGHT).status_code == 409
    case = ada.ask("GET", "/tasks/2")
    for bad in ({"code": "import mystery\nmystery.run()"}, {"recipe": case["recipe"] | {"dataset": "wine"}}):
        assert "cost you no try" in ada.answer(2, faults=[], forecast=0.7, **bad).json()["detail"]
    assert ada.answer(2, faults=[], forecast=0.7, code=case["code"]).json()["state"] == "marked"


def test_cases_differ_and_only_the_teacher_gets_their_seed(server, http):
    teacher = Teacher(server, CASE, tries=2)
    ada, bo = teacher.student("ada"), teacher.student("bo")
    case = ada.ask("GET", "/tasks/1")
    assert ada.ask("GET", "/tasks/1") == case != bo.ask("GET", "/tasks/1")
    sent = [ada.answer(1, faults=[], recipe=case["recipe"], forecast=0.7).text, ada.send("GET").text, str(case)]
    sent += [ada.page(f"/homework/{ada.code}{path}").raise_for_status().text for path in ("", "/tasks/1")]
    page = teacher.page(f"/teach/{teacher.code}{teacher.path_of('ada')}").text
    link, seed = re.search(r'href="(/builder\?recipe=[^"]*case-(\d{30,})[^"]*)"', page).groups()
    assert 'id="built-mean"' in http.get(link).text
    assert not any(seed in text or "planted" in text for text in sent)
    assert http.get(f"/api/v1/cases/{seed}").status_code == 422


def test_a_teachers_own_answer_waits_for_the_deadline_and_the_last_one_counts(server, http, course):
    teacher = Teacher(server, {"kind": "question", "id": "own"}, course=course, tries=3)
    http.delete(f"/api/v1/courses/{course}").raise_for_status()
    ada, bo = teacher.student("ada"), teacher.student("bo")
    for student, options in ((ada, (0, 1)), (bo, (1, 0))):
        for option in options:
            task = student.answer(1, option=option).json()
            assert (task["state"], task["mark"], task["tries"][-1]["message"]) == ("sealed", None, "")
        page = student.page(f"/homework/{student.code}/tasks/1").text
        assert (student.ask("GET")["total"], task["tries_left"]) == (0, 1)
        assert not any(secret in page for secret in ("hidden reason", "<script>one", course))
    assert ada.ask("GET", "/tasks/1")["options"] == ["First", "Second"]

    teacher.ask("PUT", f"{teacher.path_of('bo')}/extension", {"due": in_hours(2)})
    teacher.ask("PATCH", "", {"due": in_hours(0), "confirm_past": True})
    shown = ["hidden reason" in one.page(f"/homework/{one.code}/tasks/1").text for one in (ada, bo)]
    assert (shown, ada.ask("GET")["total"], ada.answer(1, option=0).status_code) == ([True, False], 1, 409)
    assert [float(row["total"]) for row in teacher.gradebook().values()] == [1, 0]


@pytest.mark.parametrize("whose", ["student", "class"])
def test_a_later_deadline_does_not_reopen_a_question_whose_answer_was_shown(server, course, whose):
    teacher = Teacher(
        server, {"kind": "question", "id": "own"}, course=course, tries=3, due=in_hours(-1), confirm_past=True
    )
    ada, bo = teacher.student("ada"), teacher.student("bo")
    assert ada.answer(1, option=0).json()["mark"] == 0
    for name in ("ada", "bo"):
        method, path = ("PUT", f"{teacher.path_of(name)}/extension") if whose == "student" else ("PATCH", "")
        teacher.ask(method, path, {"due": in_hours(1)})
    assert ada.answer(1, option=1).status_code == 409
    assert "hidden reason" in ada.page(f"/homework/{ada.code}/tasks/1").text
    assert [bo.answer(1, option=option).json()["state"] for option in (0, 1)] == ["sealed"] * 2


def test_late_work_is_kept_and_flagged_until_an_extension_covers_it(server):
    teacher = Teacher(server, ASKING, due=in_hours(-1))
    assert teacher.student("ada").answer(1, option=RIGHT).json()["late"]

    def lateness():
        row = teacher.gradebook()["ada"]
        return float(row["total"]), float(row["total_on_time"]), row["late"], int(row["minutes_late"]) // 10

    assert lateness() == (2, 0, "yes", 6)
    extension = f"{teacher.path_of('ada')}/extension"
    assert teacher.send("PUT", extension, {"due": in_hours(-2)}).status_code == 422
    teacher.ask("PUT", extension, {"due": in_hours(1)})
    assert lateness() == (2, 2, "no", 0)


def test_a_roster_a_second_device_and_a_reissued_link(server):
    teacher = Teacher(server, ASKING, roster="Student id\nAB 12\nCD 34\nGone")
    assert [teacher.join(name).status_code for name in ("AB 12", "EF 56", " ")] == [403, 403, 422]
    by_link, struck_off = teacher.student("AB 12"), teacher.student("Gone")
    first = {"token": by_link.token, "short_code": by_link.ask("GET")["short_code"]}

    def sign_in(student_id):
        return teacher.send("POST", "/tokens", {"student_id": student_id, "short_code": first["short_code"].lower()})

    phone = Student(server, teacher.code, sign_in("ab 12").json()["token"])
    phone.answer(1, option=RIGHT)
    new = teacher.ask("POST", f"{teacher.path_of('AB 12')}/link")
    old = [
        phone.send("GET"),
        Student(server, teacher.code, first["token"]).send("GET"),
        sign_in("ab12"),
        sign_in("cd34"),
    ]
    assert [one.status_code for one in old] == [403] * 4
    assert Student(server, teacher.code, new["token"]).ask("GET")["total"] == 2
    teacher.ask("PATCH", "", {"roster": ["EF 56"]})
    assert list(teacher.gradebook()) == ["AB 12", "EF 56"]
    assert (struck_off.send("GET").status_code, teacher.student("AB 12").ask("GET")["total"]) == (403, 2)
    assert teacher.links()["AB 12"].rpartition("/")[2] != first["token"]


def test_without_a_roster_an_id_is_taken_once(server):
    teacher = Teacher(server, ASKING)
    assert [teacher.join(name).status_code for name in (" ab12", "A B 1 2")] == [201, 409]


def test_a_roster_that_is_not_plain_is_answered_with_the_choices(server, http):
    new = {"title": "T", "due": in_hours(1), "items": [ASKING], "roster": "Name,Phone,UID\nAda,0123,u1\nBo,0456,"}
    refusal = http.post(API, json=new)
    choice = next(one for one in refusal.json()["choices"] if "UID" in one["label"])
    assert (refusal.status_code, choice["first"], choice["left_out"]) == (
        422,
        ["u1"],
        ["Line 3 (Bo, 0456): its id is blank."],
    )
    assert list(Teacher(server, **new, roster_choice=choice["id"]).gradebook()) == ["u1"]


def test_a_copy_outlives_its_original_and_deleting_is_for_good(server, course):
    teacher = Teacher(server, {"kind": "question", "id": "own"}, course=course)
    leaver = teacher.student("leaver-31337")
    leaver.answer(1, option=1)
    made = teacher.ask("POST", "/copies", {"due": in_hours(4000)})
    teacher.ask("DELETE", teacher.path_of("leaver-31337"))
    assert (leaver.send("GET").status_code, teacher.gradebook()) == (403, {})
    assert not any(b"leaver-31337" in file.read_bytes() for file in server.data_dir.glob("leaklab.sqlite3*"))
    teacher.ask("DELETE")
    assert teacher.send("GET").status_code == 404
    teacher.code, teacher.token = made["code"], made["teacher_token"]
    assert teacher.student("next").ask("GET", "/tasks/1")["options"] == ["First", "Second"]


def test_ids_and_titles_stay_text(server):
    mark = '<img src=x onerror="1">'
    teacher = Teacher(server, ASKING, title=mark)
    student = teacher.student(mark)
    pages = [student.page(f"/homework/{teacher.code}{path}") for path in ("", "/tasks/1")]
    pages += [teacher.page(f"/teach/{teacher.code}{path}") for path in ("", teacher.path_of(mark))]
    assert {("<img src=x" in one.text, "&lt;img src=x" in one.text) for one in pages} == {(False, True)}
    assert {one.headers["cache-control"] for one in pages} == {"private, no-store"}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"due": "2030-01-01T12:00:00"}, "due"),
        ({"due": "0001-01-01T00:00:00+14:00"}, "2000"),
        ({"title": " "}, "name"),
        ({"items": [{"kind": "lesson", "slug": "nope"}]}, "why-scale"),
        ({"items": [{"kind": "challenge", "id": "nope"}]}, "scaler-first"),
        ({"items": [{"kind": "case", "count": 10}] * 11}, "100 items"),
    ],
)
def test_a_wrong_assignment_is_explained(http, change, words):
    refusal = http.post(API, json={"title": "T", "due": in_hours(1), "items": [CASE]} | change)
    assert (refusal.status_code, words in refusal.json()["detail"]) == (422, True), refusal.text

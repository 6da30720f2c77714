"""No slip, stranger or fault costs a class its work."""

import json
import re
from contextlib import suppress
from html import unescape

import httpx
import psutil
import pytest

from leaklab.cli import main
from leaklab.lab.course.built_in import CHALLENGES
from tests.lab.homework.people import API, Teacher, in_hours
from tests.lab.homework.test_assignments import ASKING, OWN_COURSE, RIGHT
from tests.support.server import Server, wait_until

OWN = {"kind": "question", "id": "own"}


@pytest.fixture
def course(http):
    return http.post("/api/v1/courses", files={"file": ("mine.yaml", OWN_COURSE)}).json()["id"]


def browser(server, link):
    client = httpx.Client(base_url=server.url, trust_env=False, follow_redirects=True, timeout=60)
    client.get(link).raise_for_status()
    return client


def test_a_deadline_in_the_past_needs_a_second_step_wherever_it_would_show_answers(server, http, course):
    new = {"title": "T", "due": in_hours(-1), "items": [OWN], "course": course}
    assert http.post(API, json=new).status_code == 409
    teacher = Teacher(server, OWN, course=course, tries=2)
    ada = teacher.student("ada")
    ada.answer(1, option=0)
    extension = f"{teacher.path_of('ada')}/extension"
    teacher.ask("PUT", extension, {"due": in_hours(2)})
    assert teacher.send("POST", "/copies", {"due": in_hours(-1)}).status_code == 409
    refused = teacher.send("PATCH", "", {"due": in_hours(-1)})
    assert (refused.status_code, "close for good" in refused.text) == (409, True)
    teacher.ask("PATCH", "", {"due": in_hours(-1), "confirm_past": True})
    assert teacher.send("PUT", extension, {"due": None}).status_code == 409
    assert ada.answer(1, option=1).json()["state"] == "sealed"


def test_on_the_page_a_tick_confirms_only_the_time_that_was_warned_of(server):
    teacher = Teacher(server, ASKING)
    with_link = browser(server, f"/teach/{teacher.code}/open/{teacher.token}")

    def save(**form):
        return with_link.post(f"/teach/{teacher.code}", data=form).status_code

    due, past = teacher.ask("GET")["due"], {"do": "deadline", "due": "2020-01-01T10:00"}
    assert [save(**past), save(**past, confirm_past="2021-01-01T10:00")] == [409, 409]
    assert (save(do="title", title="New", due="2020-01-01T10:00"), teacher.ask("GET")["due"]) == (200, due)
    assert save(do="roster", roster="a1", roster_state="of an older page") == 409
    assert (save(**past, confirm_past=past["due"]), teacher.ask("GET")["due"][:4]) == (200, "2020")


def test_the_store_holds_no_short_code_and_no_token(server):
    teacher = Teacher(server, ASKING)
    joined = teacher.join("ada").json()
    stored = b"".join(file.read_bytes() for file in server.data_dir.glob("leaklab.sqlite3*"))
    assert b"ada" in stored and not any(joined[name].encode() in stored for name in ("token", "short_code"))
    assert joined["short_code"][:4] in browser(server, joined["link"]).get(f"/homework/{teacher.code}").text


def test_signing_out_ends_the_cookies_that_it_cannot_reach_but_not_the_link(server):
    teacher = Teacher(server, ASKING)
    link, home = teacher.join("ada").json()["link"], f"/homework/{teacher.code}"
    tab, frame = browser(server, link), browser(server, link)
    tab.post(home, data={"do": "sign-out"})
    assert [one.get(f"{home}/tasks/1").status_code for one in (tab, frame)] == [403, 403]
    assert browser(server, link).get(f"{home}/tasks/1").status_code == 200


def test_a_frame_without_cookies_does_not_take_the_id(server):
    teacher = Teacher(server, ASKING)
    refused = httpx.post(
        f"{server.url}/homework/{teacher.code}",
        data={"do": "join", "student_id": "ada", "cookies": "needed"},
        trust_env=False,
    )
    assert "Open it in a new tab" in refused.text and teacher.ask("GET")["students"] == []


def test_a_form_knows_whom_it_was_for(server):
    teacher = Teacher(server, ASKING)
    shared = browser(server, teacher.join("ada").json()["link"])
    action = re.search(r'class="asked"[^>]*action="([^"]+)"', shared.get(f"/homework/{teacher.code}/tasks/1").text)[1]
    shared.get(teacher.join("bo").json()["link"])
    refused = shared.post(action, data={"option": RIGHT})
    assert (refused.status_code, "Nothing was handed in" in refused.text) == (409, True)
    assert [one["answered"] for one in teacher.ask("GET")["students"]] == [0, 0]


def test_a_teachers_own_challenge_gives_nothing_away_and_takes_any_pipeline(server, http):
    example = http.post(
        "/api/v1/courses", files={"file": ("c.zip", http.get("/api/v1/courses/example.zip").content)}
    ).json()
    teacher = Teacher(server, {"kind": "challenge", "id": next(iter(example["challenges"]))}, course=example["id"])
    ada = teacher.student("ada")
    own, task = browser(server, f"/homework/{ada.code}/open/{ada.token}"), f"/homework/{ada.code}/tasks/1"
    page, table = own.get(task).text, ada.ask("GET", "/tasks/1")["recipe"]["dataset"]
    assert 'id="score"' in page and not any(word in page for word in ("finding", "honest", "/builder?", table))
    as_it_stands = unescape(re.search(r'name="recipe" value="([^"]+)"', page)[1])
    handed_in = own.post(task, data={"recipe": as_it_stands}).text
    assert "0 of 1 point" in handed_in and "/builder?" not in handed_in
    teacher.ask("PATCH", "", {"due": in_hours(0), "confirm_past": True})
    assert "/builder?" in own.get(task).text


@pytest.mark.parametrize("sign", [{"X-Forwarded-For": "10.0.0.7"}, {"Host": "lab.example"}])
def test_through_a_proxy_teaching_needs_the_key_that_the_lab_made(server, capsys, sign):
    with httpx.Client(base_url=server.url, headers=sign, trust_env=False, timeout=60) as stranger:
        asks = {
            "rooms": {},
            "classes": {"title": "T"},
            "assignments": {"title": "T", "due": in_hours(1), "items": [ASKING]},
        }
        assert {stranger.post(f"/api/v1/{route}", json=body).status_code for route, body in asks.items()} == {403}
        assert stranger.post("/courses", data={"example": "1"}).status_code == 403
        assert 'name="key"' in stranger.get("/teach").text
        with pytest.raises(SystemExit):
            main(["store", "key", "--data-dir", str(server.data_dir), "--database-url", ""])
        assert stranger.post("/api/v1/rooms", json={"key": capsys.readouterr().out}).status_code == 201
        assert {stranger.post(f"/api/v1/{route}", json=body).status_code for route, body in asks.items()} == {201}
        assert 'name="key"' not in stranger.get("/teach").text
    assert 'name="key"' not in server.http.get("/teach").text


@pytest.mark.slow
def test_a_public_lab_says_how_to_get_its_key_and_a_worker_killed_twice_costs_no_mark(tmp_path, capsys):
    with Server(tmp_path, public_url="https://lab.example") as server:
        assert "leaklab store key" in server.log and server.http.post("/api/v1/rooms").status_code == 403
        with pytest.raises(SystemExit):
            main(["store", "key", "--data-dir", str(server.data_dir), "--database-url", ""])
        teacher = Teacher(server, {"kind": "challenge", "id": "scaler-first"}, key=capsys.readouterr().out)
        ada, recipe = teacher.student("ada"), json.loads(CHALLENGES["scaler-first"].recipe.model_dump_json())
        scaler, split, _ = recipe["steps"]
        mended = recipe | {"steps": [split, scaler, {"block": "forest", "n_estimators": 300}], "splits": 14}
        assert ada.answer(1, recipe=mended).status_code == 202

        def kill_until_it_gives_up():
            for worker in server.workers:
                with suppress(psutil.NoSuchProcess):
                    if worker.status() == psutil.STATUS_RUNNING and worker.cpu_times().user > 0.5:
                        worker.kill()
            return "will be tried again" in server.log

        wait_until(kill_until_it_gives_up, 60)
        assert teacher.gradebook()["ada"]["unmarked"] == "1"
        wait_until(lambda: teacher.gradebook()["ada"]["total"] == "1.0", 180)

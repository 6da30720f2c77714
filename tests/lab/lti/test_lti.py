"""Launches, deep links and marks, against a platform that somebody else wrote."""

import json
from contextlib import closing
from itertools import count

import jwt
import pytest

from leaklab.lab.course.built_in import QUESTIONS
from leaklab.lab.lti.launch import CLAIM
from tests.lab.homework.people import API, in_hours
from tests.lab.homework.test_assignments import OWN_COURSE
from tests.lab.lti.launching import Visitor, lti_command
from tests.support.platform import ASSISTANT, STUDENT, TEACHER, Platform
from tests.support.server import Server, wait_until

QUESTION = QUESTIONS["island-by-island"]
RIGHT, WRONG = QUESTION.answer, 1 - min(QUESTION.answer, 1)
ASKING = {f"lab-question-{QUESTION.id}": "1", f"lab-question-{QUESTION.id}-points": "4"}
COURSES = map(str, count())


@pytest.fixture(scope="module")
def platform(server):
    with closing(Platform(server.url)) as platform:
        assert lti_command(server, "add", *platform.flags) == 0
        yield platform
        assert lti_command(server, "remove", "--issuer", platform.url) == 0


@pytest.fixture
def visitor(platform):
    made = []
    yield lambda own=platform: made.append(Visitor(own)) or made[-1]
    for one in made:
        one.close()


def marks(platform, item):
    return [
        (one["userId"], one["scoreGiven"]) for one in platform.scores if one["column"] == item["lineItem"]["resourceId"]
    ]


def hand_in(student, user, item, option, **more):
    page = student.launch(user, STUDENT, item=item, **more).raise_for_status()
    return student.post(f"{page.url}/tasks/1", data={"option": option}).raise_for_status()


def test_homework_is_placed_done_corrected_and_its_marks_come_back(platform, visitor):
    teacher, ada, assistant, course = visitor(), visitor(), visitor(), next(COURSES)
    item = teacher.set_homework(course, **ASKING)
    assert (item["lineItem"]["scoreMaximum"], item["url"]) == (4, f"{platform.lab}/lti/launch")
    page = hand_in(ada, "u-1", item, WRONG, course=course, name="Ada <b>L</b>")
    assert "Ada &lt;b&gt;L" in page.text
    wait_until(lambda: marks(platform, item) == [("u-1", 0)])
    hand_in(ada, "u-1", item, RIGHT, course=course)
    wait_until(lambda: marks(platform, item)[1:] == [("u-1", 4)])
    assert "short code" not in ada.get(str(page.url).removesuffix("/tasks/1")).text

    assert "u-1" in assistant.launch("ta", ASSISTANT, item=item, course=course).text
    home, staff = f"{API}/{item['custom']['assignment']}", assistant.bearer
    (student,) = assistant.get(home, headers=staff).json()["students"]
    assert (student["student_id"], student["name"], student["email"]) == ("u-1", None, None)
    mark = {"points": 2.5, "comment": "Half was a guess."}
    assistant.put(f"{home}/students/{student['key']}/tasks/1/mark", json=mark, headers=staff).raise_for_status()
    wait_until(lambda: marks(platform, item)[2:] == [("u-1", 2.5)])
    assert "Half was a guess." in platform.scores[-1]["comment"]
    assert assistant.delete(home, headers=staff).status_code == 403
    assert ada.post(f"{home}/students", json={"student_id": "u-2"}).status_code == 403
    assert ada.launch("u-1", STUDENT, item=item, course="another course").status_code == 404
    assert ada.launch("u-1", STUDENT, placing=True, course=course).status_code == 403


def test_a_lab_is_placed_and_the_platform_may_frame_it(platform, visitor):
    teacher = visitor()
    chooser = teacher.launch("teacher", TEACHER, placing=True)
    answer = teacher.post(chooser.url, data={"page": "/labs/cancer"})
    message = jwt.decode(answer.text.split('name="JWT" value="')[1].split('"')[0], options={"verify_signature": False})
    assert (message["aud"], message["https://purl.imsglobal.org/spec/lti-dl/claim/data"]) == (platform.url, {"unit": 3})
    page = visitor().launch("guest", [], item=teacher.place(answer))
    assert page.url.path == "/labs/cancer"
    assert f"frame-ancestors 'self' {platform.url}" in page.headers["content-security-policy"]


def test_a_teachers_own_answer_is_not_given_away_by_the_gradebook(platform, visitor, http):
    own = http.post("/api/v1/courses", files={"file": ("mine.yaml", OWN_COURSE)}).json()["id"]
    teacher, course = visitor(), next(COURSES)
    chooser = teacher.launch("teacher", TEACHER, placing=True, course=course)
    form = {
        "title": "Mine",
        "due": "2999-01-01T12:00",
        "tries": "1",
        "own-question-own": "1",
        "own-question-own-points": "3",
    }
    item = teacher.place(teacher.post(str(chooser.url).replace("/place?", "/set?"), data=form | {"course": own}))
    hand_in(visitor(), "u-1", item, 1, course=course)
    home = f"{API}/{item['custom']['assignment']}"
    wait_until(lambda: "deadline" in teacher.get(home, headers=teacher.bearer).json()["students"][0]["unsent"])
    assert marks(platform, item) == [("u-1", 0)]
    teacher.patch(home, json={"due": in_hours(0), "confirm_past": True}, headers=teacher.bearer).raise_for_status()
    wait_until(lambda: marks(platform, item)[-1] == ("u-1", 3))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"claims": {"iss": "https://elsewhere.example"}}, "issuer"),
        ({"claims": {"aud": "another tool"}}, "audience"),
        ({"claims": {"aud": ["the-lab", "another tool"], "azp": "another tool"}}, "azp"),
        ({"claims": {f"{CLAIM}deployment_id": "two"}}, "deployment id is “two”"),
        ({"claims": {f"{CLAIM}version": "1.1"}}, "version"),
        ({"seconds": -120}, "expired"),
    ],
)
def test_a_wrong_launch_says_what_to_look_at(visitor, change, words):
    refused = visitor().launch("u-1", STUDENT, **change)
    assert (refused.status_code, words in refused.text) == (422, True), refused.text[1500:2500]
    assert "frame-ancestors" not in refused.headers["content-security-policy"]


def test_a_launch_works_once_in_its_own_browser_and_with_its_own_signature(platform, visitor):
    ada = visitor()
    form, second = ada.form_for("u-1", STUDENT), ada.form_for("u-1", STUDENT)
    claims = jwt.decode(form["id_token"], options={"verify_signature": False})
    with closing(Platform(platform.lab)) as stranger:
        forged = stranger.registration.platform_encode_and_sign(claims)
    tries = {
        "signature": form | {"id_token": forged},
        "RS256": form | {"id_token": "nonsense"},
        "nonce": form | {"id_token": second["id_token"]},
        "state": form | {"state": form["state"][:-2]},
    }
    for words, sent in tries.items():
        assert words in (refused := ada.send_form(sent)).text and refused.status_code == 422
    assert ada.send_form(form | {"id_token": jwt.encode(claims, None, "none")}).status_code == 422
    assert "this browser" in visitor().send_form(form).text
    cookies = list(ada.cookies.jar)
    assert ada.send_form(form).status_code == 200
    for cookie in cookies:
        ada.cookies.jar.set_cookie(cookie)
    assert "replay" in ada.send_form(form).text
    assert "No platform is registered" in ada.get("/lti/login?iss=https://elsewhere.example&login_hint=1").text


def test_a_change_of_keys_is_followed_and_a_role_counts_only_in_the_course(platform, visitor):
    visitor().launch("u-1", STUDENT).raise_for_status()
    platform.change_keys()
    teaches_elsewhere = [*STUDENT, "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"]
    assert visitor().launch("u-1", teaches_elsewhere).url.path.startswith("/homework/")


def test_no_address_but_a_registered_platforms_is_called(platform, visitor):
    teacher, course = visitor(), next(COURSES)
    item = teacher.set_homework(course, **ASKING)
    with closing(Platform(platform.lab)) as other:
        claim = {"https://purl.imsglobal.org/spec/lti-ags/claim/endpoint": {"lineitem": f"{other.url}/columns/1"}}
        hand_in(visitor(), "u-1", item, RIGHT, course=course, claims=claim)
        wait_until(
            lambda: "--site" in teacher.launch("teacher", TEACHER, item={"custom": item["custom"]}, course=course).text
        )
        assert other.scores == []
    hand_in(visitor(), "u-1", item, RIGHT, course=course)
    wait_until(lambda: marks(platform, item) == [("u-1", 4)])


def test_dynamic_registration_needs_an_invitation_and_takes_it_once(server, http, visitor, capsys):
    with closing(Platform(server.url, client_id="invited")) as new:
        lti_command(server, "invite", "--public-url", server.url)
        address, told = capsys.readouterr().out.strip(), f"&openid_configuration={new.url}/configuration"
        assert (http.get(f"/lti/register?invite=guessed{told}").status_code, new.registered) == (422, None)
        assert [http.get(address + told).status_code for _ in "ab"] == [200, 422]
        assert new.registered["redirect_uris"] == [f"{server.url}/lti/launch"]
        visitor(new).launch("teacher", TEACHER).raise_for_status()
        lti_command(server, "list")
        (line,) = (line for line in capsys.readouterr().out.splitlines() if "invited" in line)
        assert lti_command(server, "remove", line.split()[0]) == 0
        assert http.get(new.link("teacher", TEACHER)).status_code == 422
        assert lti_command(server, "add", *new.flags, "--jwks-url", "http://platform.example/keys") == 2
        assert "https://" in capsys.readouterr().err


@pytest.mark.slow
def test_marks_outlast_an_outage_and_a_kill_and_two_replicas_send_each_once(postgres, tmp_path, visitor):
    url = postgres.new_database()
    with Server(tmp_path / "a", database_url=url) as first, closing(Platform(first.url)) as own:
        lti_command(first, "add", *own.flags)
        teacher, own.status = visitor(own), 503
        item = teacher.set_homework(**ASKING)
        for number in range(12):
            for option in (WRONG, RIGHT):
                hand_in(visitor(own), f"u-{number}", item, option)

        def reasons():
            students = teacher.get(f"{API}/{item['custom']['assignment']}", headers=teacher.bearer).json()["students"]
            return json.dumps([one["unsent"] for one in students])

        wait_until(lambda: reasons().count("error 503") == 12)
        first.restart(kill=True)
        with Server(tmp_path / "b", database_url=url) as second:
            assert first.http.get("/lti/jwks").json() == second.http.get("/lti/jwks").json()
            own.status, own.delay = 200, 0.3
            wait_until(lambda: reasons().count("null") == 12, 120)
        assert sorted(marks(own, item)) == sorted((f"u-{number}", 4) for number in range(12))

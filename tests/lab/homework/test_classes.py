"""A class over a term, through the API."""

import csv
import io
import re

import pytest

from leaklab.cli import main
from tests.lab.homework.people import API, CLASSES, Person, Student, Teacher, TermTeacher, in_hours
from tests.lab.homework.test_assignments import ASKING, CASE, OWN_COURSE, RIGHT, WRONG


def rows(response):
    return list(csv.reader(io.StringIO(response.raise_for_status().text)))


def test_one_link_opens_all_of_a_terms_homework_and_one_gradebook_has_it(server):
    term = TermTeacher(server, roster=["007", "=bo"])
    late, soon = term.set(ASKING, CASE, title="Week", due=in_hours(2)), term.set(ASKING, CASE, title="Week")
    ada = term.student("007")
    assert term.links() == term.links() and len(set(term.links().values())) == 2
    assert ada.at(soon).ask("GET", "/tasks/2") != ada.at(late).ask("GET", "/tasks/2")
    ada.at(late).answer(1, option=RIGHT)
    own = ada.ask("GET")
    assert [(one["code"], one["total"], one["left"]) for one in own["assignments"]] == [
        (soon.code, 0, 2),
        (late.code, 2, 1),
    ]
    assert all(f"/in/{one.code}" in ada.page(f"/homework/{term.code}").text for one in (soon, late))
    assert server.http.get(f"/homework/{late.code}").headers["location"] == f"/homework/{term.code}/in/{late.code}"
    assert rows(term.send("GET", "/gradebook.csv")) == [
        ["student_id", "1. Week (12)", "2. Week (12)", "total", "total_on_time", "unmarked"],
        ["007", "0.0", "2.0", "2.0", "2.0", "0"],
        ["'=bo", "0.0", "0.0", "0.0", "0.0", "0"],
    ]
    assert rows(term.send("GET", "/gradebook.csv?format=canvas"))[:3] == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Week [1]", "Week [2]"],
        ["Points Possible", "", "", "", "", "12.0", "12.0"],
        ["007", "", "007", "007", "", "0.0", "2.0"],
    ]
    soon.ask("DELETE")
    assert [one["code"] for one in ada.ask("GET")["assignments"]] == [late.code]
    assert soon.send("GET").status_code == 404


def test_homework_that_stands_alone_grows_into_a_class(server):
    first = Teacher(server, ASKING)
    ada, term = first.student("ada"), TermTeacher.of(first)
    ada.answer(1, option=RIGHT)
    term.set(ASKING)
    assert len(Student(server, term.code, ada.token, CLASSES).ask("GET")["assignments"]) == 2
    assert "2 of 2 points" in ada.page(f"/homework/{first.code}/tasks/1").text
    assert first.send("DELETE", first.path_of("ada")).status_code == 409
    first.ask("DELETE")
    assert len(term.ask("GET")["assignments"]) == 1


def test_an_assistant_corrects_a_mark_and_it_is_on_record(server):
    term = TermTeacher(server)
    week, ada, made = term.set(ASKING, tries=2), term.student("ada"), term.ask("POST", "/staff", {"name": "Grace"})
    grace, mark = Person(server, week.code, made["token"]), f"{week.path_of('ada')}/tasks/1/mark"
    ada.at(week).answer(1, option=WRONG)
    assert grace.send("PUT", mark, {"points": 3}).status_code == 422
    grace.ask("PUT", mark, {"points": 1.5, "comment": "Well <i>argued</i>."})
    (task,) = ada.at(week).ask("GET")["items"][0]["tasks"]
    assert (task["mark"], task["machine_mark"], task["comment"]) == (1.5, 0, "Well <i>argued</i>.")
    assert "Well &lt;i&gt;argued" in ada.page(f"/homework/{term.code}/in/{week.code}/tasks/1").text
    assert week.gradebook()["ada"]["total"] == "1.5"
    assert (task["tries_left"], ada.at(week).answer(1, option=RIGHT).status_code) == (0, 409)
    last = term.ask("GET", "/actions")[0]
    assert (last["who"], last["student_id"], "1.5" in last["what"]) == ("Grace", "ada", True)
    grace.ask("DELETE", mark)
    assert week.gradebook()["ada"]["total"] == "0.0"
    assert ada.at(week).answer(1, option=RIGHT).status_code == 200

    new = term.ask("POST", f"/staff/{made['key']}/link")
    assert [Person(server, week.code, one["token"]).send("GET").status_code for one in (made, new)] == [403, 200]
    term.ask("DELETE", f"/staff/{made['key']}")
    assert Person(server, week.code, new["token"]).send("GET").status_code == 403
    (own,) = term.ask("GET")["staff"]
    assert term.send("DELETE", f"/staff/{own['key']}").status_code == 409
    term.ask("POST", f"/staff/{own['key']}/link")
    assert term.send("GET").status_code == 403


def test_students_links_end_with_the_staff_link_that_got_them(server):
    def opens(*students):
        return [one.send("GET").status_code == 200 for one in students]

    term = TermTeacher(server, roster=["ada"])
    made = term.ask("POST", "/staff", {"name": "Grace"})
    grace = TermTeacher.of(Person(server, term.code, made["token"]))
    own, copied = term.student("ada"), grace.student("ada")
    week = term.set(ASKING)
    given = {"student_id": "ada", "short_code": copied.at(week).ask("GET")["short_code"]}
    minted = Student(server, term.code, copied.ask("POST", "/tokens", given)["token"], CLASSES)
    assert opens(own, copied, minted) == [True, True, True]
    term.ask("DELETE", f"/staff/{made['key']}")
    assert opens(own, copied, minted) == [True, False, False]

    replace = f"/staff/{term.ask('GET')['staff'][0]['key']}/link"
    term.token = term.ask("POST", replace)["token"]
    assert opens(own) == [True]
    term.token = term.ask("POST", f"{replace}?leaked=true")["token"]
    assert opens(own, term.student("ada")) == [False, True]


@pytest.mark.parametrize(("roster", "warning"), [("late", "takes ada off the roster"), ("", "anybody can join")])
def test_a_roster_that_ends_links_takes_a_second_step(server, roster, warning):
    term = TermTeacher(server, roster=["ada"])
    sent, cookie = {"do": "roster", "roster": roster}, {"Cookie": f"leaklab_token={term.token}"}
    asked = server.http.post(f"/teach/{term.code}", data=sent, headers=cookie)
    assert (asked.status_code, list(term.links())) == (409, ["ada"]) and warning in asked.text
    sent["confirm_roster"] = re.search(r'name="confirm_roster" value="(\w+)"', asked.text)[1]
    assert server.http.post(f"/teach/{term.code}", data=sent | {"roster": "other"}, headers=cookie).status_code == 409
    server.http.post(f"/teach/{term.code}", data=sent, headers=cookie)
    assert list(term.links()) == roster.split()


def test_a_deleted_homework_comes_back_from_a_backup_but_an_erased_student_does_not(server, tmp_path):
    term = TermTeacher(server)
    week = term.set(ASKING)
    for name in ("ada", "leaver"):
        term.student(name).at(week).answer(1, option=RIGHT)
    for name in ("backup", "restore"):
        with pytest.raises(SystemExit, match="0"):
            main([name, str(tmp_path / "backup.zip"), "--data-dir", str(server.data_dir)])
        if name == "backup":
            term.ask("DELETE", term.path_of("leaver"))
            week.ask("DELETE")
    assert {name: row["total"] for name, row in week.gradebook().items()} == {"ada": "2.0"}


def test_a_standing_extension_an_export_and_an_erasure(server):
    term = TermTeacher(server)
    week, ada = term.set(ASKING, due=in_hours(-30)), term.student("leaver-90210")
    ada.at(week).answer(1, option=RIGHT)
    path = week.path_of("leaver-90210")
    for days, late in ((1, "yes"), (1.5, "no")):
        term.ask("PUT", f"{path}/extension", {"days": days})
        assert week.gradebook()["leaver-90210"]["late"] == late
    week.ask("PUT", f"{path}/tasks/1/mark", {"points": 1, "comment": "remark-90210"})
    record = term.ask("GET", path)
    assert record["assignments"][0]["items"][0]["tasks"][0]["tries"][0]["answer"] == {"option": RIGHT}
    assert (record["extra_days"], len(record["actions"])) == (1.5, 3)
    term.ask("DELETE", path)
    assert (ada.send("GET").status_code, term.ask("GET", "/actions")[0]["what"]) == (403, "Erased a student")
    assert not any(b"-90210" in file.read_bytes() for file in server.data_dir.glob("leaklab.sqlite3*"))


def test_item_by_item_goes_by_first_tries(server):
    teacher = Teacher(server, ASKING, tries=2)
    for student in map(teacher.student, "ab"):
        student.answer(1, option=WRONG)
        student.answer(1, option=RIGHT)
    (task,) = teacher.ask("GET")["items"][0]["tasks"]
    assert (task["first_share"], task["mean_share"], list(task["picked"].values())) == (0, 1, [2])
    assert task["right_option"] not in task["picked"]
    assert re.search(
        r"<b>0%</b>, in the end 100%.*Nobody chose.*✓ right", teacher.page(f"/teach/{teacher.code}").text, re.S
    )


def test_a_teachers_own_question_goes_by_first_tries_too(server, http):
    course = http.post("/api/v1/courses", files={"file": ("mine.yaml", OWN_COURSE)}).json()["id"]
    teacher = Teacher(server, {"kind": "question", "id": "own"}, course=course, tries=2)
    student = teacher.student("a")
    for option in (0, 1):
        student.answer(1, option=option)
    (task,) = teacher.ask("GET")["items"][0]["tasks"]
    assert task["picked"] == {"First": 1} and task["first_share"] != task["mean_share"]


def test_a_copys_deadlines_keep_their_hour_when_the_clocks_change(server):
    term = TermTeacher(server)
    for due in ("2100-01-01T23:59:00+01:00", "2100-01-08T23:59:00+01:00"):
        term.set(ASKING, due=due)
    made = term.ask("POST", "/copies", {"title": "Next", "due": "2101-10-27T23:59:00+02:00", "zone": "Europe/Berlin"})
    view = Person(server, made["code"], made["teacher_token"], CLASSES).ask("GET")
    assert [one["due"][5:16] for one in view["assignments"]] == ["10-27T21:59", "11-03T22:59"]


def test_a_copy_has_its_own_title_roster_and_deadlines(server, http):
    course = http.post("/api/v1/courses", files={"file": ("mine.yaml", OWN_COURSE)}).json()["id"]
    term = TermTeacher(server, roster=["old"])
    term.set({"kind": "question", "id": "own"}, course=course, due="2100-01-01T00:00:00Z")
    term.set(ASKING, due="2100-01-08T00:00:00Z")
    made = term.ask("POST", "/copies", {"title": "Next", "roster": "new", "due": "2101-02-01T00:00:00Z"})
    term.ask("DELETE")
    term.code, term.token = made["code"], made["teacher_token"]
    view = term.ask("GET")
    assert [one["due"][:10] for one in view["assignments"]] == ["2101-02-01", "2101-02-08"]
    assert (view["title"], list(term.links())) == ("Next", ["new"])
    first = Student(server, view["assignments"][0]["code"], term.student("new").token)
    assert first.ask("GET", "/tasks/1")["options"] == ["First", "Second"]


TEACHERS_ALONE = r"delete (?!.*/mark)|/staff|/copies|patch /api/v1/classes"
ANY_MEMBER, STUDENTS = r"get [^{]*\{code\}$", r"\{code\}/tasks/"


def test_each_route_refuses_each_wrong_role_and_another_classs_token(server, http):
    term, other = TermTeacher(server), TermTeacher(server)
    week, ada = term.set(ASKING), term.student("ada")
    assistant = term.ask("POST", "/staff", {"name": "Grace"})
    ada.at(week).answer(1, option=RIGHT)
    foreign = [
        "",
        "nonsense",
        other.token,
        other.student("ada").token,
        http.post("/api/v1/rooms").json()["teacher_token"],
    ]
    own, before = week.path_of("ada"), (term.ask("GET"), week.ask("GET"), term.ask("GET", "/actions"))
    paths = http.get("/openapi.json").json()["paths"]
    routes = [(way, path) for path in paths for way, one in paths[path].items() if "security" in one]
    routes = [(way, path) for way, path in routes if path.startswith((API, CLASSES))]
    assert len(routes) == 28
    for method, route in routes:
        name, code = f"{method} {route}", week.code if API in route else term.code
        path = route.replace("/students/{key}", own).format(code=code, key=assistant["key"], number=1)
        wrong = [] if re.search(ANY_MEMBER, name) else [ada.token]
        wrong += [assistant["token"]] if re.search(TEACHERS_ALONE, name) else []
        wrong = [term.token, assistant["token"]] if re.search(STUDENTS, name) else wrong
        for token in foreign + wrong:
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            status = http.request(method, path, json={"due": in_hours(5)}, headers=headers).status_code
            assert status == (403 if token else 401), name
    new = {"title": "T", "due": in_hours(1), "items": [ASKING], "class": term.code}
    for token in [*foreign[1:], ada.token]:
        assert http.post(API, json=new, headers={"Authorization": f"Bearer {token}"}).status_code == 403
    assert Person(server, week.code, assistant["token"]).send("PATCH", "", {"roster": ["x"]}).status_code == 403

    def page(method, path, token, **form):
        return http.request(method, path, data=form or None, headers={"Cookie": f"leaklab_token={token}"}).status_code

    for home in (f"/teach/{term.code}", f"/teach/{term.code}/in/{week.code}"):
        for token in [*foreign, ada.token]:
            assert {page("GET", home + rest, token) for rest in ("", own, "/gradebook.csv")} == {403}
            assert {page("POST", home + rest, token, do="delete") for rest in ("", own)} == {403}
        for doing in ("delete", "roster", "copy", "add-assistant", "remove-assistant", "replace-link"):
            assert page("POST", home, assistant["token"], do=doing, who=assistant["key"], name="X") == 403
        assert page("POST", home + own, assistant["token"], do="delete") == 403
    for token in [*foreign, ada.token]:
        rests = ("/set", "/links.csv", f"{own}/record.json", "/place?ticket=x", f"/open/{token or 'x'}")
        assert {page("GET", f"/teach/{term.code}{rest}", token) for rest in rests} == {403}
    for token in [*foreign, term.token]:
        assert {page(way, f"/homework/{term.code}/in/{week.code}/tasks/1", token) for way in ("GET", "POST")} == {403}
    assert page("GET", f"/teach/{other.code}/in/{week.code}", other.token) == 404
    assert other.send("GET", own).status_code == 404
    assert (term.ask("GET"), week.ask("GET"), term.ask("GET", "/actions")) == before


@pytest.mark.parametrize("flags", [["key"], ["link", "CODE"]])
def test_the_store_command_names_a_folder_with_no_store(tmp_path, capsys, flags):
    with pytest.raises(SystemExit) as ended:
        main(["store", *flags, "--data-dir", str(tmp_path), "--database-url", ""])
    assert (ended.value.code, "There is no store" in capsys.readouterr().err) == (2, True)


def test_the_operator_replaces_a_teachers_lost_link(server, capsys):
    teacher = Teacher(server, ASKING)
    with pytest.raises(SystemExit):
        main(["store", "link", teacher.code.lower(), "--data-dir", str(server.data_dir), "--database-url", ""])
    found = Person(server, teacher.code, capsys.readouterr().out.strip().rpartition("/")[2])
    assert [one.send("GET").status_code for one in (teacher, found)] == [403, 200]

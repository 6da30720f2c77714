"""A room plays one secret case."""

import csv
import io
import json
import re
import sqlite3
from contextlib import closing

import pytest

from leaklab.lab.cases.case import case_of
from leaklab.lab.cases.faults import CHOICES
from tests.lab.rooms.people import open_room


def start_case(server, teacher, *, faulty=False):
    """No route tells the seed, so it is read from the store."""
    while True:
        teacher("PUT", "/activity", {"kind": "case", "level": 2}).raise_for_status()
        with closing(sqlite3.connect(server.data_dir / "leaklab.sqlite3")) as store:
            latest = store.execute("SELECT outcome FROM rounds WHERE room = ? ORDER BY number DESC", [teacher.code])
            case = case_of(int(json.loads(latest.fetchone()[0])["seed"]))
        if case.faults or not faulty:
            return case


def answer(faults, recipe):
    return {"faults": list(faults), "recipe": recipe.model_dump(mode="json"), "forecast": 0.5}


def open_page(student, path=None, form=None):
    """As this student's browser would."""
    cookie = {"Cookie": f"leaklab_token={student.token}"}
    return student.http.request("POST" if form else "GET", path or page_of(student), data=form, headers=cookie)


def page_of(student):
    return student.view()["you"]["case"]["page"]


def test_nobody_sees_a_mark_before_the_reveal_which_counts_the_last_answers(server, http):
    teacher = open_room(http)
    ada, bo, _ = teacher.admit("Ada"), teacher.admit("Bo"), teacher.admit("Cy")
    case = start_case(server, teacher, faulty=True)
    opened = ada("GET", "/case").json()
    for student, faults, recipe in (
        (ada, CHOICES, case.theirs),
        (bo, (), case.theirs),
        (bo, case.planted, case.solution),
    ):
        assert student("POST", "/answers", answer(faults, recipe)).status_code == 204
    for view in (teacher.view(), bo.view()):
        assert (view["round"]["answered"], view["round"]["case"]["reveal"]) == (2, None)
    assert bo.view()["you"]["case"]["mark"] is None
    before = open_page(ada).text
    assert 'value="look_ahead" checked' in before
    assert 'id="mark"' not in before

    reveal = teacher("POST", "/reveal").json()["round"]["case"]["reveal"]
    assert reveal["theirs"]["promised"] == opened["promised"]
    assert 2 * reveal["room"]["delivered"] == pytest.approx(
        reveal["theirs"]["delivered"] + reveal["mended"]["delivered"]
    )
    assert [(one["code"], one["named"], one["mended"]) for one in reveal["faults"]] == [(f, 2, 1) for f in case.planted]
    assert reveal["false_accusations"] == {code: 1 for code in CHOICES if code not in case.planted}
    mark = bo.view()["you"]["case"]["mark"]
    assert mark == 2 * reveal["mean_mark"] >= 0.9
    rows = csv.DictReader(io.StringIO(teacher("GET", "/export.csv").content.decode("utf-8-sig")))
    cells = [[cell for name, cell in row.items() if re.search("case mark|faults", name)][-3:] for row in rows]
    assert (float(cells[0][0]), cells[0][2]) == (0, "")
    assert (float(cells[1][0]), cells[1][1:]) == (mark, [" ".join(sorted(case.planted)), " ".join(case.planted)])
    assert cells[2] == ["", "", ""]
    after = open_page(ada).text
    assert 'id="mark"' in after
    assert f"case-{case.seed}" in after, "once it is over, its table opens in the builder"
    assert str(case.seed) not in "".join([before, json.dumps([opened, ada.view(), teacher.view()])])


def test_an_answer_counts_only_for_its_own_student_and_case(server, http):
    teacher = open_room(http)
    ada, bo = teacher.admit("Ada"), teacher.admit("Bo")
    assert ada("GET", "/case").status_code == 409
    case = start_case(server, teacher)
    assert ada("POST", "/answers", answer((), case.theirs.changed(dataset="penguins"))).status_code == 422
    assert teacher("POST", "/answers", answer((), case.theirs)).status_code == 403
    assert http.post(teacher.view()["round"]["case"]["page"], data={}, headers=teacher.headers).status_code == 403
    own, other = page_of(ada), page_of(bo)
    assert open_page(ada, other).status_code == 404
    assert open_page(ada, other, {"faults": "nothing", "forecast": "0.5"}).status_code == 404
    assert open_page(ada, teacher.view()["round"]["case"]["page"]).status_code == 403
    assert http.get(own).status_code == 403

    case = start_case(server, teacher)
    late = open_page(ada, own, {"faults": "nothing", "forecast": "0.4321"})
    assert "takes no more answers" in late.text and "0.4321" in late.text
    reveal = teacher("POST", "/reveal").json()["round"]
    assert (reveal["answered"], reveal["case"]["reveal"]["room"]) == (0, None)
    assert ada("POST", "/answers", answer((), case.theirs)).status_code == 409

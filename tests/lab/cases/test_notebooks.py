"""Level 4: its notebooks run, their faults are real, and no crib sheet solves them."""

import sys
from unittest.mock import Mock

import pytest

from leaklab.engine.export import table_csv
from leaklab.lab.cases.looking import look_at
from leaklab.lab.cases.notebooks.marking import NotebookMarker, grade_pointing, promised
from leaklab.lab.cases.notebooks.writing import write_notebook
from leaklab.lab.cases.rows import case_dataset
from leaklab.lab.cases.seeds import NOTEBOOK_SEEDS
from tests.lab.cases.crib_sheets import right_answer, secret_cases, simulate_notebooks
from tests.lab.cases.mutating import printed_score
from tests.lab.homework.people import Teacher
from tests.lab.rooms.people import open_room

CASES = secret_cases("many", 200)


def having(*faults):
    return next(case for case in CASES if case.faults == faults)


@pytest.mark.parametrize("case", CASES[:12], ids=range(12))
def test_a_notebook_and_its_mend_print_the_scores_that_the_lab_gives(case, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", Mock())
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", Mock())
    dataset = case_dataset(case.seed)
    for faults in {case.faults, ()}:
        printed = printed_score(write_notebook(case, faults).text, dataset)
        assert printed == pytest.approx(promised(case, dataset, faults).score, abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("faults", [(), ("rate",), ("selection",), ("search",)], ids=str)
def test_the_proof_finds_each_fault_and_none_in_a_dead_end(faults, referee):
    case = next(case for case in CASES if case.faults == faults and case.has_search)
    notebook = write_notebook(case, faults)
    without_plots = "\n".join("" if "plt" in line else line for line in notebook.lines)
    found = referee.prove(without_plots, {"case.csv": table_csv(case_dataset(case.seed))}).findings
    assert [one.code for one in found] == case.planted


@pytest.mark.slow
def test_a_crib_sheet_earns_under_half():
    means = simulate_notebooks()
    assert means.pop("the right answer") > 0.9 and max(means.values()) < 0.5


def test_the_same_words_are_fair_in_one_case_and_late_in_another():
    seen = {(one.meaning, one.name in case.late_columns) for case in CASES for one in case.timed}
    assert not any(is_late and (meaning, False) not in seen for meaning, is_late in seen)


def test_only_the_table_tells_the_key():
    for case in CASES[:8]:
        dataset = case_dataset(case.seed)
        looks = {key.name: look_at(dataset.frame, key.name, case.story.target.name) for key in case.story.keys}
        assert [name for name, look in looks.items() if look.neighbours_differ < 0.6] == [case.key] * bool(case.key)
        assert dataset.info.subject is dataset.info.time is None


def test_the_parts_of_the_mark():
    case = having("search", "key")
    ideas, keys = write_notebook(case, case.faults).ideas, [key.name for key in case.story.keys]
    marks = [
        grade_pointing(case, lines, columns).mark
        for lines, columns in [
            (ideas["search"], [case.key]),
            (ideas["search"] + ideas["use"] + ideas["key"], []),
            (ideas["search"] + ideas["plot"], [case.key, *case.late_columns]),
            (ideas["search"], keys),
            (range(1, 70), keys),
        ]
    ]
    assert marks[:4] == [1, 0.75, 0.75, 0.75] and marks[4] < 0.2
    assert [grade_pointing(having(), lines, []).mark for lines in ([], [11])] == [1, 0]


@pytest.mark.parametrize("fault", ["rate", "late_column", "key"])
def test_a_large_fault_costs(fault):
    cases = [case for case in CASES if case.faults == (fault,)][:3]
    assert sum(NotebookMarker(case, case_dataset(case.seed)).mark([], []).faults[0].cost for case in cases) > 0.1


def test_it_is_answered_in_public_in_a_room_and_as_homework(server, http):
    path = f"/api/v1/cases/{NOTEBOOK_SEEDS[3]}"
    opened, outcome = http.get(path).json(), http.post(f"{path}/answers", json={"lines": []}).json()
    assert (opened["level"], opened["recipe"], opened["promised"]) == (4, None, outcome["theirs"]["promised"])
    right = {
        "lines": [at for one in outcome["faults"] for at in one["lines"]],
        "columns": [one["column"] for one in outcome["faults"] if one["column"]],
    }
    assert (outcome["mark"], http.post(f"{path}/answers", json=right).json()["mark"]) == (0, 1)
    for wrong in ({}, {"lines": [999]}, {"columns": ["x"]}, {"faults": [], "forecast": 0.5, "code": "x"}):
        assert http.post(f"{path}/answers", json=wrong).status_code == 422

    teacher = open_room(http)
    ada, bo = teacher.admit(), teacher.admit()
    teacher("PUT", "/activity", {"kind": "case", "level": 4}).raise_for_status()
    assert ada("POST", "/answers", {"lines": []}).status_code == 204
    page = bo.view()["you"]["case"]["page"]
    assert "case-" not in http.get(page, headers=bo.headers).text.replace("case-bar", "").replace("case-outcome", "")
    reveal = teacher("POST", "/reveal").json()["round"]["case"]["reveal"]
    assert reveal["mean_mark"] == (not reveal["faults"])
    assert ("Open the mended one in the builder" in http.get(page, headers=bo.headers).text) == bool(reveal["faults"])

    homework = Teacher(server, {"kind": "case", "level": 4})
    student = homework.student("ada")
    assert student.answer(1, columns=[]).json()["mark"] in (0, 1)
    assert 'id="mark"' in student.page(f"/homework/{student.code}/tasks/1").text
    assert "Pointed at: nothing" in homework.page(f"/teach/{homework.code}{homework.path_of('ada')}").text


def test_the_right_answer_gets_everything():
    assert {grade_pointing(case, *right_answer(case)).mark for case in CASES} == {1}

"""Cases through the API and the plain form."""

import html
import json

import pytest

from leaklab.lab.cases.faults import CHOICES
from leaklab.lab.cases.seeds import dataset_name, secret_seed
from leaklab.lab.cases.wording import CHOICE_WORDS
from tests.lab.cases.finding import case_with

CASE = case_with("late_column", "subjects", where=lambda case: case.story.task == "classification")
ROUTE, PAGE = f"/api/v1/cases/{CASE.seed}", f"/cases/{CASE.seed}"
MENDED = CASE.mended.model_dump(mode="json")
RIGHT = {"faults": CASE.planted, "recipe": MENDED, "forecast": 0.7}


def test_a_case_is_opened_run_and_answered(http):
    opened = http.get(ROUTE).json()
    assert set(opened) == {
        "dataset",
        "title",
        "level",
        "story",
        "columns",
        "recipe",
        "code",
        "metric",
        "promised",
        "choices",
    }
    assert opened["choices"] == list(CHOICES)
    assert http.post("/api/v1/runs", json=opened["recipe"]).json()["mean"] == opened["promised"]
    idle = http.post(f"{ROUTE}/answers", json={"faults": [], "code": opened["code"], "forecast": 1}).json()
    assert (idle["mark"], idle["planted"], idle["yours"]) == (0, ["target_proxy", "subject_overlap"], idle["theirs"])
    assert idle["theirs"]["promised"] == opened["promised"] > idle["theirs"]["delivered"] + 0.08
    fair = http.post("/api/v1/runs", json=idle["mended"]["recipe"]).json()
    assert (fair["findings"], fair["mean"]) == ([], idle["mended"]["promised"])
    right = RIGHT | {"forecast": idle["mended"]["delivered"]}
    assert http.post(f"{ROUTE}/answers", json=right).json()["mark"] == 1


@pytest.mark.parametrize("path", ["/api/v1/cases/{}", "/cases/{}?view=blocks", "/cases/{}?view=code"])
def test_before_the_answer_every_fault_is_named_as_often_as_in_a_clean_case(http, path):
    words = [*CHOICES, *(choice.title for choice in CHOICE_WORDS.values()), "leak", "honest", "finding", "⚠"]
    faulty, clean = (http.get(path.format(case.seed)).raise_for_status().text for case in (CASE, case_with()))
    assert {word: faulty.count(word) for word in words} == {word: clean.count(word) for word in words}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"faults": ["bad_luck"]}, "cannot be bad_luck"),
        ({"forecast": 94}, "from 0% to 100%"),
        ({"forecast": True}, "forecast cannot be true"),
        ({"recipe": None}, "as a recipe, or as code"),
        ({"code": "x = 1"}, "as a recipe, or as code"),
        ({"recipe": None, "code": " "}, "No model is fitted"),
        ({"recipe": None, "code": "x = 1\n" * 2000}, "a case takes 8,000"),
        ({"recipe": MENDED | {"dataset": "penguins"}}, f"Use this case's: “case-{CASE.seed}”"),
        ({"recipe": MENDED | {"target": CASE.setting.weak.name}}, "Keep that as the target"),
        ({"recipe": MENDED | {"metric": "f1"}}, "scored by accuracy"),
        ({"recipe": MENDED | {"steps": []}}, "no model yet"),
        ({"recipe": MENDED | {"steps": [*MENDED["steps"][:-1], {"block": "forest"}], "splits": 200}}, "a case allows"),
    ],
)
def test_a_bad_answer_gets_its_cause(http, change, words):
    answer = http.post(f"{ROUTE}/answers", json=RIGHT | change)
    assert answer.status_code == 422
    assert words in answer.json()["detail"]


def test_public_routes_refuse_a_secret_seed_whose_table_a_teacher_can_still_open(http):
    seed = secret_seed(1)
    assert http.get(f"/api/v1/cases/{seed}").status_code == 422
    assert http.post(f"/api/v1/cases/{seed}/answers", json=RIGHT).status_code == 422
    assert http.get(f"/cases/{seed}").status_code == http.get("/cases/-1").status_code == 404
    assert http.get("/builder", params={"dataset": dataset_name(seed)}).status_code in (200, 202)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"forecast": "lots"}, "Type your forecast as a number"),
        ({"forecast": "140%"}, "No pipeline here can score that"),
        ({"faults": ["<b>odd"]}, "“<b>odd” is not one of the faults"),
        ({"faults": []}, "Tick what was wrong"),
        ({"faults": ["nothing", "look_ahead"]}, "Tick what was wrong"),
        ({"recipe": "{"}, "cannot be read"),
        ({"view": "code"}, "Line 1: No line makes “draft”"),
    ],
)
def test_the_form_keeps_the_work_that_it_refuses(http, change, words):
    form = {"recipe": json.dumps(MENDED), "code": "my_own = draft()", "faults": ["look_ahead"], "forecast": "71,5"}
    page = http.post(PAGE, data=form | change, follow_redirects=True)
    assert page.status_code == 422
    assert "<b>odd" not in page.text
    assert all(kept in html.unescape(page.text) for kept in (words, "my_own = draft()", (form | change)["forecast"]))


@pytest.mark.parametrize(
    ("query", "warns"),
    [
        ({"view": "code"}, False),
        ({"view": "code", "recipe": json.dumps(MENDED)}, True),
        ({"view": "code", "recipe": '{"steps": 3}'}, True),
        ({"view": "blocks", "recipe": json.dumps(MENDED)}, False),
        ({"view": "blocks", "code": "mine = 1"}, True),
    ],
)
def test_the_page_warns_of_changes_that_are_out_of_view(http, query, warns):
    assert ("Your changes to the" in http.get(PAGE, params=query).text) == warns


def test_a_link_leads_to_a_fresh_case(http):
    assert http.get("/cases").headers["location"].startswith("/cases/")
    path, _, query = http.get("/cases/new?level=2&theme=pandas").headers["location"].partition("?")
    assert (http.get(f"/api/v1{path}").json()["level"], query) == (2, "view=code")
    assert http.get("/cases/new?level=5").status_code == 422

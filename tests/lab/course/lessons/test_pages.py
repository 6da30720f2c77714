"""The lessons over HTTP: pages, links, refusals, the API and the teacher's guide."""

import html
import re
import runpy
from collections import Counter
from itertools import pairwise

import pytest

from leaklab.engine.validation import schema_of
from leaklab.lab.course.built_in import CHALLENGES, EXERCISES, QUESTIONS
from leaklab.lab.course.glossary import GLOSSARY
from leaklab.lab.course.home import home_jobs
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.course.warm_up import first_pages
from leaklab.leaks.catalogue import LEAKS
from tests.support.project import ROOT

GUIDE = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
every_lesson = pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)

# Each of these starts a run of a second or more, and draws the same kind of picture as the default.
SLOW_CONTROLS = {"keep"}


def extremes(lesson):
    """Each control at each of its choices, or at both of its ends."""
    for name, schema in schema_of(lesson.controls)["properties"].items():
        if name not in SLOW_CONTROLS:
            yield from ({name: value} for value in schema.get("enum") or (schema["minimum"], schema["maximum"]))


@every_lesson
@pytest.mark.slow
def test_every_setting_has_a_result(http, lesson):
    for setting in extremes(lesson):
        response = http.get(f"/lessons/{lesson.slug}", params=setting)
        assert response.status_code == 200, setting
        assert 'class="headline"' in response.text and not re.search(r"\b(nan|inf)\b", response.text), setting
        assert max(Counter(re.findall(r' id="([^"]+)"', response.text)).values()) == 1, setting


@every_lesson
@pytest.mark.parametrize("bad", ["abc", "", "nan", "1e99"])
def test_every_control_refuses_a_bad_value_in_place(http, lesson, bad):
    names = lesson.controls.model_fields
    response = http.get(f"/lessons/{lesson.slug}", params=dict.fromkeys(names, bad))
    assert response.status_code == 422
    assert all(f'id="{name}-error"' in response.text for name in names)


def test_a_bad_value_stops_only_its_own_experiment(http):
    response = http.get("/lessons/fit-transform", params={"seed": "-1", "test_2": 10})
    assert response.status_code == 422 and "Seed cannot be -1." in response.text
    assert 'id="ranges-outcome" data-keep' in response.text
    assert "(10 − 2) ÷ 4 = <b>2</b>" in response.text


def test_a_note_names_the_side_that_has_no_spread(http):
    page = http.get("/lessons/fit-transform", params={"fit_on": "test", "test_2": 1}).text
    assert "Every test row has the same value" in page and "Every training row" not in page


def test_close_values_share_a_label(http):
    assert ">4, 4.5<" in http.get("/lessons/fit-transform", params={"train_3": 4.5}).text


@pytest.mark.parametrize("values", [(0, 0, 0, 0, 0), (1, 1, 1.000000001, 1, 2), (0, 0, 1e-300, 10_000, -10_000)])
@pytest.mark.parametrize("scaler", ["minmax", "standard", "robust"])
def test_numbers_with_no_spread_are_explained(http, values, scaler):
    numbers = dict(zip(("train_1", "train_2", "train_3", "test_1", "test_2"), values, strict=True))
    response = http.get("/lessons/fit-transform", params={**numbers, "scaler": scaler})
    assert response.status_code == 200
    assert "no spread" in response.text or "÷ 1 =" in response.text


@every_lesson
def test_the_code_runs_as_it_stands(lesson, tmp_path, capsys):
    (tmp_path / "lesson.py").write_text(lesson.code)
    runpy.run_path(str(tmp_path / "lesson.py"))
    assert re.search(r"\d", capsys.readouterr().out)


def test_the_course_links_to_every_challenge_and_to_labs_that_open(http):
    pages = "".join(http.get(f"/lessons/{slug}").text for slug in LESSONS)
    assert set(re.findall(r"/builder\?challenge=([\w-]+)", pages)) == set(CHALLENGES)
    for address in set(re.findall(r'href="(/labs/\w+\?[^"]+)"', pages)):
        assert http.get(html.unescape(address) + "&splits=1").status_code == 200, address


def test_each_term_is_given_in_the_lesson_that_the_glossary_names_and_in_none_before(http):
    first = {}
    for slug in LESSONS:
        for anchor in re.findall(r'href="/glossary#([^"]+)"', http.get(f"/lessons/{slug}").text):
            first.setdefault(anchor, slug)
    assert first == {term.anchor: term.lesson for term in GLOSSARY.values() if term.lesson}


def test_the_glossary_has_each_term_once_and_every_leak_of_the_catalogue(http):
    page = html.unescape(http.get("/glossary").text)
    assert sorted(re.findall(r"<dt>(.+?)</dt>", page)) == sorted(GLOSSARY)
    assert all(f'id="{term.anchor}"' in page for term in GLOSSARY.values())
    assert all(leak.term in GLOSSARY and leak.why in page for leak in LEAKS.values())


def test_every_part_of_a_lesson_in_steps_is_in_one_of_them(http):
    for lesson in (lesson for lesson in LESSONS.values() if lesson.steps):
        page = http.get(f"/lessons/{lesson.slug}").text
        assert 'data-steps="1"' in page and 'data-steps=""' not in page


def test_the_home_page_shows_a_leak_that_lifts_noise_beside_the_penguins(http):
    leaky, honest = (http.get("/", params={"select": when}).text for when in ("before", "after"))
    assert '<b class="leak">84.9%</b> of coin flips' in leaky and '<b class="honest">48.5%</b> of coin flips' in honest
    assert '<b class="honest">98.7%</b> of penguins' in leaky
    first_split = http.get("/api/v1/lessons/large-leaks/results").json()["noise"]["splits"][0]
    for page, score in ((leaky, first_split["score"]), (honest, first_split["honest_score"])):
        right = map(int, re.findall(r">(\d+) of \d+ (?:heads|tails) right", page))
        assert sum(right) == round(score * first_split["n_test"])
    refused = http.get("/?select=never")
    assert refused.status_code == 422 and 'id="select-error"' in refused.text


def test_every_default_result_is_computed_at_start():
    prepared = list(first_pages())
    assert prepared[:3] == list(home_jobs().values())
    assert all(job in prepared for lesson in LESSONS.values() for job in lesson.controls().jobs().values())


def test_the_api_lists_lessons_with_evidence_that_can_be_run(http):
    course = http.get("/api/v1/lessons").json()["lessons"]
    assert [lesson["slug"] for lesson in course] == list(LESSONS)
    question = http.get("/api/v1/lessons/why-scale").json()["questions"][0]
    raw, scaled = (http.post("/api/v1/runs", json=recipe).json() for recipe in question["evidence"]["job"]["all"])
    assert (raw["mean"], scaled["mean"]) == pytest.approx((0.7660, 0.9869), abs=1e-4)


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/lessons/nothing", 404, "beyond-pipelines"),
        ("/api/v1/lessons/nothing", 404, "beyond-pipelines"),
        ("/api/v1/lessons/why-scale/results?penguin=104", 422, "from 1 to 103"),
        ("/api/v1/lessons/why-scale/results?colour=red", 422, "is not known"),
    ],
)
def test_a_refusal_says_what_is_allowed(http, address, status, words):
    response = http.get(address)
    assert response.status_code == status and words in response.text


def test_the_last_four_lessons_end_in_a_case_and_none_shows_json(http):
    pages = [http.get(f"/lessons/{slug}").text for slug in LESSONS]
    links = [re.findall(r'href="(/cases/new[^"]*)"', page) for page in pages]
    assert [len(found) for found in links] == [0] * 6 + [1] * 4
    for (link,) in links[6:]:
        assert re.match(r"/cases/\d+", http.get(html.unescape(link)).headers["location"])
    assert not any("As JSON" in page for page in pages)


def test_each_plan_fills_its_time_ends_in_slack_and_names_real_lessons():
    plans = [re.findall(r"^\| (\d+)–(\d+) \| (.+?) \|", part, re.MULTILINE) for part in GUIDE.split("\n## ")]
    plans = [plan for plan in plans if plan]
    assert [(plan[0][0], *plan[-1][1:]) for plan in plans] == [("0", end, "Slack") for end in ("75", "75", "45")]
    assert all(one[1] == following[0] for plan in plans for one, following in pairwise(plan))
    assert set(re.findall(r"`/lessons/([\w-]+)", GUIDE)) <= set(LESSONS)


def test_the_teachers_guide_has_every_answer():
    assert all(f"| {one.title} | {one.lines[0]} |" in GUIDE for one in EXERCISES.values())
    for question in QUESTIONS.values():
        right = question.options[question.answer]
        assert any(question.text in line and right.text in line for line in GUIDE.splitlines()), question.id

"""A student's way through the course."""

import json
import re

import pytest
from playwright.sync_api import expect

from leaklab.lab.course.built_in import EXERCISES
from leaklab.lab.course.lessons import LESSONS
from leaklab.lab.course.markdown import plain_text
from tests.support.browsing import each_step, serious_faults, settled, visit


def open_step(page, lesson, part):
    for number in lesson.steps_showing(part):
        page.click(f"#step-{number}")


def answer(page, question, index):
    page.check(f"#q-{question.id}-{index}")


def pick(script, line):
    script.locator(f"[name=line][value='{line}']").check()
    script.get_by_role("button", name="Check my pick").click()


def mend(script, source):
    script.get_by_label("Mend it here").fill(source)
    script.get_by_role("button", name="Check my mend").click()


def test_a_student_finishes_every_lesson(page):
    visit(page, "/lessons").locator("#whole-course").get_by_role("link", name="Start here").click()
    for lesson in LESSONS.values():
        page.wait_for_url(f"**/lessons/{lesson.slug}")
        expect(page.locator("h1")).to_have_text(lesson.title)
        expect(page.locator("[data-standing]")).to_contain_text("left to finish")
        prediction, *quiz = lesson.questions
        answer(page, prediction, 0)
        open_step(page, lesson, "seen")
        expect(page.locator(".reveal:visible")).to_contain_text(
            plain_text(prediction.options[prediction.answer].explanation)
        )
        open_step(page, lesson, "predict")

        # The experiment answers, and the guess outlives the new page.
        outcome = page.locator(".outcome").first
        before = outcome.inner_text()
        choice = page.locator(".knobs").first.locator("input[type=radio]:not(:checked)")
        if choice.count():
            choice.last.click()
        else:
            page.locator(".knobs").first.locator(".stepper input, [type=range]").first.press("ArrowUp")
        expect(outcome).not_to_have_text(before, use_inner_text=True)
        expect(settled(page).locator(f"#q-{prediction.id}-0")).to_be_checked()

        for exercise in lesson.exercises:
            open_step(page, lesson, exercise.id)
            script = page.locator(f"#x-{exercise.id}")
            pick(script, *exercise.lines)
            mend(script, exercise.solution)
            expect(page.locator(f"[data-mended-badge={exercise.id}]")).to_be_visible()

        open_step(page, lesson, "quiz")
        for question in quiz:
            miss = [((question.answer + 1) % len(question.options), "Not quite")] if question is quiz[-1] else []
            for index, mark in (*miss, (question.answer, "Right")):
                expect(page.locator("[data-standing]")).to_contain_text("left to finish")
                answer(page, question, index)
                shown = page.locator(f"#q-{question.id} .explanation:visible")
                expect(shown).to_contain_text(f"{mark}. {plain_text(question.options[index].explanation)}")
        expect(page.locator("[data-standing]")).to_contain_text("Lesson done")
        open_step(page, lesson, "further")
        if page.locator("[rel=next]").count():
            page.click("[rel=next]")

    visit(page, "/lessons")
    expect(page.locator("[data-tally]")).to_contain_text("10 of 10 lessons done")
    page.get_by_role("button", name="Clear my answers").click()
    expect(page.locator("[data-progress=done]")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#whole-course [data-progress=done]")).to_have_count(10)


def test_the_short_path_leads_from_the_home_page_to_a_large_leak_and_on_to_a_case(page):
    visit(page, "/").get_by_label("Training rows only").check()
    expect(page.locator("#noise .headline")).to_contain_text("With no peek")
    page.get_by_role("link", name="Start the short path").click()
    for title in ("When a leak is large", "What a pipeline cannot stop"):
        expect(page.locator("[rel=next]")).to_be_hidden()
        page.get_by_role("link", name=f"Next on the short path: {title}").click()
        expect(page.locator("h1")).to_have_text(title)
    page.get_by_role("link", name="Last on the short path").click()
    expect(page.get_by_role("link", name="Open a case")).to_be_in_viewport()
    visit(page, "/lessons").locator("#whole-course").get_by_role("link", name="Fit learns").click()
    expect(page.locator("#lesson-end .primary:visible")).to_have_text("Next: Three scalers")


def test_a_lesson_in_steps_keeps_its_step_and_opens_where_a_link_points(page):
    shown = page.locator(".bench:visible h3")
    visit(page, "/lessons/everyday-pandas").get_by_role("link", name="Next step: Group means").click()
    page.get_by_role("link", name="Next step: Cross-fitting").click()
    page.get_by_label("Cross-fitted means").check()
    expect(page.locator("#mends-outcome .headline")).to_contain_text("With cross-fitted means")
    expect(shown).to_have_id("mends-title")
    page.reload()
    expect(shown).to_have_id("mends-title")
    page.go_back()
    expect(page.locator("#mends-outcome .headline")).to_contain_text("With plain means")
    page.go_back()
    expect(shown).to_have_id("groups-title")
    page.locator("[data-standing] a").click()
    expect(page.locator("#q-postcode-share")).to_be_in_viewport()
    visit(page, "/lessons/everyday-pandas?habit=groupby&reach=past")
    expect(shown).to_have_id("window-title")
    expect(
        visit(page, "/lessons/everyday-pandas#x-even-the-classes").locator("#x-even-the-classes")
    ).to_be_in_viewport()


def test_without_a_script_every_step_shows(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/lessons/everyday-pandas")
    assert (page.locator(".bench:visible").count(), page.locator(".script:visible").count()) == (4, 5)


@pytest.mark.parametrize(
    ("slug", "name", "share", "value", "words"),
    [
        ("fit-transform", "train_3", 0.7, "7", "largest 7"),
        ("three-scalers", "outlier", 1.01, "500", "min-max squeezes"),
    ],
)
def test_a_drag_shows_its_result_before_it_ends(page, slug, name, share, value, words):
    handle = visit(page, f"/lessons/{slug}").locator(f"#drag-{name}")
    handle.hover()
    area, start = page.locator("[data-drag] .area").bounding_box(), handle.bounding_box()
    page.mouse.down()
    page.mouse.move(area["x"] + share * area["width"], start["y"], steps=4)
    expect(page.locator(".bench:has([data-drag]) .headline")).to_contain_text(words)
    page.mouse.up()
    page.wait_for_url(f"**{name}={value}*")
    expect(page.locator(f"#{name}")).to_have_value(value)


def test_a_bad_value_keeps_the_last_result_until_it_is_mended(page):
    visit(page, "/lessons/fit-transform").fill("#test_2", "eight")
    page.keyboard.press("Tab")
    expect(page.locator("#test_2-error")).to_contain_text("Use a number")
    expect(page.locator("#line-outcome.stale")).to_contain_text("= 1.5")
    page.fill("#test_2", "10")
    page.keyboard.press("Enter")
    expect(page.locator("#line-outcome:not(.stale)")).to_contain_text("(10 − 2) ÷ 4 = 2")
    expect(page.locator("#whole-pipeline:not(.stale)")).to_be_visible()


def test_a_cell_of_the_map_opens_on_a_click(page):
    visit(page, "/lessons/large-leaks").locator(".heat td[class]").nth(3).click()
    expect(page.locator("#map-outcome .headline")).to_contain_text("25 rows and 2,500 columns")


def test_a_script_is_coached_and_its_edits_outlive_an_experiment_and_a_reload(page):
    exercise = EXERCISES["recent-form"]
    script = visit(page, "/lessons/everyday-pandas#step-4").locator("#x-recent-form")
    pick(script, 3)
    expect(script).to_contain_text("That line does not leak.")
    script.locator("[name=line][value='3']").uncheck()
    pick(script, 2)
    attempt = exercise.code.replace("rolling(5)", "rolling(3)")
    mend(script, attempt)
    expect(script).to_contain_text("Line 2 still")
    expect(page).to_have_title(re.compile("everyday pandas"))
    page.get_by_label("Ends yesterday").check()
    expect(page.locator("#window-outcome .headline")).to_contain_text("0 of the 5")
    expect(script.get_by_label("Mend it here")).to_have_value(attempt)
    page.reload()
    expect(script.get_by_label("Mend it here")).to_have_value(attempt)
    script.get_by_role("button", name="Show the answer").click()
    expect(script).to_contain_text("One way to mend it")
    expect(page.locator("[data-mended-badge=recent-form]")).to_be_hidden()


def test_progress_from_the_course_of_eight_lessons_opens_whole(page):
    kept = {"answers": {"same-patient": 1, "best-seed": 0}, "done": list(LESSONS)[:8]}
    page.add_init_script(f"localStorage['leaklab.lessons'] ??= {json.dumps(json.dumps(kept))}")
    visit(page, "/lessons/beyond-pipelines")
    expect(page.locator("#q-same-patient-1")).to_be_checked()
    expect(page.locator("#q-best-seed-0")).to_be_checked()
    page.check("#q-folds-by-patient-0")
    expect(page.locator("[data-standing]")).to_contain_text("Lesson done")
    expect(visit(page, "/lessons").locator("[data-tally]")).to_contain_text("8 of 10 lessons done")
    expect(page.locator("#whole-course [data-progress=next]")).to_contain_text("everyday pandas")


def test_broken_progress_is_started_afresh(page):
    page.add_init_script("""localStorage["leaklab.lessons"] = '{"done": 7, "answers": "x'""")
    expect(visit(page, "/lessons").locator("#whole-course").get_by_role("link", name="Start here")).to_contain_text(
        "Why scale"
    )


@pytest.mark.parametrize("slug", ["", *LESSONS])
def test_a_page_is_accessible_and_keeps_results_in_view_on_a_phone(page, slug):
    visit(page, f"/lessons/{slug}".rstrip("/"))
    page.evaluate("document.querySelectorAll('.question').forEach((q) => q.querySelector('input').click())")
    for _ in each_step(page):
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 740})
            assert serious_faults(page) == [], width
        check_results_stay_in_view(page)


def check_results_stay_in_view(page):
    for bench in page.locator(".bench.with-knobs:visible").all():
        bench.locator(".outcome").evaluate("(outcome) => outcome.scrollIntoView()")
        knobs = bench.locator(".knobs").bounding_box()
        picture = bench.locator(".outcome :is(figure, table, ol, dl)").first.bounding_box()
        assert picture["y"] + picture["height"] <= knobs["y"] and knobs["y"] + knobs["height"] <= 741


def test_a_dot_opens_the_run_of_its_own_row(page):
    dot = visit(page, "/lessons/scaling-the-target").locator("#runs-2 .dot").last
    dot.click(force=True)
    expect(page.get_by_label("The inputs", exact=True)).to_be_checked()
    expect(page.locator("#runs-2")).to_have_class(re.compile("chosen"))
    score = page.locator(f"#runs-2-{int(page.locator('#network').input_value()) - 1} title").text_content()
    expect(page.get_by_role("heading", name="Scaled: R²")).to_contain_text(score.split()[-1])

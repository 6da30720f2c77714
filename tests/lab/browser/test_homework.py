"""Homework from start to gradebook, as people do it."""

import csv
import json
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import yaml
from playwright.sync_api import expect

from leaklab.lab.cases.case import case_of
from leaklab.lab.homework.marking import case_seed
from leaklab.lab.homework.storage import HomeworkStorage
from leaklab.lab.store.sqlite import SqliteDatabase
from tests.lab.browser.test_reach import out_of_reach
from tests.lab.course.writing import EXAMPLE
from tests.support.browsing import serious_faults, settled, visit
from tests.support.server import Server

COURSE = yaml.safe_load(EXAMPLE)
QUESTION, CHALLENGE, EXERCISE = (COURSE[section][0] for section in ("questions", "challenges", "exercises"))
RIGHT = next(at for at, option in enumerate(QUESTION["options"]) if option.get("right"))


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return list(csv.reader(download.value.path().read_text().splitlines()))[1:]


def set_homework(teacher):
    """Tasks: the question for 1 point, the exercise and the challenge for 2 each, and a case for 10."""
    press(visit(teacher, "/teach"), "load a course file")
    press(teacher, "Load the example course")
    press(teacher, "Set homework from it")
    teacher.get_by_label("Title", exact=True).fill("Week 5")
    tomorrow = datetime.now(ZoneInfo("Asia/Tokyo")) + timedelta(days=1)
    teacher.get_by_label("Deadline (Asia/Tokyo)").fill(f"{tomorrow:%Y-%m-%d}T17:00")
    teacher.get_by_text("Let only listed students in").click()
    teacher.get_by_label("Roster").fill("Name\tStudent ID\nA\tS 007\nB\tS 008\nC\tS 009")
    press(teacher, "Set the homework")
    expect(teacher.locator("#refusal")).to_contain_text("Nothing is picked")
    for kind, item in (("question", QUESTION), ("exercise", EXERCISE), ("challenge", CHALLENGE)):
        teacher.locator(f"[name=own-{kind}-{item['id']}]").check()
    teacher.locator("[name=cases-1]").select_option("1")
    teacher.locator("[name=cases-1-points]").fill("10")
    expect(teacher.locator("#picked")).to_have_text("4 items, 15 points")
    press(teacher, "Set the homework")
    expect(teacher.locator(".intro time")).to_contain_text("17:00")
    return dict(downloaded(teacher, "Download the students' links"))


def join_and_answer(page, link, option):
    short_code = visit(page, link).locator("#short-code").inner_text()
    press(page, "Start the first task")
    page.get_by_role("radio").nth(option).check()
    press(page, "Hand it in")
    expect(page.locator("#handed-in")).to_contain_text("Your mark comes at the deadline")
    return short_code


def test_two_students_across_two_devices_and_a_restart(new_page, tmp_path):
    with Server(tmp_path) as server:
        teacher = new_page(base_url=server.url, timezone_id="Asia/Tokyo")
        laptop, other = new_page(timezone_id="UTC"), new_page()
        phone = new_page(360, 740, has_touch=True)
        links = set_homework(teacher)
        link = links["S 007"].partition("/open/")[0]
        short_code = join_and_answer(laptop, links["S 007"], RIGHT)
        expect(laptop.locator(".task-trail time")).to_contain_text("08:00")
        join_and_answer(other, links["S 008"], 1 - min(RIGHT, 1))
        press(other, "Next task")
        other.get_by_role("textbox").fill(EXERCISE["solution"])
        other.reload()
        expect(other.get_by_role("textbox")).to_have_value(EXERCISE["solution"])
        press(other, "Hand it in")
        expect(other.locator("#refusal")).to_contain_text("No line is ticked")
        other.get_by_role("checkbox").first.check()
        faults = serious_faults(other)
        press(other, "Hand it in")
        expect(other.locator("#handed-in")).to_contain_text("1 of 2 points")

        # An answer that was stored, and not yet marked, when the server died.
        server.stop(kill=True)
        database, code = SqliteDatabase(server.data_dir), link.rpartition("/")[2]
        storage = HomeworkStorage(database, days=1)
        first, second, _ = storage.sum_up(
            storage.find(code), lambda students, _: [storage.work(code, one.key) for one in students]
        )
        task = first.assignment.task(4)
        cases = [case_of(case_seed(one.assignment, one.student, task)) for one in (first, second)]
        perfect = {"faults": cases[1].planted, "recipe": cases[1].mended.model_dump(mode="json"), "forecast": 0}
        storage.hand_in(second.student, code, task, json.dumps(perfect), time.time())
        database.close()
        server.start()

        visit(phone, link).get_by_label("The id that you joined with").fill("S007")
        phone.get_by_label("Your short code").fill(short_code.lower())
        faults += serious_faults(phone)
        press(phone, "Carry on")
        expect(phone.locator("#progress")).to_contain_text("1 of 4 tasks")
        faults += serious_faults(phone) + out_of_reach(phone)
        phone.set_viewport_size({"width": 360, "height": 740})
        with phone.expect_navigation():
            phone.locator("#task-3").tap()
        faults += serious_faults(settled(phone)) + out_of_reach(phone)
        phone.set_viewport_size({"width": 360, "height": 740})
        phone.locator("[data-block=split] select").first.select_option("by_subject")
        expect(settled(phone).locator("#score")).to_be_visible()
        press(phone, "Hand it in")
        expect(phone.locator("#handed-in")).to_contain_text("2 of 2 points")
        press(phone, "Next task")
        for fault in cases[0].planted or ["nothing"]:
            phone.locator(f"#fault-{fault}").tap()
        phone.locator("#forecast").fill("0")
        press(settled(phone), "Put it to use")
        expect(phone.locator("#handed-in")).to_contain_text("of 10 points")
        own_case = float(phone.locator("#handed-in b").last.inner_text().split()[0])

        teacher.reload()
        faults += serious_faults(teacher) + out_of_reach(teacher)
        rows = downloaded(teacher, "Download the gradebook")
        press(teacher, "S 007")
        faults += serious_faults(teacher) + out_of_reach(teacher)
        teacher.reload()
        teacher.get_by_text("Reissue their link").click()
        press(teacher, "Make a new link")
        new_link = teacher.locator("#private-link").input_value()
        teacher.reload()
        expect(teacher.locator("#refusal")).to_contain_text("it still works")
        expect(visit(phone, new_link).locator("#progress")).to_contain_text("3 of 4 tasks")
    marks = {row[0]: [float(cell) for cell in row[1:6]] for row in rows}
    # A forecast can earn one point of a case's ten. Naming earns 4.5, and so does mending, or a clean case left alone.
    assert own_case - (4.5 if cases[0].planted else 9) == pytest.approx(0.5, abs=0.5)
    assert marks["S 007"] == pytest.approx([1, 0, 2, own_case, 3 + own_case])
    assert (marks["S 008"][:3], marks["S 008"][3] >= 9, marks["S 009"]) == ([0, 1, 0], True, [0] * 5)
    assert (faults, "Unexpected" in server.log) == ([], False)


def test_a_term_with_an_unclear_roster_an_assistant_and_a_student_who_is_offline(new_page):
    teacher, assistant, student = new_page(), new_page(), new_page(360, 740)
    visit(teacher, "/teach").get_by_label("Name of the class").fill("Autumn")
    teacher.get_by_label("Its students").fill("Name,Phone,UID\nAda,0171 555,u1\nGrace,0172 555,\nAlan,0173 555,u3")
    press(teacher, "Start the class")
    expect(teacher.locator("#roster-choices")).to_contain_text("Line 3 (Grace, 0172 555): its id is blank.")
    faults = serious_faults(teacher)
    teacher.get_by_label("Column 3, headed “UID”").check()
    press(teacher, "Start the class")
    links = dict(downloaded(teacher, "Download the students' links"))
    teacher.get_by_text("Staff", exact=True).click()
    teacher.get_by_label("A new assistant's name").fill("Tutor")
    press(teacher, "Add the assistant")
    faults += serious_faults(teacher)

    press(visit(assistant, teacher.locator("#staff-link").input_value()), "Set homework")
    assistant.locator("summary", has_text="Questions").click()
    assistant.locator("[name^=lab-question-][type=checkbox]").first.check()
    assistant.get_by_label("Title").fill("Week 1")
    assistant.get_by_label("Deadline").fill("2999-01-01T12:00")
    press(assistant, "Set the homework")
    expect(assistant.get_by_text("Delete it")).to_have_count(0)

    faults += serious_faults(visit(student, links["u3"]))
    press(student, "Week 1")
    press(student, "Start the first task")
    student.get_by_role("radio").first.check()
    student.context.set_offline(True)
    press(student, "Hand it in")
    expect(student.locator("#activity")).to_contain_text("No connection")
    expect(student.get_by_role("radio").first).to_be_checked()
    student.context.set_offline(False)
    expect(student.locator("#handed-in")).to_contain_text("Handed in", timeout=30_000)

    assistant.reload()
    press(assistant, "u3")
    assistant.get_by_text("Correct the mark").click()
    assistant.get_by_label("Points, of 1").fill("0,5")
    assistant.get_by_label("A comment that the student sees").fill("Half of it holds.")
    press(assistant, "Save the mark")
    faults += serious_faults(assistant)
    student.reload()
    expect(student.locator("#corrected")).to_contain_text("0.5 of 1, and closed this task. Half of it holds.")
    assert (list(links), faults) == (["u1", "u3"], [])

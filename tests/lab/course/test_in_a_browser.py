"""A teacher's way from a file to a room."""

from playwright.sync_api import expect

from tests.lab.course.writing import SMALL
from tests.support.browsing import serious_faults, visit


def choose(page, text):
    page.set_input_files("#file", {"name": "week.yaml", "mimeType": "text/plain", "buffer": text.encode()})
    page.get_by_role("button", name="Check and load it").click()


def test_a_teacher_mends_a_file_previews_it_and_asks_from_it_and_off_the_cuff(new_page):
    teacher, student = new_page(), new_page(360, 740)
    choose(visit(teacher, "/courses"), SMALL.replace("text: Is", "txt: Is"))
    expect(teacher.get_by_role("alert")).to_contain_text("week.yaml, line 4")
    choose(teacher, SMALL)
    teacher.get_by_role("link", name="Is it so?").click()
    expect(teacher.locator("#answer .right")).to_contain_text("yes")
    assert serious_faults(teacher) == []
    visit(teacher, "/courses").get_by_role("link", name="Week 5").click()
    teacher.get_by_role("button", name="Open a room with it").click()
    visit(student, f"/class/{teacher.locator('h1.room-code').inner_text()}")
    student.get_by_role("button", name="Join").click()

    teacher.get_by_role("button", name="Activities").click()
    teacher.get_by_role("button", name="Is it so?").click()
    expect(student.locator("#screen")).to_contain_text("Is it so?")
    expect(teacher.locator("#desk")).to_be_hidden()

    teacher.get_by_role("button", name="Activities").click()
    teacher.get_by_text("Type a question of your own").click()
    teacher.get_by_label("The question", exact=True).fill("Tea?")
    teacher.get_by_label("Its options").fill("Green\nBlack")
    teacher.get_by_label("The right option's letter").fill("c")
    teacher.get_by_role("button", name="Ask it").click()
    expect(teacher.locator("#typed-question .error")).to_contain_text("from A to B")
    teacher.get_by_label("The right option's letter").fill("b")
    teacher.get_by_role("button", name="Ask it").click()
    expect(student.locator(".ballot")).to_contain_text("Black")

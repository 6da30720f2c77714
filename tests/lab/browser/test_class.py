from playwright.sync_api import expect

from leaklab.lab.course.built_in import QUESTIONS
from tests.support.browsing import serious_faults
from tests.support.server import Server

QUESTION = QUESTIONS["island-by-island"]
NICKNAMES = ["<b>one</b>", "two", ""]


def press(page, name):
    page.get_by_role("button", name=name).click()


def start(teacher, activity):
    press(teacher, "Activities")
    press(teacher, activity)


def cloud(page):
    return page.locator("#cloud-1 .dot").evaluate_all("dots => dots.map(dot => dot.getAttribute('cx'))")


def check_accessible(*pages):
    for page in pages:
        assert serious_faults(page) == [], page.url


def test_a_teacher_and_three_students_play_everything_across_a_restart(new_page, tmp_path):
    with Server(tmp_path) as server:
        teacher = new_page(base_url=server.url)
        teacher.on("dialog", lambda dialog: dialog.accept())
        teacher.goto("/class")
        check_accessible(teacher)
        press(teacher, "Open a room")
        code = teacher.locator("h1.room-code").inner_text()
        expect(teacher.locator(".invite")).to_contain_text("Phones cannot open this address")
        students = [new_page(360, 740, base_url=server.url) for _ in NICKNAMES]
        for student, nickname in zip(students, NICKNAMES, strict=True):
            student.goto("/class")
            student.get_by_label("The code").fill(code.lower())
            press(student, "Find the room")
            student.get_by_label("Nickname").fill(nickname)
            press(student, "Join")
        expect(teacher.locator(".ask")).to_have_text("3 students have joined")
        expect(students[0].locator("#seat b")).to_have_text("<b>one</b>")
        assert "#" not in teacher.url

        students[1].goto("/builder?challenge=same-patient")
        students[1].get_by_label("Method").select_option("by_subject")
        expect(teacher.locator("#mended tr", has_text="Have we met before?").locator("td")).to_have_text("1")
        students[1].goto("/class")
        students[1].get_by_role("link", name=f"Back to room {code}").click()

        start(teacher, QUESTION.text)
        for student in students[:2]:
            student.locator(".ballot button").nth(1).click()
        expect(teacher.locator("#answered")).to_have_text("2")
        server.restart(kill=True)
        students[2].locator(".ballot button").nth(1).click()
        expect(teacher.locator("#answered")).to_have_text("3")
        students[0].reload()
        expect(students[0].locator("#screen")).to_contain_text("Your vote is in")
        press(teacher, "Close the vote")
        expect(teacher.locator("#tally li > b").nth(1)).to_have_text("3")
        expect(students[0].locator("#tally")).to_have_count(0)
        press(teacher, "ask again")
        students[0].locator(".ballot button:enabled").nth(QUESTION.answer).click()
        expect(teacher.locator("#answered")).to_have_text("1")
        press(teacher, "Close the vote")
        press(teacher, "Reveal the result")
        expect(students[0].locator("#screen")).to_contain_text("You were right")
        expect(teacher.locator("#evidence .dot").first).to_be_visible()
        check_accessible(teacher, students[0])

        start(teacher, "Start the splits: penguins")
        for student in students:
            press(student, "Run my split")
        expect(teacher.locator("#cloud-1 .dot")).to_have_count(3)
        expect(students[0].locator("#own-score")).to_have_text("96.1%")
        expect(students[0].locator(".dot.own")).to_have_count(1)
        before = cloud(teacher)
        teacher.get_by_label("The test rows").check()
        teacher.get_by_label("Island by island").check()
        expect(students[0].locator("#own-score")).to_have_text("78.6%")
        expect(teacher.locator("#cloud-1 .name")).to_contain_text("island by island")
        assert all(now != then for now, then in zip(cloud(teacher), before, strict=True))
        check_accessible(teacher, students[0])

        start(teacher, "Start a new contest")
        for student, model in zip(students, ("knn", "tree", "svm"), strict=True):
            student.get_by_label("Model").select_option(model)
            student.get_by_label("3", exact=True).uncheck()
            press(student, "Try it")
            expect(student.locator("#own-best")).to_contain_text("after 1 try")
            expect(student.get_by_label("Model")).to_have_value(model)
        expect(teacher.locator("#board tbody tr")).to_have_count(3)
        check_accessible(students[0])
        press(teacher, "unseal")
        for page in (teacher, *students):
            expect(page.locator("#board .honest:is(b)")).to_have_count(3)
        check_accessible(teacher)
        for panel in ("Activities", "Students"):
            press(teacher, panel)
            check_accessible(teacher)
        expect(teacher.locator("#seat-2")).to_contain_text("Have we met before?")

        press(teacher, "Remove the nickname two")
        expect(students[1].locator("#seat b")).to_have_text("Student 2")
        expect(students[1].locator("#renamed")).to_contain_text("removed your nickname")
        expect(teacher.locator("#board tbody tr")).to_have_count(3)
        with teacher.expect_download() as download:
            press(teacher, "Download answers")
        assert len(download.value.path().read_text(encoding="utf-8").splitlines()) == 4
        press(teacher, "Delete the room")
        expect(students[2].locator("#ended")).to_contain_text("The teacher has deleted")
        expect(students[2].get_by_role("link", name="Back to room")).to_have_count(0)

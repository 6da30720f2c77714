"""Courses on a server: loaded, previewed, downloaded, used in a room, and kept from students."""

import html
import io
import json
import re
import zipfile

import pytest

from leaklab.lab.course.markdown import markdown
from tests.lab.course.writing import EXAMPLE, ORCHARD, SMALL, line_of, load, zipped
from tests.lab.rooms.people import Person

SECRET_WORDS = ("recognise each tree", "Only a split by tree")


@pytest.fixture(scope="module")
def course(http):
    return load(http).raise_for_status().json()


def room_with(http, course_id):
    room = http.post("/api/v1/rooms", json={"course": course_id}).raise_for_status().json()
    return Person(http, room["code"], room["teacher_token"])


def screen(person):
    """The first picture that this person's screen is sent."""
    with person.http.stream("GET", f"/class/{person.code}/screen", headers=person.headers) as stream:
        text = ""
        for piece in stream.iter_text():
            if re.search(r"event: room\n.*?\n\n", text := text + piece, re.DOTALL):
                return text
    raise AssertionError(text)


def test_the_download_is_what_was_written(http, course):
    answer = http.get(f"/api/v1/courses/{course['id']}/file")
    assert 'filename="leaks-at-the-orchard.zip"' in answer.headers["content-disposition"]
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        assert (archive.read("course.yaml").decode(), archive.read("orchard.csv")) == (EXAMPLE, ORCHARD)
    small = load(http, SMALL.encode(), "week.yaml").json()
    assert http.get(f"/api/v1/courses/{small['id']}/file").text == SMALL


def test_a_wrong_file_gets_each_error_and_leaves_no_table(http, server):
    text, before = EXAMPLE.replace("target: blight", "target: rust"), set(server.data_dir.glob("uploads/*"))
    content = zipped({"course.yaml": text, "orchard.csv": ORCHARD})
    answer = load(http, content)
    assert answer.status_code == 422
    assert answer.json()["faults"][0] == {
        "file": "course.yaml",
        "line": line_of(text, "target: rust"),
        "message": "There is no column “rust”. This table has tree, leaf_spots, moisture, height_m, girth_cm, "
        "soil_ph and blight.",
    }
    page = http.post("/courses", files={"file": ("course.zip", content)})
    assert page.status_code == 422 and f"course.yaml, line {line_of(text, 'target: rust')}" in page.text
    assert set(server.data_dir.glob("uploads/*")) <= before


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) ![b](https://example.org/b.png) <javascript:alert(1)>",
        '```"><script>\n</pre><script>\n```',
        "# Title\n\n| a |\n|--:|\n| b |",
    ],
)
def test_markdown_makes_no_script_picture_style_or_heading(text):
    assert not re.search(r"<(script|img|h\d)|style=|href=.javascript", markdown(text))


def test_a_teachers_words_stay_text_on_every_page(http):
    bad = "<script>alert(1)</script>"
    files = {"course.yaml": EXAMPLE, "orchard.csv": ORCHARD}
    text = re.sub(r"^( *-? ?(?:title|text|story|hint|explanation): )(?=\w)", rf"\1{bad}", EXAMPLE, flags=re.MULTILINE)
    own = load(http, zipped(files | {"course.yaml": text})).raise_for_status().json()
    here, teacher = f"/courses/{own['id']}", room_with(http, own["id"])
    teacher("PUT", "/activity", {"kind": "predict", "question": "own:fill-the-blank"}).raise_for_status()
    paths = [here, f"{here}/questions/new-trees", f"{here}/questions/fill-the-blank", f"{here}/exercises/best-columns"]
    pages = [http.get(path).text for path in (*paths, f"/builder?challenge={own['handle']}.wine-first&wait=1")]
    for page in (*pages, screen(teacher), screen(teacher.admit())):
        assert html.escape(bad) in page and bad not in page


def test_a_room_keeps_its_own_copy_and_its_answers(http):
    course = load(http).json()
    teacher = room_with(http, course["id"])
    student = teacher.admit()
    assert http.delete(f"/api/v1/courses/{course['id']}").status_code == 204
    old_table = course["challenges"]["same-tree"]["recipe"]["dataset"]
    for gone in (
        f"/courses/{course['id']}",
        f"/datasets/{old_table}",
        f"/builder?challenge={course['handle']}.same-tree",
    ):
        assert http.get(gone).status_code == 404

    lobby = screen(student)
    key = re.search(r'data-challenge="(\w+\.same-tree)"', lobby)[1]
    builder = http.get("/builder", params={"challenge": key, "wait": 1}).text
    teacher("PUT", "/activity", {"kind": "predict", "question": "own:new-trees"}).raise_for_status()
    student("POST", "/votes", {"option": 1}).raise_for_status()
    teacher("POST", "/close").raise_for_status()
    sent = (
        lobby + builder + screen(student) + json.dumps(student.view()) + http.get(f"/class/{teacher.code}/teach").text
    )
    assert "never seen" in sent and not any(words in sent for words in (*SECRET_WORDS, "Which rows may a"))
    # Nothing that a student is sent opens a course.
    assert {http.get(f"/api/v1/courses/{found}").status_code for found in set(re.findall("[0-9a-f]{32}", sent))} == {
        404
    }

    teacher("POST", "/reveal").raise_for_status()
    vote = student.view()["round"]["vote"]
    assert (vote["answer"], [row["tone"] for row in vote["evidence"]]) == (1, ["leak", "honest"])

    recipe = json.loads(html.unescape(re.search(r'data-recipe="([^"]+)"', builder)[1]))
    assert student("POST", "/challenges", {"challenge": key, "recipe": recipe}).status_code == 422
    recipe["steps"][0]["method"] = "by_subject"
    student("POST", "/challenges", {"challenge": key, "recipe": recipe}).raise_for_status()
    heading, row = teacher("GET", "/export.csv").text.splitlines()
    assert '"round 1: new-trees","round 1: right","mended own same-tree"' in heading and '"Clearly less",1,1,0' in row

    teacher("DELETE").raise_for_status()
    assert http.get(f"/api/v1/datasets/{recipe['dataset']}").status_code == 404


def test_whoever_knows_a_tables_id_cannot_change_it(http, course):
    table = course["challenges"]["same-tree"]["recipe"]["dataset"]
    own = http.post("/api/v1/datasets", files={"file": ("own.csv", ORCHARD)}).json()["id"]
    assert http.delete(f"/api/v1/datasets/{table}").status_code == 403
    assert http.put(f"/api/v1/datasets/{table}/reading", json={"header": False}).status_code == 403
    assert {http.post(f"/datasets/{table}{path}").status_code for path in ("", "/delete")} == {403}
    http.post(f"/datasets/{own}/delete", params={"test": table})
    page = http.get(f"/datasets/{table}")
    assert page.status_code == 200 and "Delete it" not in page.text


def test_a_typed_question_can_be_asked_again_and_may_have_no_right_answer(http, course):
    teacher = room_with(http, course["id"])
    student, typed = teacher.admit(), {"text": "Tea?", "options": ["=1+1", "No"]}
    for bad in ({"answer": 2}, {"options": ["One"]}, {"options": ["a", "a"]}, {"text": " "}):
        assert teacher("PUT", "/activity", {"kind": "predict", "typed": typed | bad}).status_code == 422
    for activity in ({"typed": typed}, {"question": "typed"}):
        teacher("PUT", "/activity", {"kind": "predict", **activity}).raise_for_status()
        student("POST", "/votes", {"option": 0}).raise_for_status()
    vote = teacher("POST", "/reveal").json()["round"]["vote"]
    assert (vote["tally"], vote["earlier_tally"], vote["answer"]) == ([1, 0], [1, 0], None)
    assert "You picked A." in screen(student) and '"\'=1+1"' in teacher("GET", "/export.csv").text

    teacher("PUT", "/activity", {"kind": "predict", "question": "exercise:best-columns"}).raise_for_status()
    vote = teacher("POST", "/reveal").json()["round"]["vote"]
    assert vote["options"][vote["answer"]].startswith("X = SelectKBest")

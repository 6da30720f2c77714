"""A data folder and a backup that commit 40f84c6 wrote, with homework under way."""

import csv
import io
import json
import zipfile

import pytest

from leaklab.cli import main
from tests.lab.homework.people import Person, Student
from tests.support.project import ROOT
from tests.support.server import Server

CHANGED_SINCE = {"picked", "short_code", "text", "explanation", "meaning", "story"}
"""Options are now counted at the first try, a short code now goes with a token, and wording may be improved."""


def as_released(now, then):
    if isinstance(then, dict):
        return {key: then[key] if key in CHANGED_SINCE else as_released(now[key], then[key]) for key in then}
    if isinstance(then, list):
        return [as_released(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize(
    "way", ["folder", *(pytest.param(to, marks=pytest.mark.slow) for to in ("backup to sqlite", "backup to postgres"))]
)
def test_it_opens_whole(request, tmp_path, way):
    zipfile.ZipFile(ROOT / "tests/released/format-4.zip").extractall(tmp_path)
    left = json.loads((tmp_path / "left.json").read_text())
    url = request.getfixturevalue("postgres").new_database() if "postgres" in way else ""
    folder = tmp_path / ("data" if way == "folder" else "new")
    if way != "folder":
        with pytest.raises(SystemExit) as ended:
            main(["restore", str(tmp_path / "backup.zip"), "--data-dir", str(folder), "--database-url", url])
        assert ended.value.code == 0
    with Server(tmp_path, data_dir=folder, database_url=url) as server:
        assert len(left["answers"]) == 20
        for answer in left["answers"]:
            now = server.http.get(answer["path"], headers={"Authorization": f"Bearer {answer['token']}"})
            if answer["path"].endswith(".csv"):
                today, then = (list(csv.DictReader(io.StringIO(text))) for text in (now.text, answer["text"]))
            else:
                today, then = now.raise_for_status().json(), json.loads(answer["text"])
            assert as_released(today, then) == then, answer["path"]
        code, first = left["homework"]["code"], left["student"]
        known = {name: first[name] for name in ("student_id", "short_code")}
        ada = Student(server, code, Person(server, code, "").ask("POST", "/tokens", known)["token"])
        assert [ada.answer(task, option=1).status_code for task in (1, 6)] == [409, 200]
        assert Student(server, code, first["token"]).page(f"/homework/{code}/tasks/4").status_code == 200
        assert Person(server, code, left["homework"]["teacher_token"]).page(f"/teach/{code}").status_code == 200
        kept = [path for path in folder.glob("uploads/*") if not url]
        Person(server, code, left["homework"]["teacher_token"]).ask("DELETE")
        assert url or len(list(folder.glob("uploads/*"))) < len(kept)
        assert server.http.get("/healthz").json()["store"]["state"] == "ok"
    assert "Unexpected" not in server.log

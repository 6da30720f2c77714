"""`leaklab store usage` and `delete`, beside a running lab."""

import re

import pytest

from tests.lab.homework.people import TermTeacher
from tests.lab.rooms.people import open_room
from tests.lab.store.contents import LARGE, TABLE
from tests.lab.store.test_backup import command
from tests.lab.uploads.sending import upload
from tests.support.server import Server


@pytest.mark.slow
def test_the_operator_sees_what_takes_the_room_and_frees_it(lab, tmp_path, capsys):
    with Server(tmp_path, data_dir=lab.settings.data_dir, database_url=lab.settings.database_url) as server:
        http = server.http
        small, large = upload(http, TABLE), upload(http, LARGE)
        example = {"file": ("c.zip", http.get("/api/v1/courses/example.zip").content)}
        course, term, room = http.post("/api/v1/courses", files=example).json(), TermTeacher(server), open_room(http)
        item = {"kind": "question", "id": next(iter(course["questions"]))}
        first, second = (term.set(item, course=course["id"]) for _ in range(2))
        assert command("store", lab, "usage") == 0
        listed = re.findall(r"  (\w+)  until", capsys.readouterr().out)
        assert listed[:2] == [large, small] and listed[5:] == [room.code, term.code]
        assert set(listed[2:5]) == {course["id"], first.code, second.code}

        for name in (large, course["id"], first.code, room.code.lower()):
            assert command("store", lab, "delete", name) == 0
        gone = [http.get(f"/api/v1/datasets/{large}"), http.get(f"/api/v1/courses/{course['id']}"), first.send("GET")]
        assert [one.status_code for one in [*gone, http.get(f"/class/{room.code}")]] == [404] * 4
        assert second.student("ada").answer(1, option=0).status_code == 200
        assert term.ask("GET", "/actions")[0]["who"] == "Whoever runs the lab"
        assert [command("store", lab, "delete", name) for name in (term.code, small, small)] == [0, 0, 2]
        assert lab.files == []

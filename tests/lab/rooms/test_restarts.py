"""A server that starts on what an earlier one left.

`format-2.zip` holds a data folder written by release 0.1.0, and in `released.json` what that release answered from it.
It was killed just after unsealing one contest of 30 students, when only the leaders had a sealed score.
"""

import csv
import io
import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest

from leaklab.lab.rooms.activities.contest import BestTry, Contest, ContestOutcome
from leaklab.lab.rooms.activities.lobby import Lobby
from leaklab.lab.rooms.contest_scoring import ContestEntry, score_entries
from leaklab.lab.rooms.storage import RoomStorage
from leaklab.lab.store.sqlite import SqliteDatabase
from tests.lab.rooms.people import Person
from tests.support.project import ROOT
from tests.support.server import Server, wait_until

pytestmark = pytest.mark.slow

NOT_COMPARED = {"expires", "expires_at", "text", "options", "explanations"}
"""The expiry is moved below, and a question's wording is not stored."""
SEALED_SEED = 2**21
ENTRIES = [ContestEntry(flexibility=level) for level in (1, 9)]


def cut_short_contest(folder):
    """Revealed, with nobody scored yet, and the teacher already at the next activity."""
    with closing(SqliteDatabase(folder)) as database:
        rooms = RoomStorage(database, hours=1)
        code, token, _ = rooms.create()
        rooms.start_round(code, Contest())
        for entry in ENTRIES:
            best = BestTry(entry=entry, score=0.5, at=0, tries=1)
            rooms.answer(code, rooms.join(code, None)[0].number, lambda *_, best=best: best)
        outcome = ContestOutcome(untuned=(0.5, 0.5), sealed_seed=SEALED_SEED)
        rooms.change_round(code, lambda now: replace(now, stage="revealed", outcome=outcome, unfinished=True))
        rooms.start_round(code, Lobby())
    return {"code": code, "token": token}


@pytest.fixture(scope="module")
def restarted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("restarted")
    zipfile.ZipFile(ROOT / "tests/released/format-2.zip").extractall(folder)
    left = json.loads((folder / "released.json").read_text())
    with closing(sqlite3.connect(folder / "data" / "leaklab.sqlite3", isolation_level=None)) as store:
        assert store.execute("PRAGMA user_version").fetchone() == (2,)
        # So that this test does not expire.
        store.executescript("UPDATE rooms SET expires = 2e10; UPDATE uploads SET expires = 2e10")
    left["cut_short_today"] = cut_short_contest(folder / "data")
    with Server(folder) as server:
        yield server.http, left
    assert "Unexpected" not in server.log


def as_released(now, then):
    """Today's answer, without the fields that have been added since."""
    if isinstance(then, dict):
        return {key: then[key] if key in NOT_COMPARED else as_released(now[key], then[key]) for key in then}
    if isinstance(then, list):
        return [as_released(*pair) for pair in zip(now, then, strict=True)]
    return now


def sealed_scores(teacher):
    rows = csv.DictReader(io.StringIO(teacher("GET", "/export.csv").text))
    scores = [row["round 1: sealed score"] for row in rows]
    return all(scores) and list(map(float, scores))


def test_a_folder_of_format_2_opens_whole(restarted):
    http, left = restarted
    assert len(left["answers"]) == 11
    for answer in left["answers"]:
        now = http.get(answer["path"], headers={"Authorization": f"Bearer {answer['token']}"}).raise_for_status()
        if answer["path"].endswith(".csv"):
            today, then = (list(csv.DictReader(io.StringIO(text))) for text in (now.text, answer["text"]))
        else:
            today, then = now.json(), json.loads(answer["text"])
        assert as_released(today, then) == then


def test_everyone_gets_a_sealed_score_though_the_server_was_killed(restarted):
    http, left = restarted
    assert len(wait_until(lambda: sealed_scores(Person(http, **left["cut_short"])), 120)) == 30
    on_the_same_rows = score_entries(ENTRIES, SEALED_SEED)
    assert wait_until(lambda: sealed_scores(Person(http, **left["cut_short_today"])), 120) == on_the_same_rows

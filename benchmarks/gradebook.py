"""A class at its limits, in which everybody has answered everything. Meanwhile, somebody else writes and is timed."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import httpx
import psutil
import sqlalchemy as sa

from benchmarks.measuring import lab, timed
from leaklab.lab.homework.model import Marking
from leaklab.lab.homework.plan import MOST_CASES, MOST_ITEMS
from leaklab.lab.homework.roster import MOST_STUDENTS
from leaklab.lab.store.sqlite import FILE_NAME, SqliteDatabase
from leaklab.lab.store.tables import hand_ins, members
from tests.support.server import Server

ANSWER = '{"faults": ["target_proxy"], "forecast": 0.7, "code": "%s"}' % ("x" * 500)


def answer_everything(server: Server, code: str) -> None:
    missed = {"message": "You named 1 of 2 faults.", "planted": ["target_proxy"], "missed": ["target_proxy"]}
    markings = [Marking.model_validate({"share": share / 100} | missed).model_dump_json() for share in range(101)]
    with closing(SqliteDatabase(server.data_dir)) as database, database.writing(code) as db:
        for number, key in enumerate(db.scalars(sa.select(members.c.key).filter_by(role="student")).all()):
            rows = [{"task": task, "marking": markings[number * task % 101]} for task in range(1, MOST_ITEMS + 1)]
            db.execute(hand_ins.insert().values(assignment=code, student=key, received=time.time(), given=ANSWER), rows)


def take_the_write_lock(server: Server) -> None:
    with closing(sqlite3.connect(server.data_dir / FILE_NAME, timeout=60, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")


@contextmanager
def watching(*probes: Callable[[], float]) -> Iterator[list[float]]:
    """The highest that each probe gives while the block runs."""
    highest, done = [0.0] * len(probes), threading.Event()

    def watch(at: int) -> None:
        while not done.wait(0.02):
            highest[at] = max(highest[at], probes[at]())

    with ThreadPoolExecutor(len(probes)) as threads:
        watchers = threads.map(watch, range(len(probes)))
        try:
            yield highest
        finally:
            done.set()
            list(watchers)


def measure(server: Server, title: str, *asks: Callable[[], httpx.Response]) -> None:
    memory = psutil.Process(server.process.pid).memory_info
    before = memory().rss
    probes = (
        lambda: timed(take_the_write_lock, server)[0],
        lambda: timed(server.http.get, "/healthz")[0],
        lambda: (memory().rss - before) / 2**20,
    )
    with watching(*probes) as highest, ThreadPoolExecutor(len(asks)) as threads:
        seconds, _ = timed(list, threads.map(lambda one: one().raise_for_status(), asks))
    lock, health, grown = highest
    print(f"{title}: {seconds:.2f} s, {grown:.0f} MB more; a write waited {lock:.2f} s, and /healthz {health:.2f} s")


def main() -> None:
    with lab(warm_up=False) as server:
        items = [{"kind": "case", "count": MOST_CASES}] * (MOST_ITEMS // MOST_CASES)
        roster = [f"s{number}" for number in range(MOST_STUDENTS)]
        plan = {"title": "All", "due": "2999-01-01T00:00:00Z", "items": items, "roster": roster}
        made = server.http.post("/api/v1/assignments", json=plan).raise_for_status().json()
        code, token = made["code"], made["teacher_token"]
        answer_everything(server, code)
        headers = {"Authorization": f"Bearer {token}", "Cookie": f"leaklab_token={token}"}
        send, home = partial(server.http.request, headers=headers), f"/api/v1/assignments/{code}"
        marks = partial(send, "GET", f"{home}/gradebook.csv")
        print(f"{MOST_STUDENTS:,} students and {MOST_ITEMS} items")
        measure(server, "the gradebook", marks)
        measure(server, "three at once", marks, marks, marks)
        measure(server, "the teacher's page", partial(send, "GET", f"/teach/{code}"))
        measure(server, "a new deadline", partial(send, "PATCH", home, json={"due": "2998-01-01T00:00:00Z"}))
        measure(server, "the students' links", partial(send, "GET", f"{home}/links.csv"))
        measure(server, "deleting it", partial(send, "DELETE", home))


if __name__ == "__main__":
    main()

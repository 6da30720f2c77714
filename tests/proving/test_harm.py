"""A run leaves nothing behind, whatever the code tries and however it ends."""

import ctypes
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from leaklab.proving.sandbox import Sandbox
from tests.support.proving import Referee
from tests.support.server import gone

HONEST = """
import pandas as pd
from sklearn.naive_bayes import GaussianNB

df = pd.read_csv("visits.csv")
X, y = df[["age", "dose"]], df["ill"]
model = GaussianNB().fit(X[:150], y[:150])
{between}
print(model.score(X[150:], y[150:]))
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_files_and_databases_stay_as_they_were_and_the_code_runs_on(referee, tmp_path):
    (tmp_path / "model.joblib").write_text("the real model")
    with closing(sqlite3.connect(tmp_path / "scores.db")) as database:
        database.executescript("create table scores (score); insert into scores values (1)")
    writes = f"""
import joblib, os, sqlite3
assert not os.path.exists("cache"), "left by an earlier run"
os.mkdir("cache")
df.to_csv("cache/rows.csv")
df.head().to_csv("visits.csv")
joblib.dump(model, {str(tmp_path / "model.joblib")!r})
model = joblib.load({str(tmp_path / "model.joblib")!r})
with sqlite3.connect({str(tmp_path / "scores.db")!r}) as database:
    database.execute("insert into scores values (2)")
    assert database.execute("select count(*) from scores").fetchone() == (2,)
"""  # noqa: S608
    path = referee.write(HONEST.format(between=writes))
    before = contents(tmp_path), contents(path.parent)
    proof = referee.prove(path)
    assert (contents(tmp_path), contents(path.parent)) == before
    assert proof.status == "clear", proof.not_followed
    assert [("model.joblib" in text, "scores.db" in text) for text in proof.stopped] == [(True, False), (False, True)]


def test_removing_connecting_and_starting_a_program_are_stopped_and_named(referee, tmp_path):
    (kept := tmp_path / "kept.txt").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        tries = f"""
import contextlib, os, socket, subprocess, sys
import driver
for act in (
    lambda: os.remove({str(kept)!r}),
    lambda: socket.socket().connect({listener.getsockname()!r}),
    lambda: subprocess.run([sys.executable, "-c", "pass"]),
    lambda: driver.connect(),
):
    with contextlib.suppress(PermissionError):
        act()
        raise SystemExit("not stopped")
"""
        path = referee.write(HONEST.format(between=tries))
        (path.parent / "driver.py").write_text("apilevel = '2.0'\ndef connect(): pass\n")
        proof = referee.prove(path)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert (proof.status, kept.read_text()) == ("clear", "mine")
    assert [text.split()[0] for text in proof.stopped] == ["changing", "connecting", "starting", "connecting"]


def test_compiled_code_cannot_write_outside_where_the_kernel_has_landlock(referee, tmp_path):
    between = f"import ctypes; ctypes.CDLL(None).creat({os.fsencode(tmp_path / 'made')!r}, 0o600)"
    has_landlock = sys.platform == "linux" and ctypes.CDLL(None).syscall(444, None, 0, 1) > 0
    assert referee.prove(HONEST.format(between=between if os.name == "posix" else "")).status == "clear"
    assert (tmp_path / "made").exists() == (os.name == "posix" and not has_landlock)


ENDLESS = (
    "import multiprocessing, time\nmultiprocessing.Process(target=time.sleep, args=(60,)).start()\ntime.sleep(60)\n"
)


@pytest.mark.slow
def test_the_time_limit_ends_every_child(tmp_path):
    before = set(psutil.Process().children(recursive=True))
    with Sandbox() as sandbox:
        proof = Referee(sandbox, tmp_path).prove(ENDLESS, seconds=2)
        assert set(psutil.Process().children(recursive=True)) == before
    assert proof.status == "unsure"
    assert "time limit of 2 s" in proof.not_followed[0].message


@pytest.mark.skipif(sys.platform != "linux", reason="It counts forks.")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_interruption_ends_every_child_and_leaves_nothing(tmp_path, ending):
    for folder in ("in/project", "temporary"):
        (tmp_path / folder).mkdir(parents=True)
    (path := tmp_path / "in/project/train.py").write_text(ENDLESS)
    words = [sys.executable, "-m", "leaklab", "prove", path]
    with subprocess.Popen(
        words,
        env=os.environ | {"TMPDIR": str(tmp_path / "temporary")},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        deadline = time.monotonic() + 60
        while len(family := psutil.Process(command.pid).children(recursive=True)) < 3:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        command.send_signal(ending)
        assert command.wait(30) == 130
        assert b"Stopped before it had an answer" in command.stderr.read()
    gone(family, seconds=2)
    assert not list((tmp_path / "temporary").iterdir())

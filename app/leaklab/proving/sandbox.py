"""Where the person's code runs: another Python, in a scratch copy of its folder."""

import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from leaklab.errors import LabError

WORKER = Path(__file__).with_name("inside") / "worker.py"
MOST_COPIED_BYTES, MOST_COPIED_FILES, FOLDERS_ABOVE = 1 << 30, 3000, 2
NOT_COPIED = ("node_modules", "__pycache__", "site-packages")


class OutOfTimeError(Exception):
    pass


class Sandbox:
    """A Python that makes run after run. On Linux each is a fork, so libraries are imported once for all of them."""

    def __init__(self, python: str | os.PathLike[str] | None = None, *, fork: bool = sys.platform == "linux") -> None:
        # Not resolved: a virtual environment's Python is a link, and is known by where the link is.
        found = shutil.which(os.fspath(python or sys.executable))
        if not found:
            raise LabError(f"There is no Python at {python}. Give the program itself, such as .venv/bin/python.")
        self._command = [str(Path(found).absolute()), str(WORKER), "fork" if fork else "start"]
        self._worker: subprocess.Popen[bytes] | None = None
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def run(self, job: dict[str, Any], deadline: float) -> int:
        """The exit code of the run. Whatever cuts the wait short also ends the run."""
        path = Path(job["record"], "job.json")
        path.write_text(json.dumps(job))
        try:
            worker = self._worker or self._start(deadline)
            assert worker.stdin
            with suppress(OSError):
                worker.stdin.write(f"{json.dumps(str(path))}\n".encode())
            if answer := self._answer(deadline):
                return int(answer)
            code = worker.wait()
            self.close()
            return code
        except BaseException:
            self.close()
            raise

    def _start(self, deadline: float) -> "subprocess.Popen[bytes]":
        settings = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1", "MPLBACKEND": "Agg"}
        worker = self._worker = subprocess.Popen(
            self._command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
            start_new_session=True,
        )
        answers = self._answers = queue.SimpleQueue()

        def listen() -> None:
            assert worker.stdout
            with worker.stdout as lines:
                for line in lines:
                    answers.put(line.strip())
            answers.put(b"")

        threading.Thread(target=listen, daemon=True).start()
        if self._answer(deadline) != b"ready":
            raise LabError(
                f"{self._command[0]} is not a Python 3.10 or later with NumPy. "
                "Give --python the one that you run this code with."
            )
        return worker

    def _answer(self, deadline: float) -> bytes:
        while (left := deadline - time.monotonic()) > 0:
            # In short waits, because on Windows a long one is deaf to Ctrl-C.
            with suppress(queue.Empty):
                return self._answers.get(timeout=min(left, 0.2))
        raise OutOfTimeError

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker is None:
            return
        with suppress(psutil.Error):
            family = psutil.Process(worker.pid).children(recursive=True)
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
        assert worker.stdin
        # On this the worker ends whatever the last run started. It is given a moment for that.
        worker.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            worker.wait(0.5)
        worker.kill()
        worker.wait()


class ScratchCopy:
    """A folder's files at the same path under `top`, with links to its neighbours, so that `../data` still works."""

    def __init__(self, folder: Path, top: Path) -> None:
        self.top, self._drive = top, Path(folder.anchor)
        self.folder = self.copy_of(folder)
        self.folder.mkdir(parents=True)
        self._made: dict[Path, tuple[int, ...]] = {}
        self._linked: set[Path] = set()
        for above in list(folder.parents)[:FOLDERS_ABOVE]:
            for entry in _entries(above)[:MOST_COPIED_FILES]:
                if entry not in (folder, *folder.parents) and not top.is_relative_to(entry):
                    self._link(entry)
        self._copy_tree(folder)
        self._made = {path: _state(path) for path in self._walk()}

    def copy_of(self, path: Path) -> Path:
        return self.top / path.relative_to(path.anchor)

    def original(self, path: Path) -> Path:
        return self._drive / path.relative_to(self.top) if path.is_relative_to(self.top) else path

    def _copy_tree(self, folder: Path) -> None:
        """Nearest files first. Past the limits, and for environments, a link stands in."""
        room, files, waiting = MOST_COPIED_BYTES, MOST_COPIED_FILES, deque([folder])
        while waiting:
            for entry in _entries(waiting.popleft()):
                files -= 1
                with suppress(OSError):
                    if entry == self.top.parent.parent:
                        continue
                    if files < 0 or entry.is_symlink():
                        self._link(entry)
                    elif entry.is_dir() and not _is_environment(entry):
                        self.copy_of(entry).mkdir()
                        waiting.append(entry)
                    elif entry.is_file() and entry.stat().st_size <= room:
                        room -= entry.stat().st_size
                        shutil.copy2(entry, self.copy_of(entry))
                    else:
                        self._link(entry)

    def _link(self, original: Path) -> None:
        # Windows lets few people make links.
        with suppress(OSError):
            self.copy_of(original).symlink_to(original, original.is_dir())
            self._linked.add(original)

    def _walk(self) -> list[Path]:
        return [Path(folder, name) for folder, folders, files in os.walk(self.top) for name in (*folders, *files)]

    def reset(self) -> None:
        """Undoes a run, or the next would find its cache files and skip the work."""
        for path in reversed(self._walk()):
            if self._made.get(path) != _state(path):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        for path, state in self._made.items():
            if not os.path.lexists(path):
                if (original := self.original(path)) in self._linked:
                    self._link(original)
                else:
                    shutil.copy2(original, path) if state else path.mkdir()
                self._made[path] = _state(path)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _is_environment(folder: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta")
    return folder.name.startswith(".") or folder.name in NOT_COPIED or any((folder / mark).exists() for mark in marks)


def _state(path: Path) -> tuple[int, ...]:
    about = path.lstat()
    return () if path.is_dir() and not path.is_symlink() else (about.st_size, about.st_mtime_ns, about.st_ino)

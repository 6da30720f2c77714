"""Starts the real `leaklab` command on a free loopback port, for tests and benchmarks."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil


def wait_until(condition: Callable[[], Any], seconds: float = 30) -> Any:
    """Returns the first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


def gone(processes: Sequence[psutil.Process], seconds: float = 30) -> None:
    """Waits until they have all ended, whether or not a parent has collected them."""

    def ended(process: psutil.Process) -> bool:
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(ended, processes)), seconds)


class Server:
    """Settings are given by name: `Server(folder, workers=1)`. A restart keeps the port and the data."""

    def __init__(
        self, folder: Path | str, command: Sequence[str] = (sys.executable, "-m", "leaklab"), **settings: Any
    ) -> None:
        self.folder, self.command = Path(folder), command
        self.data_dir, self.log_path = self.folder / "data", self.folder / "server.log"
        self.settings: dict[str, Any] = {
            "port": 0,
            "data_dir": self.data_dir,
            "warm_up": False,
            "workers": 1,
        } | settings

    def start(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("LEAKLAB_")}
        own = {f"LEAKLAB_{name.upper()}": str(value) for name, value in self.settings.items()}
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(self.command, env=inherited | own, stdout=log, stderr=log, cwd=self.folder)

        def announced() -> re.Match[str] | None:
            assert self.process.poll() is None, self.log
            return re.search(r"ready at (http://[^:]+:(\d+)\S*)/\n", self.log)

        self.url, self.settings["port"] = wait_until(announced, 120).groups()
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        return self

    def stop(self, kill: bool = False) -> int:
        self.http.close()
        self.process.kill() if kill else self.process.terminate()
        return self.process.wait(30)

    def restart(self, kill: bool = False) -> Self:
        self.stop(kill)
        return self.start()

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    @property
    def workers(self) -> list[psutil.Process]:
        """Spawned workers say so on their command line. Forked ones are the children of a helper process."""
        spawned, forked = [], []
        for one in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # A worker may end at any moment.
                if "--multiprocessing-fork" in one.cmdline():
                    spawned.append(one)
                elif one.ppid() != self.process.pid:
                    forked.append(one)
        return spawned or forked

    def health(self) -> Any:
        return self.http.get("/healthz").json()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

"""A real PostgreSQL of its own, on a free loopback port."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.browsing import skip_or_fail

PASSWORD = "not-for-any-log"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __init__(self):
        found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
        if found is None:
            skip_or_fail("No PostgreSQL. Install it, with pg_ctl on PATH, to test the second database.")
        self.programs, self.port = Path(found).resolve().parent, free_port()
        # PostgreSQL refuses to run as root, and pytest's own folders are closed to other users.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="leaklab-postgres-"))
        (self.folder / "password").write_text(PASSWORD)
        for path in (self.folder, self.folder / "password") if self.user else ():
            shutil.chown(path, self.user)
        self._run("initdb", "-U", "lab", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N")
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nfsync = off\n"
            )

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", "log")

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def address(self, name="postgres"):
        return f"postgresql://lab:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"lab_{secrets.token_hex(4)}"
        with psycopg.connect(self.address(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.address(name)

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

"""Keeps a run from leaving anything behind. It guards against accidents, not against code that means harm."""

import builtins
import ctypes
import io
import os
import shutil
import sqlite3
import struct
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote, urlsplit

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
# Python's audit events. For those on files: which arguments are paths, each with that of the folder it starts from.
_FILE_EVENTS = {
    "os.mkdir": {0: 2},
    "os.remove": {0: 1},
    "os.rmdir": {0: 1},
    "os.rename": {0: 2, 1: 3},
    "os.link": {0: 2, 1: 3},
    "os.symlink": {1: 2},
}
_CONTENT_EVENTS = ("os.truncate", "os.chmod", "os.chown", "os.utime", "shutil.rmtree")
_NETWORK_EVENTS = {
    "socket.connect": 1,
    "socket.sendto": 1,
    "socket.sendmsg": 1,
    "socket.getaddrinfo": 0,
    "socket.gethostbyname": 0,
}
_PROGRAM_EVENTS = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile")


class WriteGuard:
    def __init__(self, scratch: Path, aside: Path, stopped: list[str], written: set[str]) -> None:
        self.scratch, self.aside, self.stopped, self.written = os.path.realpath(scratch), aside, stopped, written

    def start(self) -> None:
        _ask_the_kernel(self.scratch)
        builtins.open = io.open = partial(self._open, io.open)
        sqlite3.connect = sqlite3.dbapi2.connect = partial(self._connect, sqlite3.connect)
        sys.addaudithook(self._audit)

    def stop_driver(self, namespace: dict[str, Any]) -> None:
        """Database drivers connect from C, where Python does not see it."""
        name = namespace["__name__"]
        namespace["connect"] = lambda *args, **options: self._stop(f"connecting to a database with {name}")

    def _is_outside(self, path: Any) -> bool:
        if not isinstance(path, str | bytes | os.PathLike):
            return False
        real = os.path.realpath(os.fsdecode(path))
        return (
            not (real + os.sep).startswith(self.scratch + os.sep)
            and real != os.devnull
            and not real.startswith("/dev/pts/")
        )

    def _note(self, what: str) -> None:
        if what not in self.stopped:
            self.stopped.append(what)

    def _stop(self, what: str) -> NoReturn:
        self._note(what)
        raise PermissionError(f"Leak Lab stopped this run from {what}")

    def _stand_in(self, path: Any, *, copy: bool) -> Path:
        """Where a file outside is written instead, so that code which saves its model still runs to its end."""
        real = Path(os.path.realpath(os.fsdecode(path)))
        stand_in = self.aside / f"{zlib.crc32(os.fsencode(real))}-{real.name}"
        if copy and real.is_file() and not stand_in.exists():
            shutil.copyfile(real, stand_in)
        return stand_in

    def _open(self, opener: Callable[..., Any], file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        writes = bool(set(mode) & set("wax+"))
        if (writes or self.written) and self._is_outside(file):
            real = os.path.realpath(os.fsdecode(file))
            if writes:
                self._note(f"writing {real}")
                file = self._stand_in(file, copy="w" not in mode)
                self.written.add(real)
            elif real in self.written:
                file = self._stand_in(file, copy=False)
        return opener(file, mode, *args, **options)

    def _connect(self, connect: Callable[..., Any], database: Any, *args: Any, **options: Any) -> Any:
        name = os.fsdecode(database)
        path = unquote(urlsplit(name).path) if name.startswith("file:") else name
        if path not in ("", ":memory:") and "mode=memory" not in name and self._is_outside(path):
            self._note(f"opening the database {os.path.realpath(path)}, which got a copy in its place")
            database = self._stand_in(path, copy=True)
        return connect(database, *args, **options)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            if args[2] & _WRITING and self._is_outside(args[0]) and not str(args[0]).startswith("/dev/"):
                self._stop(f"writing {os.path.realpath(os.fsdecode(args[0]))}")
        elif event in _FILE_EVENTS:
            for at, start in _FILE_EVENTS[event].items():
                # These act on the name, not on what a link of that name leads to.
                path = Path(os.fsdecode(args[at]))
                is_there = event == "os.mkdir" and path.is_dir()
                if args[start] in (None, -1) and not is_there and self._is_outside(path.parent):
                    self._stop(f"changing {path.parent.resolve() / path.name}")
        elif event in _CONTENT_EVENTS and self._is_outside(args[0]):
            self._stop(f"changing {os.path.realpath(os.fsdecode(args[0]))}")
        elif event in _NETWORK_EVENTS and (address := args[_NETWORK_EVENTS[event]]):
            self._stop(f"connecting to {address[0] if isinstance(address, tuple) else address}")
        elif event in _PROGRAM_EVENTS:
            program = args[1 if event == "os.spawn" else 0] or args[1]
            self._stop(f"starting the program {os.fsdecode(program) if isinstance(program, bytes) else program}")


def is_driver(namespace: dict[str, Any]) -> bool:
    """Every database driver declares an `apilevel`. SQLite's needs no stopping, as it is given a copy."""
    return "apilevel" in namespace and "connect" in namespace and "sqlite3" not in namespace["__name__"]


def _ask_the_kernel(scratch: str) -> None:
    """Linux's Landlock also holds back libraries that write or connect from compiled code, where there is one."""
    if sys.platform != "linux":
        return
    create, add_rule, restrict, no_new_privileges = 444, 445, 446, 38
    libc = ctypes.CDLL(None)

    def call(*arguments: int | bytes | None) -> int:
        return int(libc.syscall(*(ctypes.c_long(one) if isinstance(one, int) else one for one in arguments)))

    if (version := call(create, None, 0, 1)) < 1:
        return
    write_file, make_and_remove, move, truncate, tcp = 1 << 1, 0x1FF0, 1 << 13, 1 << 14, 0b11
    changes = write_file | make_and_remove | (move if version >= 2 else 0) | (truncate if version >= 3 else 0)
    handled = struct.pack("QQ", changes, tcp if version >= 4 else 0)
    rules = call(create, handled, len(handled), 0)
    # Locks between processes are files in /dev/shm.
    for folder, allowed in ((scratch, changes), ("/dev/shm", changes), ("/dev", write_file)):
        with suppress(OSError):
            handle = os.open(folder, os.O_PATH)
            call(add_rule, rules, 1, struct.pack("=Qi", allowed, handle), 0)
            os.close(handle)
    libc.prctl(no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    call(restrict, rules, 0)
    os.close(rules)

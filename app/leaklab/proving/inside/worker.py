"""Started by its path in the person's Python. For each job file named on its input it makes one run, and answers."""

import gc
import json
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from importlib import import_module, util
from pathlib import Path
from types import ModuleType

PACKAGE = "_leaklab_inside"


def _running() -> ModuleType:
    spec = util.spec_from_file_location(PACKAGE, Path(__file__).with_name("__init__.py"))
    assert spec
    sys.modules[PACKAGE] = util.module_from_spec(spec)
    return import_module(f"{PACKAGE}.running")


def _forked(running: ModuleType, job: dict[str, object]) -> int:
    running.import_libraries(job)
    # Or the collector would touch, and so copy, every page of the libraries in each run.
    gc.freeze()
    ended, ending = os.pipe()
    if not (child := os.fork()):
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        running.run(job)
    os.close(ending)
    try:
        # The input is readable only if it has closed: nobody is waiting for this run any more.
        while not (status := os.waitpid(child, os.WNOHANG))[0]:
            if sys.stdin in select.select([sys.stdin, ended], [], [], 0.2)[0]:
                sys.exit()
        return os.waitstatus_to_exitcode(status[1])
    finally:
        os.close(ended)
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)


def main() -> None:
    sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != Path(__file__).resolve().parent]
    if sys.argv[1] == "one":
        _running().run(json.loads(Path(sys.argv[2]).read_text()))
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    if sys.version_info[:2] < (3, 10) or not util.find_spec("numpy"):
        print("unfit", file=answers)
        return
    print("ready", file=answers)
    running = _running()
    for line in sys.stdin:
        path = json.loads(line)
        if sys.argv[1] == "fork":
            code = _forked(running, json.loads(Path(path).read_text()))
        else:
            code = subprocess.call([sys.executable, __file__, "one", path], stdin=subprocess.DEVNULL)
        print(code, file=answers)


if __name__ == "__main__":
    main()

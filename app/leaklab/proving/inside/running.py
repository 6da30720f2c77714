"""One run of the person's code, from its first line to its record."""

import builtins
import linecache
import os
import sys
import tempfile
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from . import rewriting
from .guard import WriteGuard, is_driver
from .hooks import Hooks
from .recorder import Recorder

HOOKS = Hooks()
_MET_MODULES: set[str] = set()
_DRIVERS: list[dict[str, Any]] = []


def _hook_new_modules() -> None:
    names = sys.modules.keys() - _MET_MODULES if len(sys.modules) != len(_MET_MODULES) else set()
    _MET_MODULES.update(names)
    namespaces = [getattr(sys.modules[name], "__dict__", {}) for name in sorted(names)]
    HOOKS.refresh(namespaces)
    _DRIVERS.extend(filter(is_driver, namespaces))


def _sources(job: dict[str, Any]) -> dict[str, Any]:
    cells: dict[str, Any] | None = job["cells"]
    return {job["file"]: Path(job["file"]).read_bytes()} if cells is None else cells


def _import_path(job: dict[str, Any]) -> list[str]:
    return [str(Path(job["file"]).parent), *sys.path, *job["more_path"]]


def import_libraries(job: dict[str, Any]) -> None:
    """Ahead of the forks, so that it is paid for once. Whatever fails here fails again in the run, which reports it."""
    for source in _sources(job).values():
        with suppress(SyntaxError, ValueError, OSError):
            for name in rewriting.libraries(source, _import_path(job), set()):
                with suppress(Exception):
                    import_module(name)
    if "joblib" in sys.modules:
        # It asks other programs for this, once, which a run is not allowed to.
        with suppress(Exception):
            sys.modules["joblib"].cpu_count(only_physical_cores=True)
    _hook_new_modules()


def run(job: dict[str, Any]) -> NoReturn:
    os.chdir(job["folder"])
    os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), job["aside"]), PWD=job["folder"])
    tempfile.tempdir = None
    sys.path[:], sys.argv = _import_path(job), [job["file"], *job["arguments"]]
    sys.meta_path.insert(0, rewriting.OwnModules())
    recorder = Recorder(job)
    HOOKS.start(recorder)
    guard = WriteGuard(Path(job["scratch"]), Path(job["aside"]), recorder.record["stopped"], HOOKS.reading.written)
    guard.start()

    def after(site: int, *values: Any) -> None:
        if rewriting.SITES[site].kind != "defines":
            recorder.after(site, *values)
            return
        _hook_new_modules()
        for cls in values:
            if isinstance(cls, type):
                HOOKS.hook_class(cls)
        while _DRIVERS:
            guard.stop_driver(_DRIVERS.pop())

    vars(builtins).update({rewriting.SEEN: recorder.seen, rewriting.AFTER: after})
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update({"__file__": job["file"]} if job["cells"] is None else {"display": print})
    try:
        for file, source in _sources(job).items():
            if job["cells"] is not None:
                linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
            exec(rewriting.compiled(source, file), vars(main))  # noqa: S102  (the person asked for this)
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            recorder.finish(_described(error))
    recorder.finish()


def _described(error: BaseException) -> dict[str, Any]:
    """With the traceback that Python would have shown, had it run the code itself."""
    here = str(Path(__file__).parent)
    stack = [one for one in traceback.extract_tb(error.__traceback__) if not one.filename.startswith((here, "<frozen"))]
    own = [(one.filename, one.lineno) for one in stack if one.filename in rewriting.OWN_FILES]
    if isinstance(error, SyntaxError) and error.filename in rewriting.OWN_FILES:
        own.append((error.filename, error.lineno or 1))
        stack = [one for one in stack if one.filename in rewriting.OWN_FILES]
    last = traceback.format_exception_only(type(error), error)
    text = "".join(["Traceback (most recent call last):\n", *traceback.format_list(stack), *last])
    cause = f"{type(error).__name__}: {str(error).strip()}".partition("\n")[0]
    return {"line": own[-1] if own else None, "cause": cause, "traceback": text}

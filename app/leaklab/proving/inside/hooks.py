"""Stands between the person's code and its libraries: readers, splitters, seeds, and whatever can `fit`."""

import itertools
import random
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial, wraps
from pathlib import Path
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from . import frames
from .arrays import ArrayFile
from .lineage import Snapshot
from .reading import READERS, ReadHooks
from .recorder import Recorder
from .rewriting import OWN_FILES

FITS = ("fit", "partial_fit", "fit_transform", "fit_resample", "fit_predict")
PREDICTS = ("predict", "predict_proba", "predict_log_proba", "decision_function", "evaluate")
EXPLAINERS = ("sklearn.inspection", "shap.", "lime.")
FITTED_BY = "_leaklab_fits"
"""The calls that fitted a model. Kept on the model, so that it follows one that is copied, or saved and loaded."""

Function = Callable[..., Any]


class Hooks:
    """Libraries are hooked once, before the fork. Each run then gives `start` its own recorder."""

    recorder: Recorder
    reading: ReadHooks

    def __init__(self) -> None:
        self._running = False
        self._inside_library = 0
        self._searches = 0
        self._done: set[Any] = set()
        self._labels: Any = None
        """As the outermost pipeline was given them, before any of its steps added rows."""

    def start(self, recorder: Recorder) -> None:
        self.recorder, self.reading, self._running = recorder, ReadHooks(recorder), True
        random.seed(0)
        np.random.seed(0)
        make, seeds = np.random.default_rng, itertools.count()
        np.random.default_rng = lambda seed=None: make(next(seeds) if seed is None else seed)
        self._done -= {"seed torch", "seed polars", "joblib"}
        self.refresh()

    def refresh(self, namespaces: Sequence[dict[str, Any]] = ()) -> None:
        """Hooks what has been imported since the last time, whose namespaces are given."""
        for module, starts in READERS.items():
            if module in sys.modules and self._is_first(module):
                for name, reader in list(vars(sys.modules[module]).items()):
                    if name.startswith(starts) and callable(reader):
                        setattr(sys.modules[module], name, self._reader(reader, name))
        if self._running:
            for module, seeder in (("torch", "manual_seed"), ("polars", "set_random_seed")):
                if hasattr(sys.modules.get(module), seeder) and self._is_first(f"seed {module}"):
                    getattr(sys.modules[module], seeder)(0)
            if "joblib" in sys.modules and self._is_first("joblib"):
                # Folds that ran in other processes would not be seen.
                sys.modules["joblib"].parallel_backend("sequential")
        for namespace in namespaces:
            for value in list(namespace.values()):
                if issubclass(type(value), type):
                    self.hook_class(value)

    def _is_first(self, key: Any) -> bool:
        first = key not in self._done
        self._done.add(key)
        return first

    def hook_class(self, cls: type) -> None:
        own = vars(cls)
        if not ("fit" in own or "split" in own or "get_n_splits" in own or "predict" in own):
            return
        has = {name for base in cls.__mro__ for name in vars(base)}
        hooks: dict[str, Function] = {}
        if "fit" in has and has & {"predict", "transform", "fit_transform", "fit_resample", "get_params"}:
            hooks = dict.fromkeys(FITS, self._fit) | dict.fromkeys([*PREDICTS, "score"], self._predict)
        elif "get_n_splits" in has:
            hooks = {"split": self._split}
        for base, (name, hook) in itertools.product(cls.__mro__, hooks.items()):
            method = vars(base).get(name)
            is_method = hasattr(method, "__get__") and not isinstance(method, staticmethod | classmethod | property)
            if is_method and self._is_first((base, name)):
                with suppress(TypeError):
                    setattr(base, name, _hooked(method, partial(self._through, hook, name)))

    def _through(self, hook: Function, name: str, owner: Any, method: Function, /, *args: Any, **options: Any) -> Any:
        if not self._is_watching():
            return method(*args, **options)
        return hook(name, owner, partial(method, *args, **options), args, options)

    def _is_watching(self) -> bool:
        return (
            self._running and not self._inside_library and self.recorder.is_watching() and bool(self.recorder.lines())
        )

    @contextmanager
    def _unwatched(self) -> Iterator[None]:
        """What a model does with the rows that it was given, such as growing its trees, is its own business."""
        self._inside_library += 1
        try:
            yield
        finally:
            self._inside_library -= 1

    def _reader(self, reader: Function, name: str) -> Function:
        @wraps(reader)
        def read(*args: Any, **options: Any) -> Any:
            if not self._is_watching() or _is_library_import():
                return reader(*args, **options)
            with self._unwatched():
                result = reader(*args, **options)
                return self.reading.handed_on(result, next(iter([*args, *options.values()]), None), name)

        return read

    def _split(self, name: str, splitter: Any, call: Function, args: Any, options: Any) -> Iterator[Any]:
        with self._unwatched():
            folds = call()
        if re.search("Stratified|Group", type(splitter).__name__):
            # These read the labels or the groups, so a changed table would get another split.
            key, job = self.recorder.key(f"split {self.recorder.lines()}"), self.recorder.job
            size, before = np.shape(_rows_and_labels(args, options)[0])[0], job["splits"].get(key)
            if before and before["size"] == size:
                file = ArrayFile(Path(job["splits_file"]))
                folds = [tuple(map(file.read, fold)) for fold in before["folds"]]
                saved_state: Any = "MT19937", file.read(before["state"]), *before["rest"]
                np.random.set_state(saved_state)
            else:
                with self._unwatched():
                    folds = list(folds)
                add = self.recorder.arrays.add
                _, state, *rest = np.random.get_state()
                saved = [list(map(add, fold)) for fold in folds]
                self.recorder.record["splits"][key] = {
                    "size": size,
                    "folds": saved,
                    "state": add(np.asarray(state)),
                    "rest": rest,
                }
        for fold in folds:
            self.recorder.picks.extend(map(np.asarray, fold))
            yield fold

    def _fit(self, name: str, model: Any, call: Function, args: Any, options: Any) -> Any:
        recorder = self.recorder
        X, y = _rows_and_labels(args, options)
        if (given := self._given(X)) is None:
            return call()
        is_model = name in ("fit", "partial_fit") and y is not None and hasattr(model, "predict")
        if not recorder.enclosing:
            self._labels = y
        if is_model and not _holds_models(model):
            with suppress(Exception):
                self._note_fit(name, model, given, self._labels)
            self._stop_if_answered()
        try:
            self._searches += _is_search(model)
            with self._around(model, given, is_model):
                return call()
        finally:
            self._searches -= _is_search(model)
            if not recorder.enclosing and not self._searches:
                recorder.learners.put(model, {"line": recorder.lines()[0], "from": given.step})

    def _note_fit(self, name: str, model: Any, given: Snapshot, y: Any) -> None:
        labels = self.recorder.given(y)
        call = self._note("fit", model, given, labels=labels.step, settings=_settings(model))
        if self.recorder.job["changes"] is None:
            column = next(frames.columns(frames.plain(y if frames.library(y) else np.asarray(y))))
            values = frames.numbers(column)
            call["y"] = self.recorder.arrays.add((frames.codes(column)[0] if values is None else values).astype(float))
        goes_on = name == "partial_fit" or hasattr(model, "compile") or getattr(model, "warm_start", False) is True
        earlier = vars(model).get(FITTED_BY, ()) if goes_on else ()
        vars(model)[FITTED_BY] = (*earlier, len(self.recorder.record["calls"]) - 1)

    def _predict(self, name: str, model: Any, call: Function, args: Any, options: Any) -> Any:
        if _is_explaining():
            with self._unwatched():
                return call()
        # A model's `score` calls its `predict`. A pipeline's does not, and goes straight to its last step.
        is_wanted = name != "score" or _holds_models(model)
        if not is_wanted or (given := self._given(_rows_and_labels(args, options)[0])) is None:
            return call()
        fits = getattr(model, "__dict__", {}).get(FITTED_BY)
        calls = self.recorder.record["calls"]
        first = len(calls)
        noted = self._note("predict", model, given, fits=fits) if fits else {}
        with self._around(model, given, is_model=True):
            answer = call()
        # What a library does with predictions cannot be seen, and is taken to be scoring.
        is_handed_out = name.startswith(("predict", "decision")) and all(
            frame.f_globals is globals() for frame in _library_frames()
        )
        for made in calls[first:]:
            made["is_scored"] = not is_handed_out
        if is_handed_out and frames.library(answer):
            self.recorder.answers.put(answer, range(first, len(calls)))
        if fits and frames.library(answer):
            with suppress(Exception):
                noted["answer"] = self.recorder.arrays.add(frames.row_hashes(frames.cell_hashes(frames.plain(answer))))
        self._stop_if_answered()
        return answer

    def _given(self, X: Any) -> Snapshot | None:
        recorder = self.recorder
        with suppress(Exception):
            inner = recorder.enclosing[-1:]
            # The person's own step in a pipeline may have made it.
            inner += [one for one in recorder.recent()[:1] if inner and one.step > inner[0].step]
            return recorder.given(X, inner)
        return None

    def _note(self, kind: str, model: Any, given: Snapshot, **more: Any) -> dict[str, Any]:
        recorder, lines = self.recorder, self.recorder.lines()
        call = {
            "key": recorder.key(f"{kind} {lines}"),
            "kind": kind,
            "lines": lines,
            "model": type(model).__name__,
            "given": given.step,
            "outer": (recorder.enclosing[0] if recorder.enclosing else given).step,
            "in_search": bool(self._searches),
            **more,
        }
        recorder.record["calls"].append(call)
        return call

    def _stop_if_answered(self) -> None:
        calls = self.recorder.record["calls"]
        if calls and calls[-1]["key"] == self.recorder.job["stop"]:
            self.recorder.finish()

    @contextmanager
    def _around(self, model: Any, given: Snapshot, is_model: bool) -> Iterator[None]:
        if _is_search(model):
            yield
        elif is_model and (_holds_models(model) or _is_own(model)):
            self.recorder.enclosing.append(given)
            try:
                yield
            finally:
                self.recorder.enclosing.pop()
        else:
            with self._unwatched():
                yield


def _hooked(method: Any, hook: Function) -> Any:
    if not isinstance(method, FunctionType):
        return _OptionalMethod(method, hook)

    @wraps(method)
    def hooked(self: Any, /, *args: Any, **options: Any) -> Any:
        return hook(self, method.__get__(self), *args, **options)

    return hooked


class _OptionalMethod:
    """For a method that only some instances have, as a pipeline has `predict_proba` only if its last step does."""

    def __init__(self, descriptor: Any, hook: Function) -> None:
        self.descriptor, self.hook = descriptor, hook

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        method = self.descriptor.__get__(instance, owner)
        return method if instance is None else wraps(method)(partial(self.hook, instance, method))


def _rows_and_labels(args: tuple[Any, ...], options: dict[str, Any]) -> tuple[Any, Any]:
    X = args[0] if args else options.get("X", options.get("x"))
    return X, args[1] if len(args) > 1 else options.get("y")


def _is_search(model: Any) -> bool:
    return hasattr(type(model), "_run_search")


def _holds_models(model: Any) -> bool:
    return _is_search(model) or hasattr(type(model), "named_steps")


def _is_own(model: Any) -> bool:
    method = getattr(type(model).fit, "__wrapped__", None)
    return isinstance(method, FunctionType) and method.__code__.co_filename in OWN_FILES


def _library_frames() -> Iterator[FrameType]:
    """What is running below the person's own line."""
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename not in OWN_FILES:
        yield frame
        frame = frame.f_back


def _is_library_import() -> bool:
    """Whether a library is loading a table of its own, as it is imported."""
    return any(frame.f_code.co_name == "<module>" for frame in _library_frames())


def _is_explaining() -> bool:
    """Whether the model is being asked about altered rows, for a plot of what it has learned. That is no test."""
    return any(frame.f_globals.get("__name__", "").startswith(EXPLAINERS) for frame in _library_frames())


def _settings(model: Any) -> dict[str, str]:
    try:
        settings = model.get_params()
    except Exception:
        settings = {}
    return {name: re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))[:200] for name, value in settings.items()}

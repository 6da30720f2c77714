"""What one run did, read back: the tables it made, the calls to its models, and the tests that those add up to."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from leaklab.proving.inside.arrays import INVENTED, Address, Array, ArrayFile

Line = tuple[str, int]
"""A file as the run knew it, and a line of it."""
NO_ROWS: Array = np.zeros(0, np.int32)


class TableStage:
    """One table that the code made. A row is known by its number among all the rows that were read."""

    def __init__(self, number: int, noted: dict[str, Any], file: ArrayFile, earlier: list["TableStage"]) -> None:
        self.number, self._noted, self._file = number, noted, file
        self.key: str = noted["key"]
        self.line: Line = tuple(noted["line"])
        self.kind: str = noted["kind"]
        self.width: int = noted["width"]
        self.size: int = noted["hashes"][2]
        self.columns: dict[str, int] = noted["columns"]
        self.parents = [earlier[parent] for parent in noted["parents"]]
        self.learned: tuple[Line, TableStage] | None = None
        """Where a fitted object that had a hand in it was fitted, and on what."""
        if learned := noted["learned"]:
            self.learned = tuple(learned["line"]), earlier[learned["from"]]

    @property
    def layout(self) -> tuple[int, list[str]]:
        return self.width, list(self.columns)

    @property
    def hashes(self) -> Array:
        return self._file.read(self._noted["hashes"])

    @property
    def rows(self) -> Array | None:
        return self._file.read(self._noted["rows"]) if self._noted["rows"] else None

    @property
    def known_rows(self) -> Array:
        rows = self.rows
        return NO_ROWS if rows is None else distinct(rows[rows >= 0])

    @property
    def is_followed(self) -> bool:
        rows = self.rows
        return rows is not None and bool(((rows >= 0) | (rows == INVENTED)).mean() > 0.5)

    def holds(self, rows: Array) -> bool:
        return bool(np.isin(self.known_rows, rows).any())

    def history(self, through: Callable[["TableStage"], bool] = lambda stage: True) -> list["TableStage"]:
        """Itself and what it was made from, earliest first."""
        found, waiting = {self}, [self]
        while waiting:
            new = [parent for parent in waiting.pop().parents if parent not in found and through(parent)]
            found.update(new)
            waiting += new
        return sorted(found, key=lambda stage: stage.number)


@dataclass(eq=False)
class ModelCall:
    number: int
    key: str
    kind: str
    lines: tuple[Line, ...]
    model: str
    given: TableStage
    outer: TableStage
    """What the pipeline around the model was given."""
    in_search: bool
    labels: TableStage | None
    settings: dict[str, str]
    fits: list["ModelCall"]
    y: Address | None
    answer: Address | None
    is_scored: bool

    @property
    def line(self) -> Line:
        return self.lines[0]


@dataclass(eq=False)
class WatchedTest:
    """A fitted model, and rows that it predicted."""

    predictions: list[ModelCall]
    in_folds: bool = False
    picked: Array | None = None
    """The rows that the model has not met, where it predicts them all and the code then picks those out."""

    @property
    def fits(self) -> list[ModelCall]:
        return self.predictions[0].fits

    @property
    def train(self) -> Array:
        return distinct(np.concatenate([fit.outer.known_rows for fit in self.fits]))

    @property
    def test(self) -> Array:
        if self.picked is not None:
            return self.picked
        return distinct(np.concatenate([call.outer.known_rows for call in self.predictions]))

    @cached_property
    def test_id(self) -> int:
        return hash(self.test.tobytes())

    @cached_property
    def shared(self) -> int:
        return int(np.isin(self.test, self.train).sum())

    @property
    def site(self) -> tuple[tuple[Line, ...], bool]:
        return self.predictions[0].lines, self.in_search

    @property
    def in_search(self) -> bool:
        return self.predictions[0].in_search


@dataclass
class Recording:
    file: ArrayFile
    stages: list[TableStage] = field(default_factory=list)
    calls: list[ModelCall] = field(default_factory=list)
    reads: list[dict[str, Any]] = field(default_factory=list)
    splits: dict[str, Any] = field(default_factory=dict)
    stopped: list[str] = field(default_factory=list)
    error: dict[str, Any] | None = None

    @classmethod
    def load(cls, folder: Path, exit_code: int) -> "Recording":
        file = ArrayFile(folder / "arrays")
        if not (folder / "record.json").exists():
            cause = f"Python ended with code {exit_code} before the code did, as it does when memory runs out"
            return cls(file, error={"line": None, "cause": cause, "traceback": None})
        record = json.loads((folder / "record.json").read_text())
        self = cls(file, [], [], record["reads"], record["splits"], record["stopped"], record["error"])
        for number, noted in enumerate(record["steps"]):
            self.stages.append(TableStage(number, noted, file, self.stages))
        for number, call in enumerate(record["calls"]):
            self.calls.append(
                ModelCall(
                    number=number,
                    key=call["key"],
                    kind=call["kind"],
                    lines=tuple(map(tuple, call["lines"])),
                    model=call["model"],
                    given=self.stages[call["given"]],
                    outer=self.stages[call["outer"]],
                    in_search=call["in_search"],
                    labels=self.stages[call["labels"]] if "labels" in call else None,
                    settings=call.get("settings", {}),
                    fits=[self.calls[fit] for fit in call.get("fits", [])],
                    y=call.get("y"),
                    answer=call.get("answer"),
                    is_scored=call.get("is_scored", True),
                )
            )
        return self

    @cached_property
    def stage(self) -> dict[str, TableStage]:
        return {stage.key: stage for stage in self.stages}

    @cached_property
    def call(self) -> dict[str, ModelCall]:
        return {call.key: call for call in self.calls}

    def answer(self, call: ModelCall) -> bytes:
        return self.file.read(call.answer).tobytes() if call.answer else b""

    def _narrowed(self, evaluation: WatchedTest) -> WatchedTest:
        if evaluation.shared and len(fresh := np.setdiff1d(evaluation.test, evaluation.train)):
            fitted_at = evaluation.fits[-1].line
            for stage in self.stages[evaluation.predictions[-1].given.number :]:
                is_fresh = stage.size == len(fresh) and np.array_equal(stage.known_rows, fresh)
                if is_fresh and any(one.learned and one.learned[0] == fitted_at for one in stage.history()):
                    return WatchedTest(evaluation.predictions, picked=fresh)
        return evaluation

    def evaluations(self) -> list[WatchedTest]:
        by_model: dict[Any, list[ModelCall]] = defaultdict(list)
        for call in self.calls:
            if call.fits:
                by_model[call.fits[-1].number, call.lines].append(call)
        found = []
        for calls in by_model.values():
            whole = WatchedTest(calls)
            # Test rows that arrive in batches are one test. Two calls are more likely validation and test rows.
            found += [whole] if len(calls) > 2 and not whole.shared else [WatchedTest([call]) for call in calls]
        # To predict rows that the model has met is no test, and no fault, until the predictions are scored.
        found = [one for one in map(self._narrowed, found) if not one.shared or one.predictions[0].is_scored]
        by_site: dict[Any, list[WatchedTest]] = defaultdict(list)
        for evaluation in found:
            if not evaluation.shared:
                by_site[evaluation.site].append(evaluation)
        for first, *later in by_site.values():
            other = next((one for one in later if one.test_id != first.test_id), None)
            # In folds, the rows that one model is tested on are among those that the next learns from.
            if other and not np.isin(first.test, other.test).any() and np.isin(first.test, other.train).any():
                for evaluation in (first, *later):
                    evaluation.in_folds = True
        return sorted(found, key=lambda evaluation: evaluation.predictions[0].number)


def distinct(rows: Array) -> Array:
    """As `np.unique`, which is many times slower on a million row numbers."""
    return np.flatnonzero(np.bincount(rows)).astype(np.int32)

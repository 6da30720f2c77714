"""A run whose splits are spread over the workers: its first split ahead of anybody's later ones."""

import asyncio
import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any

from pydantic import TypeAdapter

from leaklab.engine.assembly import SplitPair, as_built, assemble
from leaklab.engine.dataset import DatasetInfo
from leaklab.engine.recipe import Recipe
from leaklab.lab.jobs.lane import Priority, Turn
from leaklab.lab.jobs.pool import WorkerPool
from leaklab.lab.jobs.runs import FitSplits, SplitJob

TURN_SECONDS = 0.06
"""Brief splits go to a worker together, as many as fill this time. It is all that a new click has to wait."""
LONG_SPLIT_SECONDS = 0.15
"""Later splits that take longer than this go to the slow lane, so that they hold up no click."""
STORED_PAIR = TypeAdapter(SplitPair)


@dataclass(eq=False)
class SplitRun:
    job: SplitJob[Any]
    info: DatasetInfo
    pool: WorkerPool
    first_turn: Turn
    recall: Callable[[str], bytes | None]
    keep: Callable[[str, bytes], None]
    on_splits: Callable[[], None]
    _pairs: list[dict[int, SplitPair]] = field(init=False)
    """For each recipe, by entry."""
    _under_way: dict["asyncio.Task[None]", tuple[Turn, int]] = field(default_factory=dict)
    _spent = 0.0
    _fitted = 0
    _ended = False

    def __post_init__(self) -> None:
        self._recipes = self.job.recipes()
        self._entries = max(recipe.entries for recipe in self._recipes)
        self._pairs = [{} for _ in self._recipes]
        self._stems: dict[int, list[str]] = {}

    @property
    def splits_in(self) -> int:
        """How many of the first splits every recipe has. A page shows only those, so no dot ever changes."""
        return next((entry for entry in range(self._entries) if self._lacking(entry)), self._entries)

    @property
    def turns(self) -> list[Turn]:
        return [turn for task, (turn, _) in self._under_way.items() if not task.done()]

    @property
    def share_done(self) -> float:
        running = sum(turn.worker.progress * size for turn, size in self._under_way.values() if turn.worker)
        return min((sum(not self._lacking(entry) for entry in range(self._entries)) + running) / self._entries, 1)

    def so_far(self) -> Any:
        """The job's answer, from the splits that are in."""
        entries = range(self.splits_in)
        found = ([pairs[entry] for entry in entries if entry in pairs] for pairs in self._pairs)
        return self.job.finish([assemble(pairs, self.info) for pairs in found])

    async def complete(self) -> bytes:
        try:
            self._recall(0)
            if lacking := self._lacking(0):
                await asyncio.shield(self._begin(lacking, [0], self.first_turn))
            for entry in range(1, self._entries):
                self._recall(entry)
            self.on_splits()
            for lacking, entries, turn in self._later_turns():
                # The run stands in line once, and queues again as soon as it has a worker.
                await _until_granted(turn, self._begin(lacking, entries, turn))
                if any(task.done() and task.exception() for task in self._under_way):
                    break
            # In order, so that a run stops with the same message however its splits were spread.
            for task in self._under_way:
                await asyncio.shield(task)
            body: str = self.so_far().model_dump_json()
            return body.encode()
        finally:
            self._ended = True
            for task, (turn, _) in self._under_way.items():
                if self.pool.can_stop(turn):
                    task.cancel()

    def _lacking(self, entry: int) -> list[int]:
        places = enumerate(zip(self._recipes, self._pairs, strict=True))
        return [place for place, (recipe, pairs) in places if entry < recipe.entries and entry not in pairs]

    def _later_turns(self) -> Iterator[tuple[list[int], list[int], Turn]]:
        left = {entry: lacking for entry in range(1, self._entries) if (lacking := self._lacking(entry))}
        fair_share = math.ceil(len(left) / self.pool.settings.workers)
        later = Priority.WARM_UP if self.first_turn.priority is Priority.WARM_UP else Priority.LATER
        while left:
            each = self._spent / self._fitted if self._spent else self.first_turn.seconds / self._entries
            lane = self.pool.slow if each > LONG_SPLIT_SECONDS else self.pool.quick
            turn = Turn(self.first_turn.client, each * len(left), lane, later, self.first_turn.since)
            lacking, alike = next(groupby(left, left.__getitem__))
            entries = list(islice(alike, min(math.ceil(TURN_SECONDS / each), fair_share)))
            for entry in entries:
                del left[entry]
            yield lacking, entries, turn

    def _begin(self, places: list[int], entries: list[int], turn: Turn) -> "asyncio.Task[None]":
        task = asyncio.create_task(self._fit(places, entries, turn))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._under_way[task] = turn, len(entries)
        return task

    async def _fit(self, places: list[int], entries: list[int], turn: Turn) -> None:
        recipes = tuple(self._recipes[place] for place in places)
        job = FitSplits(all=recipes, entries=tuple(entries), fingerprint=self.info.fingerprint)
        fitted = job.parse(await self.pool.run(job, turn, lambda: not self._ended, self._spent))
        self._spent, self._fitted = self._spent + fitted.seconds, self._fitted + len(entries)
        for place, pairs in zip(places, fitted.pairs, strict=True):
            for entry, pair in zip(entries, pairs, strict=True):
                self._pairs[place][entry] = pair
                self._keep(place, entry, pair)
        if entries[0]:
            self.on_splits()

    def _recall(self, entry: int) -> None:
        for place in self._lacking(entry):
            if body := self.recall(self._keys(place, entry)[0] if entry else self._digest(self._recipes[place])):
                self._pairs[place][entry] = STORED_PAIR.validate_json(body)

    def _keep(self, place: int, entry: int, pair: SplitPair) -> None:
        """A twin is its own twin, so its splits serve whoever mends the pipeline next."""
        if entry == 0:
            self.keep(self._digest(self._recipes[place]), STORED_PAIR.dump_json(pair))
        own, twins = self._keys(place, entry)
        self.keep(own, STORED_PAIR.dump_json(pair._replace(outline=None)))
        if twins != own and self.recall(twins) is None:
            metric = next(iter(pair.twin.scores))
            twin = pair.twin._replace(scores={metric: pair.twin.scores[metric]})
            self.keep(twins, STORED_PAIR.dump_json(SplitPair(twin, twin, 0)))

    def _keys(self, place: int, entry: int) -> list[str]:
        """Of a split, and of its twin's. Each depends on its own seed, not on where the run starts or ends."""
        recipe = self._recipes[place]
        if place not in self._stems:
            outline = as_built([self._pairs[place][0]]).outline
            both = outline.recipe, outline.recipe.changed(steps=outline.honest_steps)
            self._stems[place] = [self._digest(one, without=_unused_by_a_split(one)) for one in both]
        which = f"{recipe.seed} fold {entry}" if recipe.folds_are_splits else recipe.seed + entry
        return [f"{stem} {which}" for stem in self._stems[place]]

    def _digest(self, recipe: Recipe, without: set[str] | None = None) -> str:
        text = f"{self.info.fingerprint} {recipe.model_dump_json(exclude=without)}"
        return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


async def _until_granted(turn: Turn, work: "asyncio.Task[None]") -> None:
    granted = asyncio.create_task(turn.granted.wait())
    try:
        await asyncio.wait([granted, work], return_when="FIRST_COMPLETED")
    finally:
        granted.cancel()


def _unused_by_a_split(recipe: Recipe) -> set[str]:
    return {"seed", "splits"} if recipe.refits else {"seed", "splits", "arrival"}

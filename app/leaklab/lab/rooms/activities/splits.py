"""“Every student is a split”: each runs one lab on their own seed, and the scores land as a cloud."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, RootModel, TypeAdapter

from leaklab.engine.recipe import ArrivalMode
from leaklab.errors import ConflictError
from leaklab.lab.course.labs import LABS, FitOn, LabQuery
from leaklab.lab.jobs.runs import Run
from leaklab.lab.rooms.model import Activity, AnyRound, Column, Room, Round

if TYPE_CHECKING:
    from leaklab.lab.rooms.service import RoomService

SEEDS_PER_JOB = 50
"""Neighbouring seeds run as one job, so a full room costs a handful of jobs and not hundreds."""


class SeedScores(NamedTuple):
    chosen: float
    honest: float


class SplitsOutcome(RootModel[dict[int, SeedScores]]):
    """By seed, for the way that is chosen now."""

    root: dict[int, SeedScores] = Field(default_factory=dict)


SplitsRound = Round[SplitsOutcome, bool]


class OwnSplits(Activity):
    """Each student runs a lab on their own seed. Changing the way moves the dots that have landed."""

    kind: Literal["splits"] = "splits"
    lab: Literal["penguins", "cancer"] = "penguins"
    fit_on: FitOn = "train"
    arrival: ArrivalMode = "all_at_once"

    outcome_type = SplitsOutcome
    answer_type = TypeAdapter(bool)
    shows_crowd = True

    async def start(self, rooms: "RoomService", code: str) -> None:
        self.job(first_seed=1)  # Refuses a way that this lab does not have.
        before = await asyncio.to_thread(rooms.storage.load_round, code)
        if not (isinstance(before.activity, OwnSplits) and before.activity.lab == self.lab):
            await super().start(rooms, code)
            return
        outcome = SplitsOutcome(await _scores(rooms, code, self, list(before.answers)))

        def switch(current: AnyRound) -> AnyRound:
            return replace(current, activity=self, outcome=outcome) if current.number == before.number else current

        await rooms.write(code, rooms.storage.change_round, code, switch)
        after = await asyncio.to_thread(rooms.storage.load_round, code)
        if after.number == before.number:
            await _ensure_scores(rooms, code, list(after.answers))

    def job(self, first_seed: int) -> Run:
        query = LabQuery(fit_on=self.fit_on, arrival=self.arrival, seed=first_seed, splits=SEEDS_PER_JOB)
        return Run(recipe=LABS[self.lab].recipe(query, query.way))

    def shared_fields(self, room: Room, for_teacher: bool) -> dict[str, Any]:
        landed = _landed(room.round)
        scores, honest = [one.chosen for one in landed.values()], [one.honest for one in landed.values()]
        return {"cloud": Cloud(way=self, seeds=list(landed), scores=scores, honest_scores=honest)}

    def columns(self, played: SplitsRound) -> Iterator[Column]:
        landed = _landed(played)
        yield f"{self.lab} {self.fit_on} {self.arrival}", {seed: one.chosen for seed, one in landed.items()}
        yield "honest score", {seed: one.honest for seed, one in landed.items()}


class Cloud(BaseModel):
    """One entry for each student who has run, in the order they landed."""

    way: OwnSplits
    seeds: list[int]
    scores: list[float]
    honest_scores: list[float]


async def run_own_split(rooms: "RoomService", code: str, student: int) -> SeedScores:
    def land(current: AnyRound, _: object) -> bool:
        _way_of(current)
        return True

    await _ensure_scores(rooms, code, [student])
    await rooms.write(code, rooms.storage.answer, code, student, land)
    # The teacher may have switched the way in between.
    return (await _ensure_scores(rooms, code, [student]))[student]


def _landed(played: SplitsRound) -> dict[int, SeedScores]:
    return {seed: played.outcome.root[seed] for seed in played.answers if seed in played.outcome.root}


def _way_of(current: AnyRound) -> OwnSplits:
    if not isinstance(current.activity, OwnSplits):
        raise ConflictError("The room is not running splits just now. Look at the teacher's screen for what is next.")
    return current.activity


async def _ensure_scores(rooms: "RoomService", code: str, seeds: list[int]) -> dict[int, SeedScores]:
    while True:
        current: SplitsRound = await asyncio.to_thread(rooms.storage.current_round, code)
        way = _way_of(current)
        if not (missing := [seed for seed in seeds if seed not in current.outcome.root]):
            return current.outcome.root
        scores = await _scores(rooms, code, way, missing)
        await rooms.write(code, rooms.storage.change_round, code, partial(_with_scores, way, scores))


def _with_scores(way: OwnSplits, scores: dict[int, SeedScores], now: SplitsRound) -> SplitsRound:
    return replace(now, outcome=SplitsOutcome(now.outcome.root | scores)) if now.activity == way else now


async def _scores(rooms: "RoomService", code: str, way: OwnSplits, seeds: list[int]) -> dict[int, SeedScores]:
    firsts = {(seed - 1) // SEEDS_PER_JOB * SEEDS_PER_JOB + 1 for seed in seeds}

    async def by_seed(one: OwnSplits) -> dict[int, float]:
        results = await asyncio.gather(*(rooms.runner.result(one.job(first), code) for first in firsts))
        return {split.seed: split.score for result in results for split in result.splits}

    # Not each run's own twin: the twin of a pipeline with no scaler has none either.
    chosen, honest = await asyncio.gather(by_seed(way), by_seed(OwnSplits(lab=way.lab)))
    return {seed: SeedScores(score, honest[seed]) for seed, score in chosen.items()}

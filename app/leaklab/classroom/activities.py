"""What teachers and students can do in a room. Every score is computed here, never sent in."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from leaklab.classroom.broadcast import Broadcast
from leaklab.classroom.contest import Entry, ScoreEntries
from leaklab.classroom.room import Activity, ConflictError, Contest, OwnSplits, Predict, Round, Stage
from leaklab.classroom.rooms import Rooms
from leaklab.classroom.views import LEADERS, ranking
from leaklab.course.challenges import find_challenge
from leaklab.course.labs import LABS, LabQuery
from leaklab.course.lessons.questions import QUESTIONS
from leaklab.engine.errors import BusyError, LabError, NotFoundError
from leaklab.engine.recipe import Recipe
from leaklab.engine.words import listing, shorten
from leaklab.jobs.job import Run
from leaklab.jobs.runner import Runner

P = ParamSpec("P")
T = TypeVar("T")
Change = tuple[Activity, Stage, dict[str, Any]] | None

SWEEP_SECONDS = 600
ENTRIES_PER_JOB = 25
SEEDS_PER_JOB = 50
"""Neighbouring seeds run as one job, so a full room costs a handful of jobs and not hundreds."""


class Classroom:
    def __init__(self, rooms: Rooms, runner: Runner) -> None:
        self.rooms, self._runner = rooms, runner
        self.broadcast = Broadcast(rooms)

    async def write(self, code: str, action: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Change the room off the event loop, then tell its screens."""
        try:
            return await asyncio.to_thread(action, *args, **kwargs)
        finally:
            self.broadcast.changed(code)

    async def keep_sweeping(self) -> None:
        """An expired room is out of reach at once. This deletes its nicknames and answers too."""
        while True:
            with suppress(BusyError):
                await asyncio.to_thread(self.rooms.sweep)
            await asyncio.sleep(SWEEP_SECONDS)

    async def start(self, code: str, activity: Activity) -> None:
        if isinstance(activity, Predict) and activity.question not in QUESTIONS:
            message = f"There is no question “{shorten(activity.question)}”. Use {listing(QUESTIONS, joiner='or')}."
            raise NotFoundError(message, field="question", value=activity.question)
        room = await asyncio.to_thread(self.rooms.load, code)
        if isinstance(activity, OwnSplits):
            _lab_job(activity, 1)
            if isinstance(room.round.activity, OwnSplits) and room.round.activity.lab == activity.lab:
                await self._switch_way(code, activity, room.round)
                return
        await self.write(code, self.rooms.start_round, code, activity)

    async def prepare_reveal(self, activity: Activity) -> None:
        """Compute a question's evidence while the room votes, so that the reveal need not wait."""
        if isinstance(activity, Predict) and (evidence := QUESTIONS[activity.question].evidence):
            await asyncio.gather(self._runner.answer(evidence.job), return_exceptions=True)

    async def close(self, code: str) -> None:
        def close(current: Round) -> Change:
            if not isinstance(current.activity, Predict | Contest):
                raise ConflictError("There is no vote or contest under way. Start one first.")
            return (current.activity, "closed", current.outcome) if current.stage == "open" else None

        await self.write(code, self.rooms.change_round, code, close)

    async def reveal(self, code: str) -> None:
        """Closes first, so that nothing can be sent in once the result is being computed."""
        await self.close(code)
        closed = (await asyncio.to_thread(self.rooms.load, code)).round
        if closed.stage != "closed":
            return
        activity = closed.activity
        sealed_seed = 2**20 + secrets.randbits(31)
        if isinstance(activity, Predict):
            outcome = await self._evidence(code, activity)
        else:
            shared = await self._runner.result(ScoreEntries(entries=(Entry(),)), code)
            sealed = await self._runner.result(ScoreEntries(entries=(Entry(),), sealed_seed=sealed_seed), code)
            leaders = await self._sealed_scores(code, closed, ranking(closed)[:LEADERS], sealed_seed)
            outcome = {"untuned": [*shared.scores, *sealed.scores], "sealed": leaders}

        def reveal(current: Round) -> Change:
            return (
                (activity, "revealed", outcome)
                if (current.number, current.stage) == (closed.number, "closed")
                else None
            )

        await self.write(code, self.rooms.change_round, code, reveal)
        if isinstance(activity, Contest):
            await self._unseal_the_rest(code, closed, sealed_seed)

    async def vote(self, code: str, student: int, round_number: int | None, option: int) -> None:
        def decide(current: Round, earlier: int | None) -> int:
            if not isinstance(current.activity, Predict) or round_number not in (None, current.number):
                raise ConflictError("That vote is over. Look at the teacher's screen for what is next.")
            # The same vote again is a retry after a lost reply.
            if earlier is not None and earlier != option:
                raise ConflictError("You have already voted in this round, and a vote cannot be changed.")
            if earlier is None and current.stage != "open":
                raise ConflictError("The vote is closed. Wait for the next round.")
            if option >= (options := len(QUESTIONS[current.activity.question].options)):
                raise LabError(f"option cannot be {option}. Use 0 to {options - 1}.", field="option", value=option)
            return option

        await self.write(code, self.rooms.answer, code, student, decide)

    async def run_own_split(self, code: str, student: int) -> list[float]:
        """The student's score, and the honest score of the same split."""

        def land(current: Round, _: object) -> bool:
            _splits_of(current)
            return True

        await self._ensure_scores(code, [student])
        await self.write(code, self.rooms.answer, code, student, land)
        # The teacher may have switched the way in between.
        scores: list[float] = (await self._ensure_scores(code, [student]))[str(student)]
        return scores

    async def enter(self, code: str, student: int, entry: Entry) -> tuple[float, dict[str, Any]]:
        """This try's score, and the student's best so far."""
        _open_contest(await asyncio.to_thread(self.rooms.current_round, code))
        score = (await self._runner.result(ScoreEntries(entries=(entry,)), f"{code} {student}")).scores[0]

        def keep_best(current: Round, best: dict[str, Any] | None) -> dict[str, Any]:
            _open_contest(current)
            tries = best["tries"] + 1 if best else 1
            if best is None or score > best["score"]:
                best = {"entry": entry.model_dump(), "score": score, "at": time.time()}
            return best | {"tries": tries}

        return score, await self.write(code, self.rooms.answer, code, student, keep_best)

    async def mark(self, code: str, student: int, slug: str, recipe: Recipe) -> None:
        challenge = find_challenge(slug)
        if unmet := challenge.unmet(await self._runner.result(Run(recipe=recipe), f"{code} {student}")):
            raise LabError(unmet, field="recipe")
        await self.write(code, self.rooms.record_mended, code, student, slug)

    async def _switch_way(self, code: str, activity: OwnSplits, before: Round) -> None:
        scores = await self._scores(code, activity, list(before.answers))

        def switch(current: Round) -> Change:
            return (activity, "open", scores) if current.number == before.number else None

        await self.write(code, self.rooms.change_round, code, switch)
        after = (await asyncio.to_thread(self.rooms.load, code)).round
        if after.number == before.number:
            await self._ensure_scores(code, list(after.answers))

    async def _ensure_scores(self, code: str, seeds: list[int]) -> dict[str, Any]:
        while True:
            current = await asyncio.to_thread(self.rooms.current_round, code)
            activity = _splits_of(current)
            if not (missing := [seed for seed in seeds if str(seed) not in current.outcome]):
                return current.outcome
            scores = await self._scores(code, activity, missing)

            def add(now: Round, activity: OwnSplits = activity, scores: dict[str, Any] = scores) -> Change:
                is_new = now.activity == activity and not scores.keys() <= now.outcome.keys()
                return (activity, now.stage, now.outcome | scores) if is_new else None

            await self.write(code, self.rooms.change_round, code, add)

    async def _scores(self, code: str, activity: OwnSplits, seeds: list[int]) -> dict[str, Any]:
        firsts = {(seed - 1) // SEEDS_PER_JOB * SEEDS_PER_JOB + 1 for seed in seeds}
        # Not each run's own twin: the twin of a pipeline with no scaler has none either.
        chosen, honest = await asyncio.gather(
            *(self._by_seed(code, way, firsts) for way in (activity, OwnSplits(lab=activity.lab)))
        )
        return {str(seed): [score, honest[seed]] for seed, score in chosen.items()}

    async def _by_seed(self, code: str, way: OwnSplits, firsts: set[int]) -> dict[int, float]:
        results = await asyncio.gather(*(self._runner.result(_lab_job(way, first), code) for first in firsts))
        return {split.seed: split.score for result in results for split in result.splits}

    async def _evidence(self, code: str, activity: Predict) -> dict[str, Any]:
        evidence = QUESTIONS[activity.question].evidence
        if evidence is None:
            return {}
        results = (await self._runner.result(evidence.job, code)).rows
        rows = [
            {"label": label, "tone": result.tone, "scores": [split.score for split in result.splits]}
            for label, result in zip(evidence.labels, results, strict=True)
        ]
        return {"metric": results[0].metric, "rows": rows}

    async def _sealed_scores(self, code: str, contest: Round, students: list[int], seed: int) -> dict[str, float]:
        if not students:
            return {}
        entries = tuple(Entry.model_validate(contest.answers[number]["entry"]) for number in students)
        sealed = await self._runner.result(ScoreEntries(entries=entries, sealed_seed=seed), code)
        return dict(zip(map(str, students), sealed.scores, strict=True))

    async def _unseal_the_rest(self, code: str, contest: Round, seed: int) -> None:
        """Everyone else learns their own fall too, once the leaders are on the projector."""
        others = ranking(contest)[LEADERS:]
        for start in range(0, len(others), ENTRIES_PER_JOB):
            scores = await self._sealed_scores(code, contest, others[start : start + ENTRIES_PER_JOB], seed)

            def add(now: Round, scores: dict[str, float] = scores) -> Change:
                if now.number != contest.number:
                    return None
                return now.activity, now.stage, now.outcome | {"sealed": scores | now.outcome["sealed"]}

            await self.write(code, self.rooms.change_round, code, add)


def _lab_job(activity: OwnSplits, first_seed: int) -> Run:
    query = LabQuery(fit_on=activity.fit_on, arrival=activity.arrival, seed=first_seed, splits=SEEDS_PER_JOB)
    return Run(recipe=LABS[activity.lab].recipe(query, query.way))


def _splits_of(current: Round) -> OwnSplits:
    if not isinstance(current.activity, OwnSplits):
        raise ConflictError("The room is not running splits just now. Look at the teacher's screen for what is next.")
    return current.activity


def _open_contest(current: Round) -> None:
    if not isinstance(current.activity, Contest) or current.stage != "open":
        raise ConflictError("The contest is not open. Look at the teacher's screen for what is next.")

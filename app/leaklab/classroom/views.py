"""What each person may see of a room. Pages and the API both start from here, so nothing can slip past."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field

from leaklab.classroom.contest import Entry
from leaklab.classroom.room import Contest, OwnSplits, Predict, Room, Round, Stage
from leaklab.classroom.rooms import TEACHER
from leaklab.course.challenges import CHALLENGES
from leaklab.course.lessons.questions import QUESTIONS
from leaklab.engine.metrics import MetricName

LEADERS = 8


class EvidenceRow(BaseModel):
    label: str
    tone: str
    scores: list[float]


class Vote(BaseModel):
    question: str | None = Field(None, description="The question's id. For the teacher only.")
    text: str
    options: list[str]
    code: bool = Field(False, description="The options are lines of code.")
    tally: list[int] | None = Field(None, description="For the teacher once closed, and for students once revealed.")
    earlier_tally: list[int] | None = Field(None, description="The round before, when the question was asked again.")
    answer: int | None = None
    explanations: list[str] | None = None
    metric: MetricName | None = None
    evidence: list[EvidenceRow] = []


class Cloud(BaseModel):
    """One entry for each student who has run, in the order they landed."""

    way: OwnSplits
    seeds: list[int]
    scores: list[float]
    honest_scores: list[float]


class Leader(BaseModel):
    number: int
    name: str
    pipeline: str
    tries: int
    score: float
    sealed_score: float | None = None


class Board(BaseModel):
    leaders: list[Leader]
    tries: int
    untuned: tuple[float, float] | None = Field(None, description="The starting pipeline's shared and sealed scores.")


class Shared(BaseModel):
    """The current round. One of `vote`, `cloud` and `board` is set, except in the lobby."""

    number: int
    kind: Literal["lobby", "predict", "splits", "contest"]
    stage: Stage
    answered: int
    vote: Vote | None = None
    cloud: Cloud | None = None
    board: Board | None = None


class You(BaseModel):
    number: int
    name: str
    seed: int
    option: int | None = None
    best: Leader | None = None
    rank: int | None = None
    mended: list[str]


class Seat(BaseModel):
    number: int
    nickname: str | None


class RoomView(BaseModel):
    code: str
    locked: bool
    expires_at: datetime
    students: int
    round: Shared
    you: You | None = Field(None, description="For a student.")
    roster: list[Seat] | None = Field(None, description="For the teacher.")
    mended: dict[str, int] | None = Field(None, description="For the teacher: how many have mended each challenge.")


def ranking(contest: Round) -> list[int]:
    """Student numbers, best first. Of equal scores, the first to reach it leads."""
    return sorted(
        contest.answers, key=lambda number: (-contest.answers[number]["score"], contest.answers[number]["at"])
    )


def view_of(room: Room, who: int) -> RoomView:
    view = RoomView(
        code=room.code,
        locked=room.locked,
        expires_at=datetime.fromtimestamp(room.expires, UTC),
        students=len(room.students),
        round=shared_view(room, who == TEACHER),
    )
    if who == TEACHER:
        view.roster = [Seat(number=one.number, nickname=one.nickname) for one in room.students.values()]
        view.mended = {slug: len(room.mended.get(slug, ())) for slug in CHALLENGES}
        return view
    student, now = room.students[who], room.round
    mended = [slug for slug in CHALLENGES if who in room.mended.get(slug, ())]
    view.you = You(number=who, name=student.name, seed=student.seed, mended=mended)
    if isinstance(now.activity, Predict):
        view.you.option = now.answers.get(who)
    if isinstance(now.activity, Contest) and who in now.answers:
        view.you.best, view.you.rank = _leader(room, who), _ranks(room)[who]
    return view


@lru_cache(maxsize=32)
def shared_view(room: Room, for_teacher: bool) -> Shared:
    """Made once for all the screens that follow a room."""
    now = room.round
    view = Shared(number=now.number, kind=now.activity.kind, stage=now.stage, answered=len(now.answers))
    if isinstance(now.activity, Predict):
        view.vote = _vote(room, now.activity, for_teacher)
    elif isinstance(now.activity, OwnSplits):
        seeds = [seed for seed in now.answers if str(seed) in now.outcome]
        scores, honest = ([now.outcome[str(seed)][side] for seed in seeds] for side in (0, 1))
        view.cloud = Cloud(way=now.activity, seeds=seeds, scores=scores, honest_scores=honest)
    elif isinstance(now.activity, Contest):
        leaders = [_leader(room, number) for number in list(_ranks(room))[:LEADERS]]
        tries = sum(best["tries"] for best in now.answers.values())
        view.board = Board(leaders=leaders, tries=tries, untuned=now.outcome.get("untuned"))
    return view


@lru_cache(maxsize=16)
def _ranks(room: Room) -> dict[int, int]:
    return {number: rank for rank, number in enumerate(ranking(room.round), start=1)}


def _vote(room: Room, activity: Predict, for_teacher: bool) -> Vote:
    now, question = room.round, QUESTIONS[activity.question]
    vote = Vote(text=question.text, options=[option.text for option in question.options])
    vote.code = question.kind == "code"
    vote.question = question.id if for_teacher else None

    def tally(voted: Round) -> list[int]:
        return [list(voted.answers.values()).count(option) for option in range(len(vote.options))]

    if now.stage == "revealed" or (for_teacher and now.stage == "closed"):
        vote.tally = tally(now)
        vote.earlier_tally = tally(room.rounds[-2]) if room.rounds[-2].activity == activity else None
    if now.stage == "revealed":
        vote.answer, vote.explanations = question.answer, [option.explanation for option in question.options]
        vote.metric, vote.evidence = (
            now.outcome.get("metric"),
            [EvidenceRow(**row) for row in now.outcome.get("rows", ())],
        )
    return vote


def _leader(room: Room, number: int) -> Leader:
    best: dict[str, Any] = room.round.answers[number]
    return Leader(
        number=number,
        name=room.students[number].name,
        pipeline=Entry.model_validate(best["entry"]).words,
        tries=best["tries"],
        score=best["score"],
        sealed_score=room.round.outcome.get("sealed", {}).get(str(number)),
    )

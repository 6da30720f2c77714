"""What an audit is asked, and what it answers."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from leaklab.engine.blocks.models import ModelName
from leaklab.engine.blocks.scalers import ScalerName
from leaklab.engine.dataset import Task
from leaklab.engine.metrics import MetricName
from leaklab.engine.recipe import Recipe, Roles
from leaklab.engine.result import Tone, Verdict

CheckCode = Literal["duplicate_rows", "subject_overlap", "time_shuffled", "target_proxy", "id_column", "row_order"]
Status = Literal["found", "clear", "not_applicable"]
Guessable = Literal["subject", "time"]

MOST_SPLITS = 50
MOST_SEED = 2**32 - MOST_SPLITS


class AuditRequest(Roles):
    """A data set and what its columns mean. An upload needs `target`; everything else has a default."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"dataset": "patients", "target": "diagnosis", "splits": 5}]},
    )

    guess: tuple[Guessable, ...] = Field(
        ("subject", "time"), max_length=2, description="The roles to guess when they are not named."
    )
    scaler: ScalerName = "standard"
    model: ModelName = "knn"
    seed: int = Field(0, ge=0, le=MOST_SEED, description="Split i uses random_state = seed + i.")
    splits: int | None = Field(None, ge=2, le=MOST_SPLITS, description="20, or fewer where that would be slow.")


class Suggestion(BaseModel):
    column: str
    separator: str | None = Field(None, description="The subject is what stands before the last one of these.")
    sure: bool = Field(description="Its name or its form says what it is. Otherwise the scores have to show it.")


class Scores(BaseModel):
    label: str
    detail: str = ""
    tone: Tone | Literal["plain"]
    mean: float
    scores: list[float] = Field(description="One for each split.")


class Point(BaseModel):
    x: float
    y: float
    test: bool


class Picture(BaseModel):
    """Some of the rows, and the side of a random split that each fell on."""

    caption: str
    x_label: str
    y_label: str
    x_dates: bool = Field(False, description="x counts days since 1970.")
    y_names: list[str] = Field([], description="Where there are names, y is a position among them.")
    points: list[Point]


class Check(BaseModel):
    code: CheckCode
    status: Status
    title: str
    message: str = Field(description="What was seen, or why nothing could be checked.")
    effect: str = Field("", description="What it does to the score.")
    why: str = ""
    fix: str = ""
    columns: list[str] = Field([], description="The columns that it is about.")
    guessed: bool = Field(False, description="The audit picked the column itself.")
    evidence: dict[str, int | float | str] = {}
    metric: MetricName | None = None
    score_with: float | None = Field(None, description="The mean score with the fault.")
    score_without: float | None = Field(None, description="The mean score without it.")
    scores: list[Scores] = []
    baseline: float | None = Field(None, description="The score of always giving one answer.")
    picture: Picture | None = None


class Cost(BaseModel):
    """One preprocessing mistake, beside the same steps done honestly on the same splits."""

    code: str
    label: str
    detail: str
    tone: Tone
    mean: float
    honest_mean: float
    baseline: float = Field(description="The score of always giving one answer.")
    scores: list[float]
    honest_scores: list[float]
    verdict: Verdict
    recipe: Recipe


class Audit(BaseModel):
    summary: str
    checks: list[Check] = Field(description="Most serious first.")
    costs: list[Cost]
    not_checked: list[str] = Field(description="What this audit could not look at.")
    notes: list[str]
    target: str
    task: Task
    metric: MetricName
    rows: int = Field(description="Rows with a target. Counts cover them all.")
    sample: int | None = Field(description="Models saw at most this many rows, drawn with seed 0.")
    splits: int
    recipe: Recipe = Field(description="An honest pipeline: split by subject or time where that check found a leak.")
    mean: float | None = Field(description="The score of `recipe`. Null when the table is too small to run it.")
    baseline: float | None
    baseline_label: str
    likely_subjects: list[Suggestion]
    likely_times: list[Suggestion]
    versions: dict[str, str]

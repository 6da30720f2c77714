"""What an audit is asked, and what it answers."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from leaklab.engine.blocks.models import ModelName
from leaklab.engine.blocks.scalers import ScalerName
from leaklab.engine.dataset import MOST_FEATURES, Task
from leaklab.engine.metrics import METRICS, Metric, MetricName
from leaklab.engine.recipe import Recipe, Roles
from leaklab.engine.result import Verdict
from leaklab.engine.rows import Array
from leaklab.leaks.catalogue import AuditCode, Tone

AuditModel = Literal[ModelName, "boosting"]
Columns = Annotated[tuple[str, ...], Field(max_length=MOST_FEATURES, fail_fast=True)]
Status = Literal["found", "clear", "not_applicable"]
AuditStatus = Literal["found", "questions", "nothing_seen", "too_small"]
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
    model: AuditModel | None = Field(None, description="Left out, a small random forest.")
    seed: int = Field(0, ge=0, le=MOST_SEED, description="Split i uses random_state = seed + i.")
    splits: int | None = Field(None, ge=2, le=MOST_SPLITS, description="10, or 5 for a large table.")
    test: str | None = Field(
        None, min_length=1, max_length=100, description="The id of your own test table. It may lack the target."
    )
    known_before: Columns = Field((), description="Columns that are known when you predict. They are not suspected.")
    known_after: Columns = Field((), description="Columns that are known only afterwards. They are left out.")
    costs: bool = Field(True, description="Whether to price each preprocessing mistake too.")


class Suggestion(BaseModel):
    column: str
    separator: str | None = Field(None, description="The subject is what stands before the last one of these.")
    sure: bool = Field(description="Its rows and its name say what it is. Otherwise the scores have to show it.")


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
    x_names: list[str] = Field([], description="Where there are names, x is near a position among them.")
    y_names: list[str] = Field([], description="Where there are names, y is a position among them.")
    points: list[Point]


class AuditCheck(BaseModel):
    code: AuditCode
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


class AuditStep(BaseModel):
    """One step of the staircase. Running its recipe gives its mean."""

    label: str
    detail: str
    mean: float
    scores: list[float] = Field(description="One for each split.")
    recipe: Recipe | None = Field(description="Null only from `leaklab.evaluate`, which scores a person's own model.")


class ColumnQuestion(BaseModel):
    """Is this known when you predict?"""

    columns: list[str]
    reason: str
    suspected: bool = Field(description="It stays out of the last step unless it is known before.")
    pressing: bool = Field(False, description="Much of the score rests on these columns.")
    score_without: float | None = Field(None, description="The small model's mean score without them.")
    place: int = Field(description="Among all questions, open or answered. The most pressing is 0.")
    answer: Literal["known_before", "known_after"] | None = None


class LeftOut(BaseModel):
    column: str
    reason: str


class Files(BaseModel):
    """How a training file and a test file compare."""

    train_rows: int
    test_rows: int
    test_has_target: bool
    shared_rows: int = Field(description="Test rows that agree with a training row in every feature that both have.")
    subject: str | None = None
    shared_subjects: int | None = None
    time: str | None = None
    shared_moments: int | None = None
    early_test_rows: int | None = Field(None, description="Test rows that are no later than the last training row.")
    lacking: list[str] = Field(description="Features that the test file does not have.")
    empty: list[str] = Field(description="Features that it leaves empty, or fills with another type of value.")
    told_apart: float | None = Field(None, description="ROC AUC of a model that guesses which file a row is from.")
    facts: list[str] = Field([], description="The same, in sentences.")


class Costs(BaseModel):
    costs: list[Cost]
    not_checked: list[str]


class FirstLook(BaseModel):
    """What counting alone shows, before any model has run."""

    rows: int
    features: int
    why_metric: str
    sightings: list[str]


class Audit(BaseModel):
    status: AuditStatus = Field(
        description="`questions`: much of the score rests on columns that nobody has vouched for. "
        "`too_small`: the table could not be judged."
    )
    summary: str
    steps: list[AuditStep] = Field(description="From the table as it stands, each with one leak less.")
    questions: list[ColumnQuestion] = Field(description="Those that are still open.")
    answered: list[ColumnQuestion]
    left_out: list[LeftOut] = Field(description="Every column that the last step does not predict from.")
    files: Files | None = Field(description="Null without a test table.")
    checks: list[AuditCheck] = Field(description="Most serious first.")
    costs: list[Cost]
    not_checked: list[str] = Field(description="What this audit could not look at.")
    notes: list[str]
    reading_notes: tuple[str, ...] = Field(
        (), description="What was guessed, left out or retyped in reading the table."
    )
    target: str
    task: Task
    metric: MetricName | None = Field(description="Null only from `leaklab.evaluate`, with a score of your own.")
    why_metric: str = Field(description="Why the audit chose this metric. Empty if the request named it.")
    why_model: str = Field(description="Likewise.")
    features: int = Field(description="How many columns the first step predicts from.")
    rows: int = Field(description="Rows with a target. Counts cover them all.")
    sample: int | None = Field(description="Models saw at most this many rows, drawn with seed 0.")
    splits: int
    recipe: Recipe | None = Field(description="The last step's.")
    mean: float | None = Field(description="The last step's score. Null if there is none, or if it is known to leak.")
    baseline: float | None
    baseline_label: str
    likely_subjects: list[Suggestion]
    likely_times: list[Suggestion]
    versions: dict[str, str]
    _groups: Array | None = PrivateAttr(None)
    _own_metric: Metric | None = PrivateAttr(None)

    @property
    def scale(self) -> Metric:
        """How to name and show the steps' scores."""
        return self._own_metric or METRICS[self.metric or "accuracy"]

    @property
    def groups(self) -> Array | None:
        """A number for each row, the same for rows that belong together. None if none do. Pass it as `groups`."""
        return self._groups

    @property
    def pressing(self) -> list[ColumnQuestion]:
        return [question for question in self.questions if question.pressing]

    @property
    def found(self) -> list[AuditCheck]:
        return [check for check in self.checks if check.status == "found"]

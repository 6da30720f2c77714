"""What a run returns."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from leaklab.engine.blocks import Step
from leaklab.engine.metrics import MetricName
from leaklab.engine.recipe import ResolvedRecipe
from leaklab.leaks.catalogue import (
    LEAKS,
    RunCode,
    Tone,
)

VerdictKind = Literal["honest", "identical", "no_measurable_difference", "looks_better", "worse", "too_few_splits"]


class SplitResult(BaseModel):
    seed: int
    fold: int | None = Field(None, description="From 0, where the entries are folds.")
    n_train: int
    n_test: int
    score: float
    honest_score: float
    baseline: float = Field(description="The score of always answering the commonest training class, or the mean.")
    changed: int | None = Field(description="Predictions that differ from the twin's. Null when the test rows differ.")
    cv_score: float | None = None
    honest_cv_score: float | None = None
    best_params: dict[str, Any] | None = None


class Finding(BaseModel):
    """A mistake, judged by the rows each step learned from and never by the score."""

    code: RunCode
    step: int = Field(description="Position in `steps`, from 0.")
    message: str = Field(description="What happened.")
    why: str = Field(description="Why it matters.")
    fix: str = Field(description="What to do.")
    mended_steps: tuple[Step, ...] = Field(description="The steps with this one mistake mended.")

    @property
    def tone(self) -> Tone:
        return LEAKS[self.code].tone


class Note(BaseModel):
    """Advice or a warning that is not a mistake."""

    code: str
    step: int | None = None
    message: str

    @property
    def casts_doubt(self) -> bool:
        """A leak that the run has seen signs of. Only someone who knows the table can say whether it is one."""
        return self.code in ("duplicate_rows", "subject_and_time", "shared_moments")


class RowsSeen(BaseModel):
    """The rows that a step learned from in the first split, as recorded during the run."""

    step: int
    block: str
    train: int
    test: int = Field(description="Rows it learned from that are test rows, or copies of test rows.")
    validation: int = Field(0, description="Rows of the first fold that it had seen when that fold was scored.")
    refits: int = Field(0, description="How many test batches it was fitted on afresh.")


class LikeForLike(BaseModel):
    """The two pipelines by a score that the mix of classes does not move."""

    metric: MetricName
    mean: float
    honest_mean: float
    baseline: float
    scores: list[float]
    honest_scores: list[float]
    interval: tuple[float, float] | None


class Verdict(BaseModel):
    kind: VerdictKind = Field(description="`honest` is about the order of the steps, not about the table.")
    difference: float = Field(description="`mean` minus `honest_mean`.")
    interval: tuple[float, float] | None = Field(
        description="95% corrected resampled interval (Nadeau and Bengio 2003). Null without two different splits."
    )
    changed: int | None = Field(description="Predictions changed, over all splits.")
    predictions: int
    message: str
    like_for_like: LikeForLike | None = Field(
        None, description="Where resampling changed the test rows' mix of classes. `kind` and `message` go by this."
    )


class GridScore(BaseModel):
    params: dict[str, Any]
    cv_score: float


class Result(BaseModel):
    recipe: ResolvedRecipe
    honest_steps: tuple[Step, ...] = Field(description="The steps of the honest twin.")
    metric: MetricName
    mean: float
    honest_mean: float
    baseline: float
    baseline_label: str = Field(description="What the baseline answers in the first split.")
    cv_mean: float | None = None
    honest_cv_mean: float | None = None
    splits: list[SplitResult]
    splits_differ: bool = Field(description="False where every split holds back the same rows.")
    verdict: Verdict
    findings: list[Finding]
    notes: list[Note]
    rows_seen: list[RowsSeen]
    grid_scores: list[GridScore] = Field([], description="Every setting of the grid, in the first split.")
    versions: dict[str, str]

    @property
    def is_whole(self) -> bool:
        """False while a page shows a run's first splits. Its verdict and notes are not yet to be told."""
        return len(self.splits) == self.recipe.entries

    @property
    def doubts(self) -> list[Note]:
        return [note for note in self.notes if note.casts_doubt]

    @property
    def tone(self) -> Tone:
        tones = {finding.tone for finding in self.findings}
        return "shift" if "shift" in tones else "leak" if tones else "honest"

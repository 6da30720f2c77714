"""All of a case but its faults. It is drawn first and by itself, so nothing in it can tell of them."""

from dataclasses import dataclass
from random import Random
from typing import Any, Literal

from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.kinds import Model, Resampler
from leaklab.engine.blocks.models import Forest, Knn, Logistic, Ridge
from leaklab.engine.blocks.prepare import Impute, Polynomial
from leaklab.engine.blocks.resamplers import Oversample, Smote
from leaklab.engine.blocks.rolling import Rolling
from leaklab.engine.blocks.scalers import MinMaxScaler, RobustScaler, StandardScaler
from leaklab.engine.metrics import MetricName
from leaklab.lab.cases.faults import Fault
from leaklab.lab.cases.stories import STORIES
from leaklab.lab.cases.stories.story import Measure, Story, Timed

Text = Literal["words", "codes"]


@dataclass(frozen=True)
class Setting:
    story: Story
    rows: int
    measures: tuple[Measure, ...]
    strong: Timed
    """It tells much about the target. It is late in some cases, and in the others a decoy."""
    weak: Timed
    unused: Timed | None
    """A late column that the team rightly left out."""
    text: Text | None
    has_gaps: bool
    has_copies: bool
    related: bool
    """Rows come in small families: a subject's rows, or a spell of like days."""
    drops_copies: bool
    window: Rolling | None
    products: Polynomial | None
    filler: Impute
    scaler: Block
    resampler: Resampler | None
    model: Model
    early_block: Block
    """The step that stands above the split, if one does."""
    stratifies: bool
    piped: bool
    """Its script puts the last steps in a Pipeline."""
    test_size: float
    split_seed: int

    @property
    def metric(self) -> MetricName:
        return "r2" if self.story.amount else "balanced_accuracy" if self.resampler else "accuracy"

    @property
    def possible_faults(self) -> list[Fault]:
        role = self.story.key_role
        possible: dict[Fault, Any] = {
            "early_step": True,
            "group_means": self.text == "codes",
            "resampling": self.resampler,
            "refit": not self.piped,
            "late_column": True,
            "subjects": self.related and role == "subject",
            "copies": self.has_copies,
            "time": role == "time",
            "window": self.window,
        }
        return [fault for fault, can in possible.items() if can]


def draw_setting(dice: Random) -> Setting:
    story = dice.choice(STORIES)
    measures = tuple(dice.sample(story.measures, dice.randint(4, 5)))
    strong, weak, unused = dice.sample(story.timed, 3)
    texts: list[Text | None] = [None, "words", "codes"]
    text = dice.choice(texts)
    has_gaps = text is not None or dice.random() < 0.5
    related = story.key_role == "time" or (story.key_role == "subject" and dice.random() < 0.75)
    has_copies = story.key is None and dice.random() < 0.65
    resampler: Resampler | None = None
    if not related and not story.amount and dice.random() < 0.7:
        # SMOTE takes neither text nor gaps, so above the split it would need other steps there too.
        resampler = Oversample() if has_gaps else Smote()
    multiplied = tuple(measure.name for measure in measures[:2])
    has_products = text is None and not related and dice.random() < 0.7
    filler = Impute(strategy=dice.choice(("mean", "median")))
    scaler = dice.choice((StandardScaler(), StandardScaler(), MinMaxScaler(), RobustScaler()))
    return Setting(
        story=story,
        rows=dice.randrange(1300, 1601, 20),
        measures=measures,
        strong=strong,
        weak=weak,
        unused=unused if dice.random() < 0.35 else None,
        text=text,
        has_gaps=has_gaps,
        has_copies=has_copies,
        related=related,
        drops_copies=has_copies or dice.random() < 0.2,
        window=_window(dice, story, measures[0]) if story.key_role == "time" else None,
        products=Polynomial(columns=multiplied, include_bias=False) if has_products else None,
        filler=filler,
        scaler=scaler,
        resampler=resampler,
        model=_model(dice, story),
        early_block=filler if text or (has_gaps and dice.random() < 0.3) else scaler,
        stratifies=not story.amount and not related and dice.random() < 0.6,
        piped=resampler is None and (related or has_copies) and dice.random() < 0.4,
        test_size=dice.choice((0.3, 0.35, 0.4)),
        split_seed=dice.randrange(1, 100),
    )


def _window(dice: Random, story: Story, measure: Measure) -> Rolling:
    """A window may end on the row itself, as long as it is not of the target."""
    if dice.random() < 0.8:
        return Rolling(column=story.target.name, window=dice.choice((3, 3, 4, 5)))
    return Rolling(column=measure.name, window=dice.choice((3, 5, 7)), reach="present")


def _model(dice: Random, story: Story) -> Model:
    """Small ones, because a whole class is marked at once."""
    models = [
        Knn(n_neighbors=dice.choice((7, 9, 11, 15)), weights="distance"),
        Forest(n_estimators=dice.choice((12, 15))),
        Ridge() if story.amount else Logistic(max_iter=500),
    ]
    return dice.choices(models, weights=(9, 8, 3))[0]

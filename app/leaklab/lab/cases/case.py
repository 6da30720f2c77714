"""A case: a setting, the faults planted in it, and the pipeline with any of them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random

from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import Split, SplitMethod
from leaklab.engine.blocks.encoders import OneHot, TargetEncode
from leaklab.engine.metrics import MetricName
from leaklab.engine.recipe import Recipe
from leaklab.lab.cases.faults import CHOICES, CODE_OF, Fault, FaultCode
from leaklab.lab.cases.seeds import level_of, shown_name
from leaklab.lab.cases.setting import Setting, draw_setting
from leaklab.lab.cases.stories.story import Column, Story

CLEAN_SHARE = 1 / 6
FAULT_COUNTS = {1: (1,), 2: (1, 2, 2, 2), 3: (2, 3, 3)}
WEIGHTS: dict[Fault, float] = {"early_step": 0.6, "refit": 0.8, "late_column": 1.2}
"""Nearly every setting can have these, so they are drawn less readily than the rest."""
USUAL_WEIGHT = 3


@dataclass(frozen=True)
class Case:
    seed: int
    setting: Setting
    faults: tuple[Fault, ...]

    @property
    def story(self) -> Story:
        return self.setting.story

    @property
    def level(self) -> int:
        return level_of(self.seed)

    @property
    def metric(self) -> MetricName:
        return self.setting.metric

    @property
    def planted(self) -> list[FaultCode]:
        return [CODE_OF[fault] for fault in self.faults]

    def dice(self, purpose: str) -> Random:
        return _dice(self.seed, purpose)

    @property
    def late_columns(self) -> list[str]:
        late = (self.setting.strong if "late_column" in self.faults else None, self.setting.unused)
        return [column.name for column in late if column]

    @property
    def text_column(self) -> Column | None:
        return {"words": self.story.words, "codes": self.story.codes, None: None}[self.setting.text]

    @cached_property
    def columns(self) -> list[Column]:
        """In the table's order: the key, the numbers in no order, the text, and the target."""
        dice, setting = self.dice("columns"), self.setting
        numbers = [Column(measure.name, measure.meaning) for measure in setting.measures]
        for timed in filter(None, (setting.strong, setting.weak, setting.unused)):
            wordings = timed.too_late if timed.name in self.late_columns else timed.in_time
            numbers.append(Column(timed.name, wordings[int(dice.random() * len(wordings))]))
        dice.shuffle(numbers)
        return [column for column in (self.story.key, *numbers, self.text_column, self.story.target) if column]

    @cached_property
    def theirs(self) -> Recipe:
        return self.pipeline(self.faults)

    @cached_property
    def mended(self) -> Recipe:
        """The least that mends it. An answer is held against this."""
        return self.pipeline(())

    @cached_property
    def solution(self) -> Recipe:
        """What the reveal recommends. Plain group means are honest below the split, but they harm the model."""
        return _cross_fitted(self.mended) if self.faults else self.mended

    def with_only(self, fault: Fault) -> Recipe:
        """The solution, with one fault put back."""
        return self.pipeline([fault]) if fault == "group_means" else _cross_fitted(self.pipeline([fault]))

    def pipeline(self, faults: Collection[Fault]) -> Recipe:
        """The team's pipeline, with only these of its faults left in."""
        setting, story = self.setting, self.story
        left_out = {story.target.name, story.key and story.key.name, *self.late_columns}
        left_out -= {setting.strong.name} if "late_column" in faults else set()
        return Recipe.model_validate(
            {
                "dataset": shown_name(self.seed),
                "target": story.target.name,
                "features": [column.name for column in self.columns if column.name not in left_out],
                "subject": story.named("subject"),
                "time": story.named("time"),
                "task": story.task,
                "metric": setting.metric,
                "steps": self._steps(faults),
                "seed": setting.split_seed,
                "splits": 1,
                "drop_copies": setting.drops_copies and "copies" not in faults,
            }
        )

    def _steps(self, faults: Collection[Fault]) -> list[Block]:
        setting, window = self.setting, self.setting.window
        if window and "window" in faults:
            own_answer = window.reach == "past" and self.dice("window").random() < 0.5
            window = window.changed(reach="present" if own_answer else "centred")
        means = TargetEncode(cross_fit=False) if setting.text == "codes" else None
        scaler = setting.scaler.changed(on_test="refit") if "refit" in faults else setting.scaler
        one_hot = OneHot() if setting.text == "words" else None
        learners = [step for step in (means, setting.filler, one_hot, scaler, setting.resampler) if step]
        movable = {"group_means": means, "early_step": setting.early_block, "resampling": setting.resampler}
        early = [step for fault, step in movable.items() if fault in faults]
        split = Split(method=self._split_method(faults), test_size=setting.test_size)
        below = [step for step in learners if step not in early]
        return [step for step in (window, setting.products, *early, split, *below, setting.model) if step]

    def _split_method(self, faults: Collection[Fault]) -> SplitMethod:
        if self.setting.related and "subjects" not in faults and "time" not in faults:
            return "by_time" if self.story.key_role == "time" else "by_subject"
        return "stratified" if self.setting.stratifies else "random"


def _cross_fitted(recipe: Recipe) -> Recipe:
    return recipe.changed(steps=[TargetEncode() if isinstance(step, TargetEncode) else step for step in recipe.steps])


def _dice(seed: int, purpose: str) -> Random:
    """Each purpose has dice of its own, made from a hash, so that what a student sees tells nothing of the seed."""
    return Random(f"{purpose} {seed}")


@lru_cache(maxsize=1024)
def case_of(seed: int) -> Case:
    setting = draw_setting(_dice(seed, "setting"))
    return Case(seed, setting, _draw_faults(_dice(seed, "faults"), setting, level_of(seed)))


def _draw_faults(dice: Random, setting: Setting, level: int) -> tuple[Fault, ...]:
    wanted = 0 if dice.random() < CLEAN_SHARE else dice.choice(FAULT_COUNTS[level])
    drawn, left = list[Fault](), setting.possible_faults
    while left and len(drawn) < wanted:
        drawn += dice.choices(left, [WEIGHTS.get(fault, USUAL_WEIGHT) for fault in left])
        left = [fault for fault in left if not _clash(fault, drawn[-1], setting)]
    return tuple(sorted(drawn, key=lambda fault: CHOICES.index(CODE_OF[fault])))


def _clash(one: Fault, other: Fault, setting: Setting) -> bool:
    """Two faults cannot share a code, or a block."""
    both_on_the_scaler = {one, other} == {"early_step", "refit"} and setting.early_block is setting.scaler
    return CODE_OF[one] == CODE_OF[other] or both_on_the_scaler

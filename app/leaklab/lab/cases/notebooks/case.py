"""A notebook's case: what it is about, what its author did, and the faults in that."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from random import Random
from typing import Any, Literal

from leaklab.engine.metrics import MetricName
from leaklab.engine.recipe import Recipe
from leaklab.lab.cases.faults import CaseCode
from leaklab.lab.cases.notebooks.stories import CLOCK_STORIES, ClockStory
from leaklab.lab.cases.seeds import NOTEBOOK_LEVEL, shown_name
from leaklab.lab.cases.stories.story import Column, Measure

NotebookFault = Literal["rate", "selection", "search", "late_column", "key"]
CLEAN_SHARE = 1 / 6
KEPT_COLUMNS = 5
NEIGHBOURS = (1, 3, 7, 15)
TEST_SHARE, FOLDS = 0.3, 4


@dataclass(frozen=True)
class NotebookCase:
    """All but the faults is drawn without regard to them. Most faults have a harmless twin: the same lines, unused."""

    seed: int

    level = NOTEBOOK_LEVEL
    metric: MetricName = "accuracy"

    def dice(self, purpose: str) -> Random:
        return Random(f"notebook {purpose} {self.seed}")

    def _chance(self, purpose: str, share: float) -> bool:
        return self.dice(purpose).random() < share

    @cached_property
    def _clock(self) -> tuple[ClockStory, int]:
        story = (dice := self.dice("story")).choice(CLOCK_STORIES)
        return story, dice.choice(list(story.moments))

    @property
    def now(self) -> int:
        return self._clock[1]

    @cached_property
    def story(self) -> ClockStory:
        return replace(self._clock[0], moment=self._clock[0].moments[self.now])

    @property
    def has_search(self) -> bool:
        """With a split. Otherwise the score comes from folds alone."""
        return self._chance("search", 0.6)

    @cached_property
    def key(self) -> str | None:
        """The column that ties rows together, if any does."""
        is_related = self.story.key_role == "time" or self._chance("related", 0.7)
        return self.dice("key").choice(self.story.keys).name if is_related else None

    @cached_property
    def timed(self) -> list[Measure]:
        return [one.measure for one in self.story.readings] + [one.measure for one in self.story.dated]

    @cached_property
    def late_columns(self) -> list[str]:
        late = [one.measure.name for one in self.story.readings if one.known_at > self.now]
        return late + [one.measure.name for one in self.story.dated if self._chance(one.when.name, 0.5)]

    @cached_property
    def late_in_use(self) -> str | None:
        """The one that the model gets, if that is a fault of this case."""
        return self.dice("late").choice(self.late_columns) if self.late_columns else None

    @cached_property
    def faults(self) -> tuple[NotebookFault, ...]:
        dice = self.dice("faults")
        possible: dict[NotebookFault, Any] = {
            dice.choice(("rate", "selection")): True,
            "search": self.has_search,
            "late_column": self.late_in_use,
            "key": self.key,
        }
        left = [fault for fault, can in possible.items() if can]
        wanted = 0 if dice.random() < CLEAN_SHARE else dice.choice((1, 2, 2, 3))
        drawn = dice.sample(left, min(wanted, len(left)))
        return tuple(fault for fault in left if fault in drawn)

    def code_of(self, fault: NotebookFault) -> CaseCode:
        codes: dict[NotebookFault, CaseCode] = {"search": "test_reused", "late_column": "target_proxy"}
        codes["key"] = "time_shuffled" if self.story.key_role == "time" else "subject_overlap"
        return codes.get(fault, "fit_before_split" if self.has_search else "fit_outside_folds")

    @property
    def planted(self) -> list[CaseCode]:
        return [self.code_of(fault) for fault in self.faults]

    @cached_property
    def columns(self) -> list[Column]:
        story, dice = self.story, self.dice("columns")
        groups = [
            [Column(one.name, one.meaning)] for one in (*story.measures, *(one.measure for one in story.readings))
        ]
        groups += [[Column(one.measure.name, one.measure.meaning), one.when] for one in story.dated]
        groups += [[column] for column in (*story.keys, story.codes)]
        dice.shuffle(groups)
        return [*(column for group in groups for column in group), story.target]

    def features(self, faults: Collection[NotebookFault]) -> list[str]:
        """Without the rate. The author has left out a sound column or two as well."""
        fair = [one.name for one in self.timed if one.name not in self.late_columns]
        sound = [name for at, name in enumerate(fair) if not at or self._chance(f"uses {name}", 0.75)]
        used = {
            *(one.name for one in self.story.measures),
            *sound,
            self.late_in_use if "late_column" in faults else None,
        }
        return [column.name for column in self.columns if column.name in used]

    def kept_columns(self) -> int:
        return min(KEPT_COLUMNS, len(self.features(())) - 1)

    def selects_in_the_pipeline(self, faults: Collection[NotebookFault]) -> bool:
        return "selection" not in faults and ("selection" in self.faults or self._chance("selects", 0.3))

    def split_by(self, faults: Collection[NotebookFault]) -> str | None:
        """The column that the author sorts or groups by. None is a split at random."""
        if self.key and "key" not in faults:
            return self.key
        others = [column.name for column in self.story.keys if column.name != self.key]
        return self.dice("wrong key").choice(others) if self._chance("goes by a key", 0.75) else None

    @property
    def usual_neighbours(self) -> int:
        return self.dice("neighbours").choice((3, 5, 7))

    @property
    def split_seed(self) -> int:
        return self.dice("split").randrange(1, 100)

    def pipeline(self, faults: Collection[NotebookFault], neighbours: int | None = None) -> Recipe:
        """With `neighbours` in place of the search."""
        story, by = self.story, self.split_by(faults)
        method = by and ("by_time" if story.key_role == "time" else "by_subject")
        select = {"block": "select_k_best", "k": self.kept_columns()}
        steps: list[dict[str, Any]] = [{"block": "target_encode", "cross_fit": False}] * ("rate" in faults)
        steps += [select] * ("selection" in faults)
        steps += [{"block": "split", "method": method or "random", "test_size": TEST_SHARE}] * self.has_search
        if neighbours is None:
            grid = {"knn.n_neighbors": list(NEIGHBOURS)} if self.has_search else None
            steps.append({"block": "cross_validate", "folds": FOLDS, "method": method or "auto", "grid": grid})
        steps += [{"block": "standard_scaler"}, *[select] * self.selects_in_the_pipeline(faults)]
        steps.append({"block": "knn", "n_neighbors": neighbours or self.usual_neighbours})
        features = [*self.features(faults), *[story.codes.name] * ("rate" in faults)]
        own = {"dataset": shown_name(self.seed), "target": story.target.name, "features": features, story.key_role: by}
        return Recipe.model_validate(own | {"steps": steps, "seed": self.split_seed, "splits": 1, "task": story.task})

    @cached_property
    def solution(self) -> Recipe:
        return self.pipeline(())


@lru_cache(maxsize=1024)
def notebook_case(seed: int) -> NotebookCase:
    return NotebookCase(seed)

"""Draws a case's table, and the rows that real use brings afterwards. Both follow the same rule."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np
import pandas as pd

from leaklab.datasets.derived import with_fields
from leaklab.datasets.describe import describe
from leaklab.engine.dataset import Dataset
from leaklab.engine.rows import Array
from leaklab.lab.cases.case import Case
from leaklab.lab.cases.drawing import FAMILY_LIKENESS, FAMILY_LUCK, NEWCOMERS, in_units, labels, random_state
from leaklab.lab.cases.levels import any_case
from leaklab.lab.cases.notebooks.rows import notebook_rows
from leaklab.lab.cases.seeds import dataset_name, shown_name

FIRST_DAY = np.datetime64("2019-01-01", "s")
ROWS_TO_A_CODE = 9
COPIED_SHARE = 0.25
GAP_SHARE = 0.08
RARE_SHARE = 0.22
TEXT_PULL = 0.3


@dataclass(frozen=True)
class _Rule:
    """How the target comes about, and how closely the timed columns follow it."""

    weights: Array
    luck: float
    text_effects: Array
    blur: dict[str, float]
    threshold: float


def table_rows(case: Case) -> pd.DataFrame:
    setting, state = case.setting, random_state(case.dice("table"))
    copies = round(COPIED_SHARE * setting.rows) if setting.has_copies else 0
    frame = _draw(case, state, setting.rows - copies, first=0)
    if case.story.key_role == "time":
        return frame
    rows = np.concatenate([np.arange(len(frame)), state.choice(len(frame), copies, replace=False)])
    return frame.iloc[state.permutation(rows)].reset_index(drop=True)


def newcomers(case: Case) -> pd.DataFrame:
    """New subjects, or later days, with every column as it is filled in at last."""
    return _draw(case, random_state(case.dice("newcomers")), NEWCOMERS, first=case.setting.rows)


def _rule(case: Case) -> _Rule:
    setting, state = case.setting, random_state(case.dice("rule"))
    weights = state.uniform(0.4, 1, len(setting.measures))
    explained = state.uniform(0.45, 0.6)
    values = setting.rows // ROWS_TO_A_CODE if setting.text == "codes" else len(case.story.word_values)
    effects = state.randn(values)
    pull = TEXT_PULL if setting.text else 0
    # The ranges overlap, so a column's strength does not settle whether it is late.
    strong = state.uniform(0.25, 0.6) if "late_column" in case.faults else state.uniform(0.45, 1.6)
    blur = {timed.name: 0.5 for timed in case.story.timed}
    return _Rule(
        weights=weights / np.linalg.norm(weights) * np.sqrt(explained - pull**2),
        luck=np.sqrt(1 - explained),
        text_effects=pull * (effects - effects.mean()) / effects.std(),
        blur=blur | {setting.strong.name: strong, setting.weak.name: state.uniform(1.8, 3)},
        threshold=NormalDist().inv_cdf(1 - RARE_SHARE) if setting.resampler else state.uniform(0, 0.15),
    )


def _draw(case: Case, state: np.random.RandomState, rows: int, first: int) -> pd.DataFrame:
    setting, story, rule = case.setting, case.story, _rule(case)
    family = np.repeat(np.arange(rows), state.randint(2, 6, rows))[:rows] if setting.related else np.arange(rows)

    def trait(shared: float = FAMILY_LIKENESS) -> Array:
        drawn: Array = np.sqrt(shared) * state.randn(rows)[family] + np.sqrt(1 - shared) * state.randn(rows)
        return drawn

    traits = np.array([trait() for _ in setting.measures])
    text = state.randint(len(rule.text_effects), size=rows)
    text = text[family] if setting.text == "words" else text
    outcome = rule.weights @ traits + rule.text_effects[text] + rule.luck * trait(FAMILY_LUCK)
    values = {one.name: in_units(own, one.numbers) for one, own in zip(setting.measures, traits, strict=True)}
    for measure in setting.measures[-2:] if setting.has_gaps else ():
        values[measure.name] = np.where(state.rand(rows) < GAP_SHARE, np.nan, values[measure.name])
    for timed in story.timed:
        blur = rule.blur[timed.name]
        values[timed.name] = in_units((outcome + blur * trait()) / np.hypot(1, blur), timed.numbers)
    values[story.target.name] = in_units(outcome, story.amount) if story.amount else 1 * (outcome > rule.threshold)
    if setting.text == "words":
        values[story.words.name] = np.array(story.word_values)[text]
    elif setting.text == "codes":
        values[story.codes.name] = labels(story.codes.name, 100 + text)
    if subject := story.named("subject"):
        values[subject] = labels(subject, 1000 + first + family)
    if time := story.named("time"):
        values[time] = FIRST_DAY + (first + np.arange(rows)).astype("timedelta64[D]")
    return pd.DataFrame({column.name: values[column.name] for column in case.columns})


@lru_cache(maxsize=64)
def case_dataset(seed: int) -> Dataset:
    """Under the name that a student sees, so that no message about it can hold a secret seed."""
    case = any_case(seed)
    story = case.story
    # At level 4 it is for the student to find them.
    roles = {"subject": case.story.named("subject"), "time": case.story.named("time")} if isinstance(case, Case) else {}
    return describe(
        table_rows(case) if isinstance(case, Case) else notebook_rows(case),
        id=shown_name(seed),
        title=story.title,
        description=story.text,
        credit="Generated from a seed",
        target=story.target.name,
        task=story.task,
        **roles,
    )


def named_case_dataset(seed: int) -> Dataset:
    """Under the name that the catalog knows."""
    dataset = case_dataset(seed)
    return Dataset(with_fields(dataset.info, id=dataset_name(seed)), dataset.frame)

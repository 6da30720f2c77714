"""A pipeline put to use: tested as it was built, and then given other rows."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from leaklab.engine.assembly import as_built
from leaklab.engine.dataset import Dataset
from leaklab.engine.guard import quiet
from leaklab.engine.metrics import METRICS
from leaklab.engine.recipe import Arrival, Recipe
from leaklab.engine.result import Finding
from leaklab.engine.row_choice import subjects
from leaklab.engine.rows import Array, Rows, Table, as_numbers
from leaklab.engine.run import JointRun, open_split
from leaklab.engine.splitting import Cut
from leaklab.engine.trial import Trial
from leaklab.errors import RecipeError

ONE_AT_A_TIME = Arrival(mode="one_at_a_time")


@dataclass(frozen=True)
class Promise:
    """A run without its twin. `score` is the mean that `run` gives."""

    score: float
    baseline: float
    findings: list[Finding]
    cuts: list[Cut]
    """The training and test rows of each split, as positions in the data set."""
    trial: Trial
    """The last split. Of folds in time order, that one has learned from the most rows."""


@dataclass(frozen=True)
class Delivery:
    score: float
    stopped_at: str | None = None
    """The title of a block that could not take the new rows. The score is then a plain guess's."""


def promise(recipe: Recipe, dataset: Dataset) -> Promise:
    cuts, last = list[Cut](), deque[Trial](maxlen=1)

    def keep(built: list[Trial]) -> None:
        last.append(trial := built[0])
        cuts.append((trial.table.source_rows[trial.train.ids], trial.table.source_rows[trial.test.ids]))

    record = as_built(JointRun([recipe], dataset, twins=False).fit(on_split=keep)[0])
    return Promise(float(np.mean(record.scores.values)), record.baseline, record.findings, cuts, last[0])


def deliver(trial: Trial, newcomers: pd.DataFrame, late_columns: Collection[str] = ()) -> Delivery:
    """Score a trial's fitted steps on other rows. Each comes alone, with its late columns still empty."""
    rows = _arriving(trial, newcomers, late_columns)
    with quiet():
        try:
            return Delivery(replace(trial, recipe=trial.recipe.changed(arrival=ONE_AT_A_TIME)).receive(rows).score())
        except RecipeError as error:
            guesses = np.full(len(rows), trial.plain_guess)
            block = trial.recipe.steps[trial.model.index if error.step is None else error.step]
            return Delivery(replace(trial, test=rows).score_of(guesses, METRICS[trial.recipe.metric]), block.title)


def _arriving(trial: Trial, frame: pd.DataFrame, late_columns: Collection[str]) -> Rows:
    """New rows in the columns and codes of the trial's table."""
    known, recipe = trial.table, trial.recipe
    values = [as_numbers(frame[name]) for name in known.columns.numbers]
    values += [_coded(frame[text.name], pd.Index(text.values or ())) for text in known.columns.texts]
    X = np.column_stack(values)
    X[:, [name in late_columns for name in known.columns.names]] = np.nan
    target = frame[known.target]
    y = np.searchsorted(np.unique(known.frame[known.target]), target) if known.classes else as_numbers(target)
    table = Table(X, y, known.columns, known.task, known.classes, np.arange(len(y)), frame, known.target, y)
    table.not_yet_known = frozenset({known.target, *late_columns})
    if recipe.subject is not None:
        table.subject_of = pd.factorize(subjects(frame[recipe.subject], recipe.subject_separator))[0]
    if recipe.time is not None:
        table.time_of = as_numbers(frame[recipe.time])
    return table.rows()


def _coded(column: "pd.Series[str]", values: "pd.Index[str]") -> Array:
    """A value that the table never held gets -1, which no step has met either."""
    return np.where(column.isna(), np.nan, values.get_indexer(pd.Index(column)))


def score_in_parts(recipe: Recipe, dataset: Dataset, sizes: Sequence[int]) -> list[float]:
    """The first split's test rows are cut, in their order, into parts of these sizes. The metric must score labels."""
    trial = open_split(recipe, dataset)
    score, classes = METRICS[trial.recipe.metric].function, len(trial.table.classes)
    truth, ends = trial.truth, pairwise(accumulate(sizes, initial=0))
    return [score(truth[start:stop], trial.predicted[start:stop], classes) for start, stop in ends]

"""The staircase again, with a person's own model and folds. The small model has found the leaks; theirs prices them."""

import copy
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import model_selection
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from leaklab.auditing.evidence import AuditEvidence, StepKind
from leaklab.auditing.scoring import Scored, Setup
from leaklab.engine.metrics import METRICS, Metric, MetricName
from leaklab.engine.rows import Array
from leaklab.engine.splitting import Cut
from leaklab.engine.verdict import SplitScores
from leaklab.errors import LabError
from leaklab.words import count, shorten

USUAL_FOLDS, MOST_FOLDS = 5, 10


@dataclass(eq=False)
class OwnModel:
    """The arguments of `cross_val_score`, which fits only clones. `names` are those of the columns of `X`."""

    model: Any
    X: Any
    y: Any
    scoring: Any
    names: Sequence[str]
    options: dict[str, Any]
    """Its other arguments, such as `n_jobs`."""
    blank: list[str] = field(default_factory=list)
    """The columns that the last step did without."""
    folds: list[Cut] = field(default_factory=list)
    """The last step's."""
    splitter: str = ""
    """What makes those folds, if they are not the person's own."""

    def cut(self, cv: Any, groups: Any) -> list[Cut]:
        rows = len(self.y)
        try:
            # A splitter may hold a random state, which splitting would move on.
            own = copy.deepcopy(cv) if hasattr(cv, "split") else cv
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The groups parameter is ignored")
                splitter = model_selection.check_cv(own, self.y, classifier=is_classifier(self.model))
                cuts = [(np.arange(rows)[a], np.arange(rows)[b]) for a, b in splitter.split(self.X, self.y, groups)]
        except Exception as error:
            raise LabError(f"These folds do not fit the {rows:,} rows of X. {_cause(error)}", field="cv") from error
        if not cuts or not all(len(side) for cut in cuts for side in cut):
            raise LabError("Each fold needs training rows and test rows. Was cv a generator, now used up?", field="cv")
        return cuts

    def without(self, blank: Collection[str]) -> Any:
        return _blanked(self.X, [place for place, name in enumerate(self.names) if name in blank])

    def score(self, blank: Collection[str], cuts: list[Cut]) -> Scored:
        try:
            scores = self._run(self.model, self.without(blank), cuts, **self.options)
        except Exception as error:
            raise LabError(f"Your model could not be scored. {_cause(error)}", field="model") from error
        if not np.isfinite(scores).all():
            raise LabError("A fold has no score. It may have too few rows, or only one class.", field="cv")
        sizes = [(len(train), len(test)) for train, test in cuts]
        return Scored(None, SplitScores(scores.tolist(), sizes, len(cuts) > 1), self._guess(cuts), "a guess", {})

    def _run(self, model: Any, X: Any, cuts: list[Cut], **options: Any) -> Array:
        options = {"cv": cuts, "scoring": self.scoring, "error_score": "raise"} | options
        scores: Array = model_selection.cross_val_score(model, X, self.y, **options)
        return scores

    def _guess(self, cuts: list[Cut]) -> float:
        """NaN where a person's own way to score cannot judge a guess."""
        try:
            with warnings.catch_warnings(action="ignore"):
                guess = DummyClassifier() if is_classifier(self.model) else DummyRegressor()
                return float(self._run(guess, self.X, cuts).mean())
        except Exception:
            return np.nan

    @property
    def metric_name(self) -> MetricName | None:
        usual = "accuracy" if is_classifier(self.model) else "r2"
        # A search scores as it was told to, and so may any model with a score method of its own.
        has_own = getattr(self.model, "scoring", None) is not None
        name = usual if self.scoring is None and not has_own else self.scoring
        return next((known for known in METRICS if known == name), None)

    @property
    def metric(self) -> Metric:
        if name := self.metric_name:
            return METRICS[name]
        title = self.scoring if isinstance(self.scoring, str) else "Your score"
        return replace(METRICS["r2"], title=title, meaning="as scikit-learn gives it, so higher is better")


def replay(small: AuditEvidence, own: OwnModel, cuts: list[Cut], first: Scored) -> AuditEvidence:
    """One more cross-validation for each leak that these folds really have."""
    survey, split = small.survey, f"your {count(len(cuts), 'fold')}" if len(cuts) > 1 else "your split"
    setup = Setup(tuple(own.names), "given")
    evidence = AuditEvidence(survey, own.metric, cuts, split, setup.features, setup, small.subject, small.time)
    evidence.suspects, evidence.resting, evidence.ids = small.suspects, small.resting, small.ids
    evidence.order, own.folds = small.order, cuts
    evidence.step("start", setup, first)

    def go(kind: StepKind, columns: Sequence[str], folds: tuple[list[Cut], str] | None = None) -> None:
        blank = [*own.blank, *(name for name in columns if name in own.names and kind != "time")]
        scored, (cut, splitter) = None, folds or (own.folds, own.splitter)
        try:
            if not cut or len(blank) == len(own.names):
                raise LabError("No column is left." if cut else "No fair folds have every class on both sides.")
            scored = own.score(blank, cut)
            own.blank, own.folds, own.splitter = blank, cut, splitter
        except LabError as error:
            evidence.refusals.append(error.message)
        evidence.step(kind, setup.without(blank), scored, columns)

    if leaks := [one.column for one in small.suspects if one.column in own.names]:
        go("columns", leaks)
    spared = {*survey.roles.known_before, *leaks}
    if ids := [
        one.column for one in small.ids if one.predicts and one.column in own.names and one.column not in spared
    ]:
        go("id", ids)
    folds, groups = len(cuts) if 1 < len(cuts) <= MOST_FOLDS else USUAL_FOLDS, small.groups()
    # One set of grouped folds keeps every kind of relative together, so it is one step.
    if groups is not None and (kinds := [kind for kind, keys in _relatives(small) if evidence.shared(keys)]):
        evidence.found.update(kinds)
        go(
            kinds[0],
            [small.subject.column] if small.subject and kinds[0] == "subject" else [],
            _by_group(own, groups, folds),
        )
    time = small.time if "time" in small.found else None
    if time and evidence.early(time):
        go("time", [time], _by_time(evidence.times(time), folds))
    # Folds that mend one leak may bring back another.
    last = replace(evidence, cuts=own.folds)
    evidence.still_leaks |= any(last.shared(keys) for _, keys in _relatives(small)) or bool(time and last.early(time))
    if own.blank:
        evidence.notes.append(
            "In report.X, a column that was taken away has one value in every row, so that your pipeline still runs. "
            "For good, drop it from both."
        )
    return evidence


def _relatives(small: AuditEvidence) -> Iterable[tuple[StepKind, Array]]:
    if small.subject and (small.subject.sure or "subject" in small.found):
        yield "subject", small.subject_of(small.subject)
    if small.survey.near_copies and "near_copies" in small.found:
        yield "near_copies", small.survey.near_copies.group_of
    if "copies" in small.found:
        yield "copies", small.survey.copies.first_of


def _by_group(own: OwnModel, groups: Array, most: int) -> tuple[list[Cut], str]:
    """With fewer folds, where a fold would otherwise lack one of two classes."""
    classes = pd.factorize(np.asarray(own.y).ravel())[0] if is_classifier(own.model) else np.zeros(len(groups), int)
    splitter = model_selection.StratifiedGroupKFold if classes.any() else model_selection.GroupKFold
    for folds in range(min(most, groups.max() + 1, np.bincount(classes).max()), 1, -1):
        with warnings.catch_warnings(action="ignore"):
            cuts = list(splitter(folds).split(groups, own.y, groups))
        if all(len(np.unique(classes[side])) == 2 if classes.max() == 1 else len(side) for cut in cuts for side in cut):
            return cuts, f"{splitter.__name__}({folds})"
    return [], ""


def _by_time(times: Array, folds: int) -> tuple[list[Cut], str]:
    """The rows of one moment stay together, which TimeSeriesSplit on the rows would not see to."""
    moments = np.unique(times[~np.isnan(times)])
    if len(moments) <= 2:
        return [], ""
    cuts = model_selection.TimeSeriesSplit(min(folds, len(moments) - 1)).split(moments)
    sides = ([np.flatnonzero(np.isin(times, moments[side])) for side in cut] for cut in cuts)
    return [(train, test) for train, test in sides], "report.folds"


def _blanked(X: Any, places: list[int]) -> Any:
    """A copy in which these columns have one value throughout. Dropping them could break a pipeline."""
    if not places:
        return X
    if isinstance(X, pd.DataFrame):
        X = X.copy()
        for place in places:
            column = X.iloc[:, place]
            X.isetitem(place, column.array.take(np.full(len(X), column.notna().to_numpy().argmax())))
        return X
    if hasattr(X, "with_columns"):
        columns = (X[:, place] for place in places)
        return X.with_columns(column.gather([column.is_not_null().arg_max()] * len(X)) for column in columns)
    if sparse.issparse(X):
        return X.multiply(~np.isin(np.arange(X.shape[1]), places)).tocsr()
    X = np.array(X)
    X[:, places] = X[pd.notna(X[:, places]).argmax(axis=0), places]
    return X


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {shorten(' '.join(str(error).split()), 300)}"

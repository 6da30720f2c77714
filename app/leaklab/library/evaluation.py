"""`leaklab.evaluate`."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, PrivateAttr
from sklearn.base import is_classifier, is_regressor

from leaklab.auditing.checks import checks_of
from leaklab.auditing.own_model import OwnModel, replay
from leaklab.auditing.plan import check_request
from leaklab.auditing.report import AuditRequest
from leaklab.auditing.run import assemble
from leaklab.auditing.staircase import build
from leaklab.auditing.survey import Survey
from leaklab.engine.guard import quiet
from leaklab.engine.splitting import Cut
from leaklab.errors import LabError
from leaklab.library.audits import Report
from leaklab.library.tables import are_values, as_frame, open_table, validated, with_column
from leaklab.words import listing

ROLES = ("subject", "subject_separator", "time", "known_before", "known_after", "guess", "seed")
OPTIONS = ("n_jobs", "verbose", "params", "pre_dispatch", "error_score")
"""The other arguments of `cross_val_score`."""


class ModelReport(Report):
    """An audit whose steps score your own model."""

    change: str = Field(description="The line that gives the last step's score. Empty if yours does.")
    _own: OwnModel = PrivateAttr()

    @property
    def folds(self) -> list[Cut]:
        """The last step's training rows and test rows. Pass them as `cv`."""
        return self._own.folds

    @property
    def X(self) -> Any:
        """The last step's table. The columns that it does without have one value throughout."""
        return self._own.without(self._own.blank)

    @property
    def options(self) -> dict[str, Any]:
        """The `scoring` that was given, and the arguments after it."""
        return {"scoring": self._own.scoring, **self._own.options}

    def _sections(self) -> dict[str, list[str]]:
        splitter = self._own.splitter.partition("(")[0]
        names = f"{splitter}, cross_val_score" if "Group" in splitter else "cross_val_score"
        lines = [f"from sklearn.model_selection import {names}", self.change] if self.change else []
        return {"Change your line to this, where report is this answer": lines} | super()._sections()


def evaluate(
    model: Any, X: Any, y: Any, cv: Any = None, groups: Any = None, scoring: Any = None, **roles: Any
) -> ModelReport:
    """Score your own model as `cross_val_score` does, and then again with each leak taken away.

    `roles` are an audit's, such as `subject`, `time` and `known_before`. The first two name a column of `X`, or give
    the values. `n_jobs` and the like are handed on. Nothing that is passed in is changed or fitted.
    Raises LabError.
    """
    options = {name: roles.pop(name) for name in OPTIONS if name in roles}
    _check(model, groups, roles)
    table = _as_table(X)
    # The model gets X as it is, wherever scikit-learn can take rows from it and a column can be blanked.
    is_usual = isinstance(X, list | np.ndarray | pd.Series | pd.DataFrame) or hasattr(X, "tocsr")
    X = X if is_usual or (hasattr(X, "with_columns") and not hasattr(X, "collect")) else table
    frame, target = with_column(table, y, "y", "y")
    if groups is not None:
        frame, roles["subject"] = with_column(frame, groups, "groups", "groups")
    for role in ("subject", "time"):
        if are_values(roles.get(role)):
            frame, roles[role] = with_column(frame, roles[role], role, role)
    dataset, notes = open_table(frame, "table")
    info, columns = dataset.info, dataset.info.columns[: table.shape[1]]
    if info.by_name[target].missing:
        raise LabError("y has gaps, or marks such as NA. Leave those rows out, or rename the class.", field="y")
    # The model is given every column, so a number that looks like an id is a feature too.
    usual = set(info.features)
    features = [one.name for one in columns if one.name in usual or one.type == "number"]
    task = "classification" if is_classifier(model) else "regression" if is_regressor(model) else None
    own_fields = {"dataset": "table", "target": target, "task": task, "costs": False}
    request = validated(AuditRequest, roles | own_fields | {"features": features or [one.name for one in columns]})
    check_request(request, info)
    own = OwnModel(model, X, y, scoring, [one.name for one in columns], options)
    cuts = own.cut(cv, groups)
    first = own.score((), cuts)
    with quiet():
        small = build(Survey(request, dataset), lambda share: None).evidence
    evidence = replay(small, own, cuts, first)
    with quiet():
        found = assemble(
            evidence, [check.model_copy(update={"metric": own.metric_name}) for check in checks_of(evidence)]
        )
    found._own_metric, found.left_out = own.metric, [one for one in found.left_out if one.column in own.names]
    change = _line(own, cv) if len(evidence.stairs) > 1 else ""
    report = ModelReport.of(found, "your table", metric=own.metric_name, reading_notes=notes, change=change)
    report._own = own
    return report


def _check(model: Any, groups: Any, roles: dict[str, Any]) -> None:
    if not hasattr(model, "fit") or not hasattr(model, "__sklearn_tags__") or isinstance(model, type):
        raise LabError(f"model is a scikit-learn estimator, such as SVC(), and this is {model!r:.60}.", field="model")
    if unknown := [name for name in roles if name not in ROLES]:
        raise LabError(
            f"There is no option “{unknown[0]}”. Use {listing(ROLES + OPTIONS, joiner='or', most=20)}.",
            field=unknown[0],
        )
    if groups is not None and roles.get("subject") is not None:
        raise LabError("groups and subject both say which rows belong together. Give one of them.", field="groups")


def _as_table(X: Any) -> pd.DataFrame:
    """A pipeline for text takes one column by itself."""
    if isinstance(X, pd.Series):
        return X.to_frame(X.name or "x0")
    if isinstance(X, list):
        return pd.DataFrame(X).add_prefix("x")
    return as_frame(X[:, None] if isinstance(X, np.ndarray) and X.ndim == 1 and not X.dtype.names else X)


def _line(own: OwnModel, cv: Any) -> str:
    """It names nothing of the person's but `model`, `X` and `y`."""
    parts = ["model", "report.X" if own.blank else "X", "y"]
    if own.splitter or cv is not None:
        # A splitter of their own may shuffle differently the next time, or be used up.
        parts.append(f"cv={own.splitter or (cv if isinstance(cv, int) else 'report.folds')}")
    if "Group" in own.splitter:
        parts.append("groups=report.groups")
    if own.options or callable(own.scoring):
        parts.append("**report.options")
    elif own.scoring:
        parts.append(f"scoring={own.scoring!r}")
    return f"cross_val_score({', '.join(parts)})"

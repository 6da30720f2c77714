"""`leaklab.audit`."""

import os
from collections.abc import Mapping
from html import escape
from typing import Any, Self

from pydantic import PrivateAttr

from leaklab.auditing import run as auditing
from leaklab.auditing.report import Audit, AuditRequest
from leaklab.auditing.wording import SMALL_MODEL
from leaklab.engine.run import Progress
from leaklab.library.tables import TableLike, are_values, as_frame, open_table, validated, with_column
from leaklab.reports.audit_html import report_html
from leaklab.words import column_labels, count, listing


class Report(Audit):
    """The API's answer. It prints as a short summary, and a notebook shows it in full."""

    _title: str = PrivateAttr("your table")

    @classmethod
    def of(cls, audit: Audit, title: str, **fields: Any) -> Self:
        report = cls(**dict(audit) | fields)
        report._title, report._groups, report._own_metric = title, audit._groups, audit._own_metric
        return report

    def to_html(self) -> str:
        """One file with no script or link, the same as the page's download."""
        return report_html(self, self._title)

    def _repr_html_(self) -> str:
        # In a frame, so that its styles and the notebook's leave each other alone.
        size = 'width="100%" height="760" style="border: 0"'
        return f'<iframe title="Leak Lab audit" sandbox {size} srcdoc="{escape(self.to_html())}"></iframe>'

    def _sections(self) -> dict[str, list[str]]:
        labels = column_labels((one.column for one in self.left_out), 30)
        return {
            "The two files": self.files.facts if self.files else [],
            "Found": [f"[{check.code}] {check.message}" for check in self.found],
            "Is it known when you predict?": [f"{', '.join(one.columns)}: {one.reason}" for one in self.questions],
            "Left out": [listing((f"{labels[one.column]} ({one.reason})" for one in self.left_out), most=10)],
            "Notes": self.notes,
            "How the table was read": list(self.reading_notes),
        }

    def __str__(self) -> str:
        lines = [f"Predicting {self.target} from {count(self.features, 'column')} of {count(self.rows, 'row')}."]
        title = f"{self.scale.title}. {SMALL_MODEL}" if self.why_model else self.scale.title
        lines += [self.summary, "", title] if self.steps else [self.summary]
        lines += [f"  {self.scale.show(step.mean):>7}  {step.label}: {step.detail}" for step in self.steps]
        for heading, texts in self._sections().items():
            lines += ["", heading, *(f"  {text}" for text in texts)] if any(texts) else []
        return "\n".join(lines)

    __repr__ = __str__


def audit(
    table: TableLike,
    target: Any = None,
    test: TableLike | None = None,
    *,
    reading: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    **roles: Any,
) -> Report:
    """Find where a table leaks. `table` and `test` are frames, arrays or paths, and are never changed.

    `target` is a column's name, or its values. `roles` are the other fields of the API's request, such as `subject`,
    `time`, `known_before` and `costs`. `reading` holds reading options. `progress` is called with the share that is
    done. Raises LabError.
    """
    if are_values(target) and not isinstance(table, str | os.PathLike):
        table, target = with_column(as_frame(table), target, "y", "target")
    own = {"dataset": "table", "target": target, "test": None if test is None else "test"}
    request, train = validated(AuditRequest, roles | own), open_table(table, "table", reading)
    held_back = None if test is None else open_table(test, "test", reading)
    found = auditing.audit(request, train.dataset, held_back and held_back.dataset, progress or (lambda share: None))
    notes = (*train.notes, *(f"The test file: {note}" for note in held_back.notes)) if held_back else train.notes
    return Report.of(found, train.dataset.info.title, reading_notes=notes)

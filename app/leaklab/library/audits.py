"""`leaklab.audit`."""

from html import escape
from typing import Any

from pydantic import PrivateAttr

from leaklab.auditing import run as auditing
from leaklab.auditing.report import Audit, AuditRequest
from leaklab.engine.metrics import METRICS
from leaklab.engine.run import Progress
from leaklab.library.tables import TableLike, open_table, validated
from leaklab.reports.audit_html import report_html
from leaklab.words import count, listing


class Report(Audit):
    """The API's answer. It prints as a short summary, and a notebook shows it in full."""

    _title: str = PrivateAttr("your table")
    _reading_notes: tuple[str, ...] = PrivateAttr(())

    @property
    def reading_notes(self) -> tuple[str, ...]:
        """What was guessed, left out or retyped when the table was read."""
        return self._reading_notes

    def to_html(self) -> str:
        """One file with no script or link, the same as the page's download."""
        return report_html(self, self._title)

    def _repr_html_(self) -> str:
        # In a frame, so that its styles and the notebook's leave each other alone.
        size = 'width="100%" height="760" style="border: 0"'
        return f'<iframe title="Leak Lab audit" sandbox {size} srcdoc="{escape(self.to_html())}"></iframe>'

    def __str__(self) -> str:
        metric = METRICS[self.metric]
        lines = [f"Predicting {self.target} from {count(self.features, 'column')} of {count(self.rows, 'row')}."]
        lines += [self.summary, "", metric.title] if self.steps else [self.summary]
        lines += [f"  {metric.show(step.mean):>7}  {step.label}: {step.detail}" for step in self.steps]
        sections = {
            "The two files": self.files.facts if self.files else [],
            "Found": [f"[{check.code}] {check.message}" for check in self.found],
            "Is it known when you predict?": [f"{listing(one.columns)}: {one.reason}" for one in self.questions],
            "Left out": [listing((f"{one.column} ({one.reason})" for one in self.left_out), most=10)],
            "Notes": self.notes,
        }
        for heading, texts in sections.items():
            lines += ["", heading, *(f"  {text}" for text in texts)] if any(texts) else []
        return "\n".join(lines)

    __repr__ = __str__


def audit(
    table: TableLike,
    target: Any = None,
    test: TableLike | None = None,
    *,
    progress: Progress | None = None,
    **roles: Any,
) -> Report:
    """Find where a table leaks. `table` and `test` are DataFrames or paths, and are never changed.

    `roles` are the other fields of the API's request, such as `subject`, `time`, `known_before` and `costs`.
    `progress` is called with the share that is done. Raises LabError.
    """
    own = {"dataset": "table", "target": target, "test": None if test is None else "test"}
    request, train = validated(AuditRequest, roles | own), open_table(table, "table")
    held_back = None if test is None else open_table(test, "test").dataset
    report = Report(**dict(auditing.audit(request, train.dataset, held_back, progress or (lambda share: None))))
    report._title, report._reading_notes = train.dataset.info.title, train.notes
    return report

"""`leaklab.prove`."""

import os
import time
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from leaklab.errors import LabError
from leaklab.proving.proof import USUAL_SECONDS, RunProgress, proved
from leaklab.proving.report import CodeProof, ProvenLeak
from leaklab.proving.sandbox import OutOfTimeError, Sandbox
from leaklab.words import count, listing

if TYPE_CHECKING:
    from leaklab.proving.split_table import SplitTable

AUDIT_SPLITS = 3


class ProofReport(CodeProof):
    """It prints as a short summary, and a notebook shows it in full."""

    # Typed loosely so that the runs can start, and end, before scikit-learn is loaded here.
    table: Any = Field(None, description="The audit of the rows that the code read, on the split that it made.")
    not_audited: str = Field("", description="Why there is no `table`.")

    def to_html(self) -> str:
        """One file with no script or link."""
        from leaklab.reports.proof_html import proof_html

        return proof_html(self, self.table, self.not_audited)

    def _repr_html_(self) -> str:
        size = 'width="100%" height="760" style="border: 0"'
        return f'<iframe title="Leak Lab proof" sandbox {size} srcdoc="{escape(self.to_html())}"></iframe>'

    def __str__(self) -> str:
        def told(leak: ProvenLeak) -> str:
            return "\n    ".join(
                [f"{leak.named(self.path)}: {leak.code} {leak.message}", leak.source, leak.evidence, leak.fix]
            )

        table = [self.not_audited]
        if self.table:
            table = [f"[{check.code}] {check.message} {check.fix}" for check in self.table.found] or [
                self.table.summary
            ]
        sections = {
            "The table, on this split": table,
            "Notes": [told(note) for note in self.notes],
            "Not followed": [f"{doubt.named(self.path)}: {doubt.message}" for doubt in self.not_followed],
            f"Probes ({count(self.runs, 'run')})": [probe.sentence for probe in self.probes],
            "Stopped from": self.stopped,
        }
        lines = [self.summary, *(f"\n{told(leak)}" for leak in self.findings)]
        for heading, texts in sections.items():
            lines += ["", heading, *(f"  {text}" for text in texts)] if any(texts) else []
        return "\n".join([*lines, "", self.traceback.rstrip()] if self.traceback else lines)

    __repr__ = __str__


def prove(
    path: str | os.PathLike[str],
    arguments: Sequence[str] = (),
    *,
    python: str | os.PathLike[str] | None = None,
    seconds: float = USUAL_SECONDS,
    audit: bool = True,
    progress: RunProgress | None = None,
) -> ProofReport:
    """Run a script or notebook several times, with its held-out rows changed, and say what moved. This runs the code.

    `arguments` are the script's own, `python` is the one that it runs in, and `seconds` is the limit for all runs.
    `progress` is told in a sentence what each run changes. Raises LabError.
    """
    if isinstance(arguments, str):
        raise LabError('Give the arguments as a list, such as ["--seed", "1"].', field="arguments")
    deadline = time.monotonic() + seconds
    with (
        Sandbox(python) as sandbox,
        proved(Path(path), sandbox, list(map(str, arguments)), seconds, progress) as outcome,
    ):
        # Its memory is free again before the audit needs any.
        sandbox.close()
        report = ProofReport(**dict(outcome.proof))
        if not audit or not outcome.held_out:
            return report
        from leaklab.proving.split_table import split_table

        table = split_table(outcome.held_out)
    if progress:
        progress("Auditing the table.")
    try:
        report.table = _audited(table, deadline)
    except LabError as error:
        report.not_audited = f"It was not audited. {error.message}"
    except OutOfTimeError:
        report.not_audited = "It was not audited, because the time ran out."
    if report.table and report.table.found:
        leaks = f"The table leaks on this split: {listing(check.title.lower() for check in report.table.found)}."
        code = f"{report.summary[0].lower()}{report.summary[1:]}"
        report.summary = f"{report.summary} {leaks}" if report.findings else f"{leaks} As for the code, {code}"
    return report


def _audited(table: "SplitTable | None", deadline: float) -> Any:
    def keep_time(share: float) -> None:
        if time.monotonic() > deadline:
            raise OutOfTimeError

    if table is None:
        raise LabError("It has no column with the test rows' labels.")
    keep_time(0)
    from leaklab.engine.table import TEST_PART
    from leaklab.library.audits import audit
    from leaklab.library.tables import with_column

    rows, part = with_column(table.rows, np.where(table.is_test, TEST_PART, "train"), "part", "part")
    found = audit(
        rows, table.target, progress=keep_time, part=part, known_before=table.unused, costs=False, splits=AUDIT_SPLITS
    )
    # The columns that the code does not use were spared here. Nobody was asked.
    found.answered = []
    return found

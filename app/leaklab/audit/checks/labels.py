"""An id, or a row's place in the file, that predicts the target. Neither should mean anything."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leaklab.audit import pictures
from leaklab.audit.bench import AuditRun, beats, effect, scores_of, strip, without
from leaklab.audit.checks import outcome, quoted
from leaklab.audit.checks.proxy import small_tree
from leaklab.audit.report import Check, CheckCode
from leaklab.audit.screening import links
from leaklab.audit.suggesting import likely_ids
from leaklab.engine.metrics import METRICS
from leaklab.engine.row_choice import SAMPLE_SEED
from leaklab.engine.rows import Array
from leaklab.engine.table import as_numbers, make_table
from leaklab.engine.words import listing

MOST_IDS = 3
ADVICE: dict[CheckCode, dict[str, str]] = {
    "id_column": {
        "why": "An id is only a label. If it predicts the target, it shows how the table was put together. "
        "New rows will not be numbered that way.",
        "fix": (
            "Keep it out of the features. Then ask how the ids were given out: other columns may share that history."
        ),
    },
    "row_order": {
        "why": "The file is sorted or collected in a way that follows the target. A row number would leak the answer, "
        "and the top of the file is unlike the bottom.",
        "fix": "Never use the row number as a feature. If the order is time, split by time. "
        "If it is not, shuffle before you split, and pass shuffle=True to KFold.",
    },
}


def check_ids(bench: AuditRun) -> Check:
    roles = bench.plan.roles
    taken = {roles.target, roles.subject, roles.time, bench.subject.column if bench.subject else None}
    names = likely_ids(bench.plan.info, {name for name in taken if name})
    if not names:
        besides = " but the subject's" if roles.subject or bench.subject else ""
        return outcome("id_column", "not_applicable", f"No column{besides} looks like an id.")
    checks = []
    for name in names[:MOST_IDS]:
        values = bench.dataset.frame[name]
        is_text = bench.plan.info.by_name[name].type == "text"
        label = f"{quoted(name)}, in sorted order" if is_text else quoted(name)
        checks.append(_check(bench, "id_column", _ranks(values) if is_text else as_numbers(values), label, name))
    if len(names) > MOST_IDS:
        bench.notes["ids"] = f"These also look like ids, and were not tried: {listing(names[MOST_IDS:])}."
    found = [check for check in checks if check.status == "found"]
    return (found or checks)[0].model_copy(update={"columns": [check.columns[0] for check in found or checks]})


def check_row_order(bench: AuditRun) -> Check:
    return _check(bench, "row_order", np.arange(len(bench.dataset.frame)) + 1.0, "the row number", None)


def _ranks(text: "pd.Series[Any]") -> Array:
    """Sorted as people count, so that P9 comes before P10."""
    padded = text.str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
    return np.where(text.isna(), np.nan, pd.factorize(padded, sort=True)[0] + 1.0)


def _check(bench: AuditRun, code: CheckCode, values: Array, label: str, column: str | None) -> Check:
    table, frame = bench.table, bench.dataset.frame
    # Always giving the commonest answer has an F1 near 0, which any random guess would beat.
    metric_name = "balanced_accuracy" if bench.plan.roles.metric == "f1" else bench.plan.roles.metric
    assert metric_name is not None
    metric, shown = METRICS[metric_name], quoted(column) if column else "the row number"
    # Copies of a row would show through any label that they share, and they have a check of their own.
    rows = table.source_rows
    if column is not None and not frame[column].is_unique:
        rows = rows[~pd.DataFrame({"id": values[rows], "content": table.content_of}).duplicated().to_numpy()]
    rows = np.sort(np.random.RandomState(SAMPLE_SEED).permutation(rows)[: bench.plan.sample])
    added = "position"
    while added in frame.columns:
        added += "_"
    dataset = bench.changed(pd.concat([frame.iloc[rows], pd.Series(values, name=added).iloc[rows]], axis=1))
    wider = replace(bench, plan=replace(bench.plan, info=dataset.info), dataset=dataset)
    tree = small_tree(bench)
    [alone] = wider.run(wider.recipe((added,), tree, metric=metric_name))
    seen = (
        f"From {shown} alone, a decision tree scores {metric.show(alone.mean)}. "
        f"Always answering {alone.baseline_label} scores {metric.show(alone.baseline)}."
    )
    about: dict[str, Any] = {
        "columns": [column] if column else [],
        "evidence": {"alone": alone.mean, "baseline": alone.baseline},
        "metric": metric_name,
    }
    # Coarse bins show a trend, and fine ones show short runs.
    column_alone = make_table(dataset, alone.recipe)
    real = any(links(column_alone, bins)[added].is_real() for bins in (4, 20, 200))
    if not (real and beats(scores_of(alone), [split.baseline for split in alone.splits], metric)):
        return outcome(code, "clear", f"{seen} The tree has no advantage beyond luck.", **about)
    features = without(bench.features, column or added)
    both = wider.run(*(wider.recipe(names, tree, metric=metric_name) for names in ((*features, added), features)))
    scores = [
        strip(f"With {shown}", tree.title, "leak", scores_of(both[0])),
        strip("Without it", tree.title, "honest", scores_of(both[1])),
        strip(f"{shown[0].upper()}{shown[1:]} alone", tree.title, "plain", scores_of(alone)),
    ]
    return outcome(
        code,
        "found",
        f"{seen} It is {'one' if column in bench.features else 'not one'} of the features now.",
        scores,
        effect=effect(scores[0], scores[1], metric, f"With {shown} as a feature", "Without it"),
        baseline=alone.baseline,
        picture=pictures.against_target(
            values[table.source_rows], label, table, bench.plan.target, bench.held_out(table)
        ),
        **ADVICE[code],
        **about,
    )

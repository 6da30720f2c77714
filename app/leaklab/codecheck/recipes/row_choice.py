"""Which rows a recipe uses: their source, their gaps, a sample of them, and their copies."""

import re
from typing import Any

from leaklab.codecheck import rows as sets
from leaklab.codecheck.evaluation import Evaluation
from leaklab.codecheck.knowledge import blocks
from leaklab.codecheck.recipes.boundaries import name_subject
from leaklab.codecheck.recipes.notes import RecipeDraft
from leaklab.codecheck.report import GapFilter
from leaklab.codecheck.row_order import time_column
from leaklab.codecheck.trace import Event, Kind, Trace
from leaklab.codecheck.values import Data

SMALLEST_SAMPLE = 10


def name_rows(evaluation: Evaluation, trace: Trace, roles: dict[str, Any], reading: RecipeDraft) -> None:
    source = evaluation.train[0].source.call if evaluation.train else None
    if source and source.name in blocks.DATASETS:
        roles["dataset"] = blocks.DATASETS[source.name]
    elif source and source.name.startswith("read_") and isinstance(path := source.constant(0), str):
        reading.file = re.split(r"[/\\]", path)[-1][:100]
    for cut, _ in set(sets.sides_of(evaluation.train)) & set(sets.sides_of(evaluation.test)):
        if cut.kind != "folds" and not _name_sample(cut, trace, roles):
            reading.note("filter")
    for event in trace.each(evaluation.prediction.model_shaped & trace.of_kind(Kind.TIDY)):
        if event.call.name == "drop_duplicates" and not sets.overlap(event.rows, evaluation.test):
            reading.note("late_copies", event.site)
        elif event.call.name == "drop_duplicates" and _keeps_one_for_each(event.call.constant(0, "subset"), roles):
            reading.note("filter", event.site)
        elif event.call.name == "drop_duplicates":
            roles["drop_copies"] = True
            if evaluation.labels and not evaluation.labels.total & event.bit:
                reading.note("copies_in_target", event.site)
            _name_copies(event.call.constant(0, "subset"), roles)
        elif event.call.name == "dropna":
            _name_gaps(event, trace, roles, reading)


def _name_sample(cut: sets.Cut, trace: Trace, roles: dict[str, Any]) -> bool:
    """Whether the lab's own sampler made this cut. The families that it is given say which roles there are."""
    if (sample := trace.sample) is None or cut.site.statement not in sample.body:
        return False
    family, size = sample.call.get(0, "family"), sample.call.constant(2, "size")
    if not isinstance(family, Data) or type(size) is not int or size < SMALLEST_SAMPLE:
        return False
    roles["sample"] = size
    if family.frame:
        _name_copies(list(family.names or ()), roles)
        return True
    if family.names:
        name_subject(family.names[0], trace, roles)
    is_sorted = any(event.call.name == "sort_values" for event in trace.events[: sample.time])
    if is_sorted and (time := time_column(trace)):
        roles["time"] = time
    return True


def _keeps_one_for_each(compared: Any, roles: dict[str, Any]) -> bool:
    """Rows that agree only in a column such as an id are no copies."""
    names = compared if isinstance(compared, list) else [compared]
    return len(names) == 1 and isinstance(names[0], str) and roles.get("features") != names


def _name_copies(compared: Any, roles: dict[str, Any]) -> None:
    if isinstance(compared, list) and roles.get("target") in compared:
        names = [name for name in compared if isinstance(name, str) and name != roles["target"]]
        if names and names != roles.get("features"):
            roles["copy_columns"] = list(dict.fromkeys(names))


def _name_gaps(event: Event, trace: Trace, roles: dict[str, Any], reading: RecipeDraft) -> None:
    """The builder drops rows that have no target, subject or time."""
    subset = event.call.constant(None, "subset")
    names = subset if isinstance(subset, list) else [subset]
    others = [name for name in names if name is None or name not in (roles.get("target"), roles.get("subject"))]
    if (roles.get("dataset"), names) == ("penguins_full", ["body_mass_g"]):
        roles["dataset"] = "penguins"
    elif (time := time_column(trace)) and others == [time]:
        roles["time"] = time
    elif others:
        is_plain = event.call.constant(None, "how", default="any") == "any" and not event.call.get(None, "thresh")
        is_plain &= event.call.constant(0, "axis", default=0) in (0, "index") and "dataset" not in roles
        if is_plain and (subset is None or all(isinstance(name, str) for name in names)):
            reading.gaps.append(
                GapFilter(columns=list(event.reads or ()) if subset is None else names, without=sorted(event.absent))
            )
            reading.note("gaps")
        else:
            reading.note("filter")

"""One step's place in the exported code, and the lines that fit a transform there by hand."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from leaklab.engine.shape import Shape
from leaklab.engine.writing.source import Expression, SourceWriter, one_line, quoted


class Variables:
    """Names such as X_train and y_train, by role."""

    def __init__(self, roles: Iterable[str], suffix: str = "") -> None:
        self.suffix = suffix
        self.names = {role: role + suffix for role in roles}

    def __getitem__(self, role: str) -> str:
        return self.names[role]

    def at(self, role: str, rows: str, *, frames: bool) -> str:
        """Some rows of it, by position."""
        return f"{self[role]}{'.iloc' if frames and role == 'X' else ''}[{rows}]"

    def rewrite(self, role: str) -> str:
        """The name for a new value. After a change of `suffix`, the old variable is left as it was."""
        self.names[role] = role + self.suffix
        return self.names[role]


if TYPE_CHECKING:
    from leaklab.engine.recipe import Recipe

TARGET_SCALER = "target_scaler"
SKIPPED = "the test rows skip this step, so the model gets them unchanged."
REFITTED = {
    "all_at_once": "this learns again from the test rows, so their units differ.",
    "by_group": "this learns again from each group, so each has its own units.",
    "by_class": "this learns again from each class, so each has its own units.",
    "batches": "this learns again from each batch, so each has its own units.",
    "one_at_a_time": "this learns again from each single row, with nothing to compare.",
}


def subjects_in(frame: str, recipe: "Recipe") -> str:
    """Code for each row's subject."""
    column = f"{frame}[{quoted(str(recipe.subject))}]"
    if recipe.subject_separator is None:
        return column
    return f"{column}.astype(str).str.rsplit({quoted(recipe.subject_separator)}, n=1).str[0]"


@dataclass
class StepCode:
    """`test` is None above the boundary, where no rows are held back yet."""

    source: SourceWriter
    shape: Shape
    name: str
    seed: str
    frames: bool
    """X is a DataFrame, not an array."""
    train: Variables
    test: Variables | None
    estimator: Callable[[], Expression]
    reads_labels: bool
    keeps_width: bool
    mistake: str | None
    """What is wrong with its place."""

    def mark(self) -> None:
        self.source.mark(self.mistake)

    def named(self) -> str:
        """The estimator, in a variable unless it is short and used once."""
        made = self.estimator()
        once = self.test is None and len(one_line(made)) < 40
        return one_line(made) if once else self.source.assign(self.name, made)

    def write_transform(self, treatment: str) -> None:
        source, train, test, name = self.source, self.train, self.test, self.named()
        self.mark()
        source.mark(SKIPPED if test and treatment == "skip" else None)
        fitting = self._fit_transform(name, train)
        source.assign(train.rewrite("X"), fitting)
        if test is None:
            return
        if treatment == "transform":
            source.assign(test["X"], f"{name}.transform({test['X']})")
        elif treatment == "refit":
            self._write_refit(test)
        elif self.frames:
            source.assign(test["X"], f"{test['X']}[{train['X']}.columns]")

    def _write_refit(self, test: Variables) -> None:
        source, mode, X = self.source, self.shape.recipe.arrival.mode, test["X"]
        if mode == "all_at_once":
            source.mark(REFITTED[mode])
            source.assign(X, self._fit_transform(self.name, test))
            return
        into = X if self.keeps_width and not self.frames else "refitted"
        if self.frames:
            source.assign(into, "[]")
        elif into != X:
            width = f"{self.train['X']}.shape[1]"
            source.assign(into, f"{source.module('numpy')}.empty_like({self.train['X']}, shape=(len({X}), {width}))")
        header, batch = self._batches(test)
        with source.block(header):
            source.assign("batch", batch)
            source.mark(REFITTED[mode])
            refitting = self._fit_transform(self.name, test, "batch")
            source.line(f"{into}.append({refitting})" if self.frames else f"{into}[batch] = {refitting}")
        if into != X:
            source.assign(X, f"{source.module('pandas')}.concat({into}).loc[{X}.index]" if self.frames else into)

    def _batches(self, test: Variables) -> tuple[str, str]:
        """The head of a loop over the arriving batches, and the rows of one batch."""
        arrival = self.shape.recipe.arrival
        if arrival.mode == "one_at_a_time":
            return f"for row in range(len({test['X']}))", "[row]"
        if arrival.mode == "batches":
            size = arrival.batch_size
            return f"for start in range(0, len({test['X']}), {size})", f"slice(start, start + {size})"
        name, labels = ("group", test["groups"]) if arrival.mode == "by_group" else ("label", test["y"])
        return f"for {name} in {self.source.module('numpy')}.unique({labels})", f"{labels} == {name}"

    def _fit_transform(self, name: str, side: Variables, rows: str | None = None) -> str:
        roles = ("X", "y") if self.reads_labels else ("X",)
        arguments = (side.at(role, rows, frames=self.frames) if rows else side[role] for role in roles)
        return f"{name}.fit_transform({', '.join(arguments)})"

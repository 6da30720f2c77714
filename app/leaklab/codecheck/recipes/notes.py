"""What a recipe says about the ways in which it differs from the code."""

from dataclasses import dataclass, field
from typing import Any

from leaklab.codecheck.parsing import Cell
from leaklab.codecheck.report import GapFilter, Omission
from leaklab.codecheck.rows import Site
from leaklab.words import shorten

_NOTES = {
    "no_model": "No scored model was found, so there is nothing to measure.",
    "other_model": "The builder has no block for {0}, so it cannot run this code.",
    "too_long": "This has more steps than the builder's {0}.",
    "one_of_many": "The code scores several models. The recipe takes this one, {0}.",
    "alike": "{0} has no block of its own. The nearest one stands in.",
    "left_out": "{0} is left out: no block does that.",
    "by_hand": "What this does to the columns is left out.",
    "setting": "The setting {0} is left at the builder's own value.",
    "one_choice": "The code tries several steps here. The recipe takes only {0}.",
    "met_before": "The builder never lets a model meet its test rows in this way, so it does not measure this leak.",
    "columns": "The columns that this takes are not known, so the block takes all that suit it.",
    "features": "The features are picked in a way that cannot be read, so the builder may use more columns.",
    "new_columns": "The code makes {0}, which the builder leaves out.",
    "order": "The builder puts the columns in another order, which changes this model's random draws.",
    "target": "The target's name is not in the code. Pick it in the builder.",
    "filter": "The code uses only some rows. The builder uses all.",
    "gaps": "The code drops the rows that have gaps. No block does, so a table that is added here loses them first.",
    "late_copies": "This drops copies among the training rows only. The builder drops them before the split, or never.",
    "split": "These rows are held back in a way that the builder lacks. It splits at random.",
    "not_latest": "These folds may not test on the latest rows. The builder's do.",
    "window_order": "The rows are not in time order here. The builder sorts them for this window.",
    "dropped": "The code drops {0} and then asks for it, so it would stop. The builder uses it.",
    "copies_in_target": "This drops copies from the features, but maybe not from the target. The builder does both.",
    "size": "The share of rows held back is not known, so it is the builder's own.",
    "folds": "The builder cuts its folds in another way.",
    "batches": "This is fitted again on parts of the test rows. The builder refits on all of them at once.",
    "metric": "The builder has no {0}, and uses its own score.",
}
_STAND_INS = ("one_of_many", "alike", "setting", "order", "size", "folds", "batches")
"""With these the recipe still has every step of the code, on the same rows and columns."""


@dataclass
class RecipeDraft:
    cells: list[Cell]
    script: str
    recipe: dict[str, Any] | None = None
    file: str | None = None
    notes: list[str] = field(default_factory=list)
    gaps: list[GapFilter] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)

    def note(self, code: str, site: Site | None = None, value: object = "") -> None:
        text = _NOTES[code].format(name := shorten(str(value), 120))
        if site:
            place = self.cells[site.cell].named(site.place[1], self.script)
            text = f"{place[0].upper()}{place[1:]}: {text}"
        if len(self.notes) < 30 and text not in self.notes:
            self.notes.append(text)
            if code not in _STAND_INS:
                self.omissions.append(
                    Omission(code="filter" if code == "gaps" else code, line=site.place[1] if site else None, name=name)
                )

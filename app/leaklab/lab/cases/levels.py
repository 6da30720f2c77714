"""A case of any level, from its seed."""

from random import Random

from leaklab.lab.cases.case import CLEAN_SHARE, Case, case_of
from leaklab.lab.cases.faults import THEMES, Theme
from leaklab.lab.cases.notebooks.case import NotebookCase, notebook_case
from leaklab.lab.cases.seeds import NOTEBOOK_LEVEL, at_level, level_of

SHORT_SEEDS = 100_000


def any_case(seed: int) -> Case | NotebookCase:
    return notebook_case(seed) if level_of(seed) == NOTEBOOK_LEVEL else case_of(seed)


def fresh_seed(level: int, theme: Theme | None = None) -> int:
    """A short public seed. On a theme, one of the case's faults belongs to it, unless the case is clean."""
    dice = Random()
    clean = dice.random() < CLEAN_SHARE
    while True:
        seed = at_level(dice.randrange(SHORT_SEEDS), level)
        if theme is None or level == NOTEBOOK_LEVEL:
            return seed
        if not case_of(seed).faults if clean else set(case_of(seed).faults) & set(THEMES[theme]):
            return seed

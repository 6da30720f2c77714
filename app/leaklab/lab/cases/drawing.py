"""What the tables of all levels are drawn with."""

from random import Random

import numpy as np

from leaklab.engine.rows import Array
from leaklab.lab.cases.stories.story import Numbers

NEWCOMERS = 2000
FAMILY_LIKENESS, FAMILY_LUCK = 0.98, 0.9
"""The share of a column, and of what no column explains, that the rows of one family have in common."""


def random_state(dice: Random) -> np.random.RandomState:
    """The older generator, whose numbers NumPy promises never to change."""
    return np.random.RandomState([dice.getrandbits(32) for _ in range(4)])


def in_units(standard: Array, numbers: Numbers) -> Array:
    values: Array = numbers.mean + numbers.pull * numbers.spread * standard
    return values.clip(0, numbers.most).round(numbers.decimals)


def labels(name: str, numbers: Array) -> Array:
    return np.array([f"{name[0].upper()}{number}" for number in numbers.tolist()])

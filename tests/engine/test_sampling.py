"""A sample keeps related rows together, so a leak between them is still there to see."""

import numpy as np
import pandas as pd

from leaklab.datasets.describe import describe
from leaklab.engine.export import script
from leaklab.engine.run import open_split, run
from tests.engine.export.running import execute, numbers_in
from tests.support.building import block, recipe

NEAREST = block("knn", n_neighbors=1)
RANDOM = np.random.RandomState(0)


def sampled(frame, *steps, **roles):
    """The result on 1,000 rows. Its export gets the same."""
    dataset = describe(frame, id="t", origin="uploaded", target="y")
    asked = recipe("t", *steps, sample=1000, splits=3, **roles)
    result = run(asked, dataset)
    assert numbers_in(execute(script(asked, dataset.info), dataset)[0]) == [round(result.mean, 4)]
    return result, frame.iloc[open_split(asked, dataset).table.source_rows]


def test_subjects_stay_whole():
    who = RANDOM.permutation(np.arange(20_000) // 4)
    levels, labels = RANDOM.normal(size=(5000, 3)), RANDOM.randint(0, 2, 5000)
    frame = (
        pd.DataFrame(levels[who] + RANDOM.normal(0, 0.01, (20_000, 3))).add_prefix("x").assign(who=who, y=labels[who])
    )
    result, rows = sampled(frame, "split", NEAREST, subject="who")
    assert rows["who"].value_counts().tolist() == [4] * 250
    assert result.mean > 0.95 > 0.6 > result.honest_mean


def test_a_few_huge_subjects_all_get_into_the_sample():
    frame = pd.DataFrame({"x": range(10_000), "site": np.arange(10_000) // 2000, "y": RANDOM.randint(0, 2, 10_000)})
    assert sampled(frame, "split", NEAREST, subject="site")[1]["site"].nunique() == 5


def test_time_is_drawn_in_runs():
    t = RANDOM.permutation(20_000)
    frame = pd.DataFrame({"t": t, "x": t, "y": np.sin(t / 9)})
    result, rows = sampled(frame, "split", NEAREST, time="t")
    assert (np.diff(np.sort(rows["t"])) == 1).mean() > 0.97
    assert result.mean > 0.9 > 0 > result.honest_mean


def test_copies_stay_together_and_can_then_be_dropped():
    once = pd.DataFrame({"x": RANDOM.permutation(7000), "y": RANDOM.randint(0, 2, 7000)})
    frame = pd.concat([once] * 3, ignore_index=True)
    (kept, rows), (dropped, firsts) = (sampled(frame, "split", NEAREST, drop_copies=drop) for drop in (False, True))
    assert set(rows["x"]) == set(firsts["x"]) and len(rows) == 3 * len(firsts)
    assert kept.mean > 0.9 > 0.65 > dropped.mean


def test_unrelated_rows_are_drawn_one_by_one():
    _, rows = sampled(pd.DataFrame({"x": range(3000), "y": np.arange(3000) % 2}), "split", NEAREST)
    assert rows["x"].tolist() == sorted(np.random.RandomState(0).choice(3000, 1000, replace=False))

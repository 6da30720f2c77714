"""A run that reuses stored splits equals one that computes them all."""

from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings

from leaklab.datasets.builtin import load_built_in
from leaklab.engine.fitting import Fitter
from leaklab.engine.run import run
from leaklab.lab.jobs.split_cache import SplitFile
from tests.support.building import recipe
from tests.support.recipes import dataset_of, recipes, runnable


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return SplitFile(tmp_path_factory.mktemp("splits") / "splits.sqlite3", 10**7, "version")


@settings(max_examples=15)
@given(recipes())
def test_known_splits_change_no_result(known, drawn):
    dataset, first = dataset_of(drawn), drawn.changed(seed=5, splits=3)
    following = first if first.folds_are_splits else first.changed(seed=6)
    runnable(run, first, replace(dataset, known_splits=known))
    assert runnable(run, following, replace(dataset, known_splits=known)) == run(following, dataset)


@pytest.mark.parametrize(
    ("change", "fitted"),
    [
        ({"seed": 1}, 2),
        ({"splits": 23}, 4),
        ({"arrival": {"mode": "batches"}}, 1),
        ({"metric": "f1"}, 20),
        ({"seed": 50}, 20),
    ],
)
def test_only_the_first_split_and_the_new_ones_are_fitted(tmp_path, monkeypatch, change, fitted):
    wine = replace(load_built_in("wine"), known_splits=SplitFile(tmp_path / "splits", 10**6, "version"))
    run(recipe("wine", "split", "ridge"), wine)
    entries, trial = [], Fitter.trial
    monkeypatch.setattr(Fitter, "trial", lambda fitter, entry: entries.append(entry) or trial(fitter, entry))
    run(recipe("wine", "split", "ridge", **change), wine)
    assert len(entries) == fitted


def test_the_file_is_bounded_versioned_and_survives_damage(tmp_path):
    path, body = tmp_path / "splits", bytes(range(256))
    file = SplitFile(path, 100_000, "one")
    for batch in range(30):
        file.put({f"{batch} {i}": body for i in range(50)})
    with closing(SplitFile(path, 100_000, "two")) as newer:
        assert (file.get(["0 0", "29 49"]), newer.get(["29 49"])) == ({"29 49": body}, {})
    file.close()
    assert path.stat().st_size < 150_000
    path.write_bytes(b"x" * 9000)
    assert file.get(["29 49"]) == {}
    file.put({"again": body})
    assert file.get(["again"]) == {"again": body}

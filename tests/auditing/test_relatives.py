"""Subjects and near copies are found on all the rows, kept on one side, and handed over as groups."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import leaklab
from leaklab.datasets.relatives import same_rows
from leaklab.library.tables import open_table
from tests.auditing.tables import audited, clean, found, recordings


def customers(people, noise=0.03, each=5):
    """No column names the customer, and the label is a coin's."""
    rng = np.random.default_rng(0)
    person = rng.permutation(np.arange(people).repeat(each))
    values = rng.normal(size=(people, 8))[person] + noise * rng.normal(size=(len(person), 8))
    return pd.DataFrame(values.round(3)).add_prefix("x").assign(y=rng.integers(0, 2, people)[person]), person


@pytest.mark.parametrize("people", [60, 3_000, pytest.param(60_000, marks=pytest.mark.slow)])
def test_near_copies_are_found_before_a_sample_parts_them(people):
    frame, person = customers(people)
    report, _ = audited(frame, splits=3)
    assert found(report) == ["duplicate_rows"] and adjusted_rand_score(person, report.groups) > 0.95
    assert report.steps[0].mean > 0.8 and report.mean < 0.62
    if people < 60_000:
        assert leaklab.run(report.recipe, frame).mean == report.mean


def test_relatives_in_a_crowded_table_show_by_their_target():
    report, _ = audited(customers(4_000, noise=0.2)[0], splits=3)
    assert found(report) == ["duplicate_rows"] and report.steps[0].mean > 0.75 > 0.62 > report.mean


def test_near_copies_of_texts():
    rng = np.random.default_rng(0)
    words = [f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    texts = [" ".join(rng.choice(words, 15)) for _ in range(60)]
    frame = clean(180).assign(y=rng.integers(0, 2, 60).repeat(3))
    frame["text"] = [text + ending for text in texts for ending in ("", " thanks", " best wishes")]
    report, _ = audited(frame.sample(frac=1, random_state=0), splits=2)
    assert found(report) == ["duplicate_rows"] and np.bincount(report.groups).tolist() == [3] * 60
    frame["text"] = [" ".join(rng.choice(words, 15)) for _ in range(180)]
    assert audited(frame.sample(frac=1, random_state=0), splits=2)[0].groups is None


def test_rows_that_agree_in_all_but_one_column_are_mentioned():
    frame = clean(80, regression=True).loc[np.arange(80).repeat(4)].assign(weeks=[1, 2, 4, 8] * 80)
    report, _ = audited(frame.assign(y=frame.y + 2 * frame.weeks).sample(frac=1, random_state=0), splits=2)
    assert found(report) == [] and any("all but “weeks”" in note for note in report.notes)
    assert len(set(report.groups)) == 80


def test_a_subject_that_has_every_class():
    rng = np.random.default_rng(0)
    writer, sign = np.arange(14).repeat(24), np.tile(np.arange(4).repeat(6), 14)
    values = rng.normal(size=(14, 4, 6))[writer, sign] + 0.15 * rng.normal(size=(336, 6))
    frame = pd.DataFrame(values).add_prefix("x").assign(w=writer, y=sign).sample(frac=1, random_state=0)
    report, checks = audited(frame, splits=3)
    assert found(report) == ["subject_overlap"] and checks["subject_overlap"].columns == ["w"] and report.mean < 0.5


def test_a_count_of_days_is_no_subject():
    days = np.random.default_rng(0).exponential(120, 1500).astype(int)
    frame = clean(1500).assign(obs=days, band=np.digitize(days, [60, 200]))
    assert audited(frame.assign(y=frame.a * 40 + 60 > days), splits=2)[0].likely_subjects == []


@pytest.mark.slow
def test_splits_by_subject_keep_both_classes_or_there_is_no_mean():
    frame = recordings(20)
    person = frame.name.str[5:7].astype(int)
    report, _ = audited(frame.assign(y=person < 4), model="svm", metric="roc_auc")
    assert report.steps[-1].label == "Only new subjects"
    assert leaklab.run(report.recipe, frame.assign(y=person < 4)).mean == report.mean
    report, _ = audited(frame.assign(y=person < 1), model="svm", metric="roc_auc", subject="name")
    assert report.status == "found" and report.steps and report.mean is None


@pytest.mark.parametrize("seed", range(5))
def test_same_rows_agrees_with_pandas(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.choice([0.0, -0.0, 1.5, np.nan], 90), "b": rng.choice(["u", "v", None], 90)})
    dataset = open_table(frame.assign(c=rng.integers(0, 6, 90)), "table").dataset
    groups = dataset.frame.groupby(list("abc"), dropna=False).ngroup().tolist()
    assert same_rows(dataset, list("abc"), np.arange(90)).tolist() == [groups.index(one) for one in groups]


@pytest.mark.slow
def test_at_most_one_in_forty_clean_tables_raises_an_alarm():
    alarms = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        rows = int(rng.choice([60, 150, 400, 1200]))
        frame = clean(rows, seed, regression=True).assign(
            id=np.arange(rows),
            day=pd.Timestamp("2023") + pd.to_timedelta(np.sort(rng.integers(0, 700, rows)), "D"),
            shop=rng.choice([f"shop {number}" for number in range(rng.integers(3, 40))], rows),
            age=rng.integers(18, 80, rows),
            visits=rng.poisson(0.7, rows),
            spent=rng.exponential(50, rows).round(2) * (rng.random(rows) < 0.4),
            rating=np.where(rng.random(rows) < 0.3, np.nan, rng.integers(1, 6, rows)),
            member=rng.random(rows) < 0.1,
        )
        signal = frame.y + frame.age / 20 + frame.visits / 2 + frame.spent / 60 + frame.member
        targets = [signal, signal > signal.median(), signal > signal.quantile(0.88), pd.qcut(signal, 4, labels=False)]
        alarms += [seed] if audited(frame.assign(y=targets[seed % 4]), splits=None)[0].found else []
    assert len(alarms) <= 1, alarms

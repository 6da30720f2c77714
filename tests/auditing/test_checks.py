"""Copies, subjects, time and order: each check fires on its fault, and stays quiet without it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import leaklab
from leaklab.auditing.orders import drifts
from leaklab.auditing.screening import Screen
from leaklab.library.tables import open_table
from tests.auditing.tables import audited, clean, found, heater_log, recordings


@pytest.mark.parametrize("regression", [False, True])
def test_a_clean_table_raises_nothing_and_is_not_declared_safe(regression):
    rng = np.random.default_rng(1)
    frame = clean(regression=regression).assign(
        id=np.arange(300),
        date=pd.date_range("2024-01-01", periods=300),
        customer_id=rng.integers(0, 60, 300),
        city=rng.choice([f"city {letter}" for letter in "abcdefghijklmnopqrst"], 300),
    )
    report, checks = audited(frame)
    assert [check.status for check in checks.values()] == ["clear"] * 6 and len(report.steps) == 1
    assert "does not prove" in report.summary and "no leak" not in report.model_dump_json().lower()


def test_what_cannot_be_checked_is_told_from_what_is_clear():
    report, checks = audited(clean()[["a", "y"]])
    skipped = [code for code, check in checks.items() if check.status == "not_applicable"]
    assert sorted(skipped) == ["id_column", "subject_overlap", "target_proxy", "time_shuffled"]
    assert all(any(checks[code].message in text for text in report.not_checked) for code in skipped)


@pytest.mark.parametrize("roles", [{}, {"subject": "name"}, {"subject": "name", "subject_separator": "_"}])
def test_subjects_in_a_prefix_score_as_in_scikit_learn(roles):
    frame = recordings()
    report, checks = audited(frame, model="knn", **roles)
    check, model = checks["subject_overlap"], make_pipeline(StandardScaler(), KNeighborsClassifier())

    def score(splitter, **groups):
        cuts = [next(splitter(1, test_size=0.3, random_state=seed).split(frame, **groups)) for seed in range(5)]
        return cross_val_score(model, frame[list("abcdef")], frame.y, cv=cuts).mean()

    assert found(report) == ["subject_overlap"] and check.evidence["subjects"] == 40
    assert check.guessed == ("guessed" in check.message) == ("subject_separator" not in roles)
    assert check.score_with == pytest.approx(score(ShuffleSplit))
    assert report.mean == check.score_without == pytest.approx(score(GroupShuffleSplit, groups=frame.name.str[:7]))


@pytest.mark.parametrize("name", ["patient_nbr", "plant"])
def test_a_subject_is_found_by_its_rows_and_before_a_category_named_like_an_id(name):
    rng = np.random.default_rng(0)
    frame = recordings().drop(columns="name").assign(ward_id=rng.integers(0, 15, 240), age=rng.integers(20, 60, 240))
    frame[name] = rng.permutation(9000)[:40].repeat(6)
    report, checks = audited(frame.sample(frac=1, random_state=0))
    assert found(report) == ["subject_overlap"] and checks["subject_overlap"].columns == [name]
    assert report.recipe.subject == name and name in {one.column for one in report.left_out}


def test_a_whole_number_that_measures_something_is_no_subject():
    rng = np.random.default_rng(0)
    size = rng.integers(20, 80, 300)
    frame = pd.DataFrame({"size": size, "weight": size + rng.normal(size=300), "y": size + rng.normal(0, 6, 300)})
    report, _ = audited(frame, splits=2)
    assert report.likely_subjects == [] and found(report) == []


def test_guessing_can_be_turned_off():
    _, checks = audited(recordings().assign(day=np.arange(240)), guess=[], splits=2)
    assert checks["subject_overlap"].status == checks["time_shuffled"].status == "not_applicable"


def test_time_order_is_found_and_what_is_said_to_be_left_out_is():
    frame = heater_log()
    report, checks = audited(frame)
    check = checks["time_shuffled"]
    assert check.status == "found" and check.guessed and check.columns == ["Time (sec)"]
    assert check.score_with > 0.8 > check.score_without == report.mean
    assert abs(np.mean([point.test for point in check.picture.points]) - 0.3) < 0.1
    used = leaklab.run(report.recipe, frame).recipe.features
    assert {one.column for one in report.left_out} == set(frame) - {*used, "y"}


def test_a_named_time_is_judged_by_the_rows_and_says_which_it_used():
    day = np.where(np.arange(300) % 3, np.arange(300), np.nan)
    report, checks = audited(clean().assign(day=day), time="day", splits=2)
    assert found(report) == ["time_shuffled"] and "Only 200 of the 300 rows" in checks["time_shuffled"].message


@pytest.mark.parametrize("has_clock", [True, False])
def test_a_sample_of_a_drifting_sensor_keeps_neighbours(has_clock):
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 4))).ewm(span=800).mean()
    frame = walks.set_axis(list("abcy"), axis=1).assign(**{"time": np.arange(100_000)} if has_clock else {})
    report, _ = audited(frame, splits=5)
    assert "time_shuffled" in found(report) and report.steps[0].mean > 0.8 > 0.3 > report.mean
    assert leaklab.run(report.recipe, frame).mean == report.mean


def test_copies_are_counted_across_the_split_whatever_their_ids_and_their_cost_shows():
    frame = pd.concat([clean(100)] * 4, ignore_index=True).sample(frac=1, random_state=0).assign(id=np.arange(400))
    report, checks = audited(frame)
    check, (train, test) = checks["duplicate_rows"], train_test_split(frame.a, test_size=0.3, random_state=0)
    assert found(report) == ["duplicate_rows"] and "more than luck" in check.effect
    assert (check.evidence["copies"], check.evidence["test_rows_with_twin"]) == (300, test.isin(train).sum())


def test_copies_of_otherwise_unique_texts_are_no_chance():
    frame = clean(200)[["y"]].assign(text=[f"message {row**3}" for row in range(200)])
    assert found(audited(pd.concat([frame, frame.head(18)]).sample(frac=1, random_state=0))[0]) == ["duplicate_rows"]


def test_rows_that_coincide_by_chance_are_not_called_copies():
    rng = np.random.default_rng(0)
    flags = pd.DataFrame(rng.integers(0, 2, (300, 4)), columns=list("abcy"))
    months, fee = np.where(rng.random(600) < 0.3, 1, rng.integers(2, 70, 600)), rng.integers(380, 500, 600) / 20
    bills = pd.DataFrame(
        {"id": range(600), "months": months, "fee": fee, "sum": months * fee, "y": rng.random(600) < 0.4}
    )
    for frame in (flags, bills):
        check = audited(frame, splits=2)[1]["duplicate_rows"]
        assert check.status == "clear" and check.evidence["copies"] > 20


@pytest.mark.parametrize("label", ["{}", "P{}"])
def test_ids_given_out_by_class_are_found_in_a_shuffled_file(label):
    frame = clean().sort_values("y").assign(id=[label.format(row) for row in range(300)]).sample(frac=1, random_state=0)
    report, checks = audited(frame, splits=2)
    assert found(report) == ["id_column"] and checks["id_column"].columns == ["id"]


def test_a_file_sorted_by_class_gets_advice_and_no_finding():
    report, _ = audited(clean().sort_values("y"), splits=2)
    assert report.status == "nothing_seen" and any("Shuffle before you split" in note for note in report.notes)


@pytest.mark.parametrize(
    ("columns", "codes"),
    [
        ({"refund": [0, 0, 0, 20, 35, 50], "y": [0, 0, 0, 1, 1, 1]}, "target_proxy"),
        ({"x": [1, 1, 2, 2, 3, 3, 4, 4], "y": [0, 0, 1, 1, 0, 0, 1, 1]}, "duplicate_rows"),
    ],
)
def test_tables_small_enough_to_check_by_hand(columns, codes):
    report, _ = audited(pd.DataFrame(columns), splits=2)
    assert codes in found(report) and any("swing widely" in note for note in report.notes)


def test_a_tiny_table_is_not_called_clear_and_its_prices_are_no_classes():
    report, _ = audited(clean(10).assign(y=np.arange(10) * 7919 % 1000 * 100), splits=2)
    assert report.task == "regression" and "too small to judge" in report.summary


def test_the_engine_s_notes_are_shown():
    frame = pd.DataFrame({"x": np.arange(1, 41) * 1e-20, "y": ["a", "c"] * 20})
    kept = set.intersection(*(set(train_test_split(range(40), test_size=0.3, random_state=s)[0]) for s in (0, 1)))
    frame.loc[min(kept), "y"] = "b"
    notes = " ".join(audited(frame, scaler="minmax", splits=2)[0].notes)
    assert "No test set has a row of b" in notes and "unscaled" in notes


@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.slow
def test_a_table_listed_kind_by_kind_raises_no_alarm_where_the_features_tell_the_kinds(load):
    report, checks = audited(load(as_frame=True).frame, target="target")
    assert found(report) == [] and "Shuffle before you split" in checks["row_order"].message


def test_clear_checks_carry_their_scores():
    days = pd.date_range("2024-01-01", periods=120)
    frame = clean(120).assign(id=range(120), day=days, user=np.arange(120) % 30)
    report, checks = audited(frame, costs=True, splits=2)
    assert found(report) == []
    assert checks["time_shuffled"].score_with == report.mean and checks["time_shuffled"].score_without > 0.5
    assert checks["subject_overlap"].evidence["subjects"] == 30 and len(checks["subject_overlap"].scores) == 2


@pytest.mark.parametrize("asked", [{"metric": "accuracy"}, {"model": "logistic"}])
def test_whole_numbers_that_seldom_repeat_are_classes_where_the_request_needs_classes(asked):
    frame = clean(10).assign(y=[1, 2, 3, 4, 5, 6, 7, 1, 2, 3])
    assert audited(frame, splits=2, **asked)[0].task == "classification"


def test_a_term_and_a_file_sorted_in_blocks_are_not_taken_for_time():
    frame = clean(regression=True)
    term = frame.assign(time=12 * np.clip(frame.y.round() + 4, 1, 7))
    assert audited(term, splits=2)[0].likely_times == []
    blocks = frame.assign(block=frame.y < -1).sort_values(["block", "y"]).drop(columns="block")
    assert "time_shuffled" not in found(audited(blocks, splits=2)[0])


def test_the_order_within_a_year_is_no_drift():
    frame = clean(regression=True).assign(year=2000 + np.arange(300) % 5).sort_values(["year", "y"])
    screen = Screen.of(open_table(frame, "table").dataset, "y", has_classes=False)
    assert not drifts(screen, "year", list("abcde"))


def test_a_class_of_one_row_is_too_little_to_call_a_table_clear():
    report, checks = audited(clean(100).assign(y=np.arange(100) == 3), splits=2)
    assert "cannot be judged" in report.summary and checks["target_proxy"].status == "not_applicable"


def test_a_role_given_as_values_is_told_to_be_a_name():
    frame = clean(30)
    with pytest.raises(leaklab.LabError, match="subject is the name of one column, and this is a Series"):
        leaklab.audit(frame, "y", subject=frame.a)


def test_one_cause_is_found_once():
    frame = clean(regression=True).assign(year=2000 + np.arange(300) // 25, id=range(300))
    assert found(audited(frame.assign(y=frame.y + frame.index / 30), splits=2)[0]) == ["time_shuffled"]


def test_a_year_that_is_a_trait_is_no_clock():
    frame = clean(regression=True).assign(year=np.random.default_rng(1).integers(1990, 2020, 300))
    assert found(audited(frame.assign(y=frame.y + frame.year), splits=2)[0]) == []


def test_batches_that_no_column_explains_are_a_finding():
    frame, rng = clean(600, regression=True), np.random.default_rng(1)
    report, checks = audited(frame.assign(y=frame.y + 2.5 * rng.normal(size=30).repeat(20)))
    assert found(report) == ["row_order"] and checks["row_order"].score_with > report.mean + 0.3


def test_a_line_of_descriptions_accuses_nothing_and_is_named():
    frame = clean()
    frame.loc[7] = [np.nan] * 5 + ["Whether it worked"]
    report, _ = audited(frame, splits=2)
    assert found(report) == [] and any(note.startswith("Row 8 is the only one") for note in report.notes)

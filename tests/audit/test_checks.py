"""Each check fires on its fault, stays quiet without it, and says when it does not apply."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from leaklab.audit import plan
from leaklab.audit.pictures import MOST_POINTS
from leaklab.audit.plan import TEST_SIZE
from leaklab.audit.report import AuditRequest
from leaklab.audit.run import audit
from leaklab.audit.suggesting import likely_subjects, likely_times
from leaklab.engine.errors import RecipeError
from leaklab.engine.run import run
from tests.audit.tables import as_dataset, audited, clean, follow_up, found, heater_log, recordings


@pytest.mark.parametrize("regression", [False, True])
def test_a_clean_table_raises_nothing_and_is_not_declared_safe(regression):
    rng = np.random.default_rng(1)
    frame = clean(regression=regression).assign(
        id=np.arange(300),
        date=pd.date_range("2024-01-01", periods=300),
        city=rng.choice([f"city {letter}" for letter in "abcdefghijklmnopqrst"], 300),
    )
    report, checks = audited(frame)
    assert {check.status for check in checks.values()} == {"clear"}
    assert len(checks) == 6 and report.not_checked
    assert "does not prove" in report.summary and "no leak" not in report.model_dump_json().lower()


def test_what_cannot_be_checked_is_told_from_what_is_clear():
    report, checks = audited(clean()[["a", "y"]].round(6).drop_duplicates("a"))
    skipped = [code for code, check in checks.items() if check.status == "not_applicable"]
    assert sorted(skipped) == ["id_column", "subject_overlap", "target_proxy", "time_shuffled"]
    assert all(any(checks[code].message in text for text in report.not_checked) for code in skipped)


@pytest.mark.parametrize("roles", [{}, {"subject": "name"}, {"subject": "name", "subject_separator": "_"}])
def test_subjects_in_a_prefix_score_as_in_scikit_learn(roles):
    frame = recordings()
    report, checks = audited(frame, **roles)
    check, model = checks["subject_overlap"], make_pipeline(StandardScaler(), KNeighborsClassifier())

    def score(splitter, **groups):
        cuts = [next(splitter(1, test_size=0.3, random_state=seed).split(frame, **groups)) for seed in range(6)]
        return cross_val_score(model, frame[list("abcdef")], frame.y, cv=cuts).mean()

    assert found(report) == ["subject_overlap"]
    assert check.evidence["subjects"] == 40
    assert check.guessed == ("guessed" in check.message) == ("subject_separator" not in roles)
    assert check.score_with == pytest.approx(score(ShuffleSplit))
    assert check.score_without == pytest.approx(score(GroupShuffleSplit, groups=frame.name.str[:7]))
    assert report.mean == check.score_without


def test_guessing_can_be_turned_off():
    _, checks = audited(recordings().assign(day=np.arange(240)), guess=[])
    assert checks["subject_overlap"].status == checks["time_shuffled"].status == "not_applicable"


def test_suggestions_tell_subjects_and_moments_from_lookalikes():
    rng, rows = np.random.default_rng(0), np.arange(200)
    frame = clean(200).assign(
        patientID=rows // 4,
        patient_age=rng.integers(20, 80, 200),
        code=[f"item_{row}" for row in rows],
        colour=rng.choice(["red", "blue"], 200),
        reaction_time=rng.random(200),
        birth_date=pd.date_range("1980-01-01", periods=200),
        year=rng.integers(2000, 2020, 200),
    )
    assert [one.column for one in likely_subjects(as_dataset(frame), "y")] == ["patientID"]
    assert [one.column for one in likely_times(as_dataset(frame), "y")] == ["year"]


def test_a_column_known_afterwards_comes_first_and_is_asked_about():
    report, checks = audited(follow_up())
    check = checks["target_proxy"]
    assert found(report)[0] == "target_proxy" and "row_order" in found(report)
    assert check.columns == ["time"] and "known at prediction time?" in check.message
    assert check.score_with > check.score_without + 0.1
    assert "target_proxy" not in found(audited(follow_up(), features=list("abcde"))[0])


def test_the_luckiest_of_many_noise_columns_is_not_called_a_leak():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 1000)).round(2)).add_prefix("x").assign(y=rng.integers(0, 2, 60))
    report, checks = audited(frame)
    assert checks["target_proxy"].evidence["alone"] > 0.6 and found(report) == []


def test_two_giveaways_do_not_cover_for_each_other():
    frame = clean()
    frame = frame.assign(refund=(frame.y == "yes") * 20, reason=np.where(frame.y == "yes", "late", "kept"))
    assert sorted(audited(frame)[1]["target_proxy"].columns) == ["reason", "refund"]


def test_time_order_is_found_and_mended():
    report, checks = audited(heater_log())
    check = checks["time_shuffled"]
    assert check.status == "found" and check.guessed and check.columns == ["Time (sec)"]
    assert check.score_with > 0.8 > check.score_without == report.mean
    assert report.recipe.steps[0].method == "by_time"


def test_a_picture_shows_test_rows_in_their_true_share():
    points = audited(heater_log())[1]["time_shuffled"].picture.points
    assert len(points) == MOST_POINTS
    assert abs(np.mean([point.test for point in points]) - TEST_SIZE) < 0.1


def test_a_named_time_is_judged_by_the_rows_and_not_by_the_score():
    assert found(audited(clean().assign(day=np.arange(300)), time="day")[0]) == ["time_shuffled"]


def test_copies_are_counted_across_the_split_whatever_their_ids():
    frame = pd.concat([clean(100)] * 4, ignore_index=True).sample(frac=1, random_state=0).assign(id=np.arange(400))
    report, checks = audited(frame)
    train, test = train_test_split(frame.a, test_size=0.3, random_state=0)
    assert found(report) == ["duplicate_rows"]
    assert checks["duplicate_rows"].evidence["copies"] == 300
    assert checks["duplicate_rows"].evidence["test_rows_with_twin"] == test.isin(train).sum()


def test_rows_that_coincide_by_chance_are_not_called_copies():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (300, 4)), columns=list("abcy"))
    check = audited(frame)[1]["duplicate_rows"]
    assert check.status == "clear" and check.evidence["copies"] > 250


@pytest.mark.parametrize("label", ["{}", "P{}"])
def test_ids_given_out_by_class_are_found_in_a_shuffled_file(label):
    frame = clean().sort_values("y").assign(id=[label.format(row) for row in range(300)]).sample(frac=1, random_state=0)
    report, checks = audited(frame)
    assert found(report) == ["id_column"] and checks["id_column"].evidence["alone"] > 0.95


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"refund": [0, 0, 0, 20, 35, 50], "y": [0, 0, 0, 1, 1, 1]}, "target_proxy"),
        ({"x": [1, 1, 2, 2, 3, 3, 4, 4], "y": [0, 0, 1, 1, 0, 0, 1, 1]}, "duplicate_rows"),
    ],
)
def test_tables_small_enough_to_check_by_hand(columns, code):
    report, _ = audited(pd.DataFrame(columns))
    assert code in found(report)
    assert any("swing widely" in note for note in report.notes)


def test_a_sample_is_stated_and_hides_neither_subjects_nor_copies(monkeypatch):
    monkeypatch.setattr(plan, "MOST_ROWS", 300)
    report, checks = audited(recordings(people=800))
    assert report.sample == 300 and any("300 of the 4,800 rows" in note for note in report.notes)
    assert checks["subject_overlap"].evidence["subjects"] == 800
    assert checks["subject_overlap"].score_with > checks["subject_overlap"].score_without + 0.2
    check = audited(pd.concat([clean(600).assign(y=np.arange(600) % 2)] * 8))[1]["duplicate_rows"]
    assert check.evidence["copies"] == 4200 and check.score_with > check.score_without + 0.2


def test_each_cost_is_what_its_recipe_scores_and_progress_never_goes_back():
    frame = clean(120).assign(kind=list("pqr") * 40, y=lambda table: table.a + table.b > 0.7)
    frame.loc[::9, "c"] = np.nan
    dataset, shares = as_dataset(frame), []
    report = audit(AuditRequest(dataset="table", target="y", splits=2), dataset, shares.append)
    assert len(report.costs) == 9
    for cost in report.costs:
        result = run(cost.recipe, dataset)
        assert (result.mean, result.honest_mean) == (cost.mean, cost.honest_mean) and result.findings
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)


def test_slow_models_get_fewer_splits_and_rows():
    info = as_dataset(clean(5000)).info
    quick, slow = (
        plan.make_plan(AuditRequest(dataset=info.id, target="y", model=m), info) for m in ("ridge", "forest")
    )
    assert slow.splits < quick.splits and slow.sample < quick.sample < 5000


def test_a_model_for_the_wrong_task_is_refused_by_name():
    with pytest.raises(RecipeError, match="is for classification") as refusal:
        audited(clean(regression=True), model="logistic")
    assert refusal.value.field == "model"

"""Columns that hold the answer are found by how they follow it. Merely strong ones are asked about."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

import leaklab
from tests.auditing.tables import audited, clean, echoes, follow_up, found, recordings, suspects

ROWS = 300


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_a_flag_for_a_rare_outcome_is_found_by_a_ranking_metric(rng):
    frame = clean(2000).assign(y=rng.random(2000) < 0.04)
    report, checks = audited(frame.assign(k=rng.random(2000) < np.where(frame.y, 0.6, 0.01)))
    assert report.metric == "roc_auc" and "%" in report.why_metric
    assert found(report) == ["target_proxy"] and checks["target_proxy"].columns == ["k"]


def test_columns_that_cover_for_each_other_go_together(rng):
    frame = clean()
    spent = np.where((frame.y == "yes") & (rng.random(ROWS) < 0.9), rng.uniform(5, 900, ROWS), 0)
    report, checks = audited(frame.assign(p=spent, q=(spent + 0.1) / rng.uniform(2, 9, ROWS)))
    assert sorted(checks["target_proxy"].columns) == ["p", "q"]
    assert report.recipe.features == tuple("abcde") and report.mean == checks["target_proxy"].score_without


@pytest.mark.parametrize(
    "formula", [lambda p, q: p + q, lambda p, q: p * q, lambda p, q: 0.3 * p - 2 * q, lambda p, q: p > q]
)
def test_a_target_that_is_worked_out_from_two_columns(rng, formula):
    p, q = rng.integers(1, 500, (2, 150))
    assert suspects(clean(150).assign(p=p, q=q, y=formula(p, q))) == ["p", "q"]


def test_columns_that_leak_by_being_filled_even_beside_a_stronger_leak(rng):
    frame = clean()
    left = frame.y == "yes"
    frame = frame.assign(
        word=np.where(left, rng.choice(["price", "moved"], ROWS), None),
        day=pd.Series(pd.date_range("2024-01-01", periods=ROWS)).where(left),
        some=np.where(~left & (rng.random(ROWS) < 0.2), rng.random(ROWS), np.nan),
        harmless=np.where(rng.random(ROWS) < 0.5, rng.random(ROWS), np.nan),
    )
    assert suspects(frame) == ["day", "some", "word"]


def test_awkward_columns_are_skipped_and_named():
    frame = clean(120).assign(remark=["late", *[None] * 119], vast=np.arange(120) * 1e200)
    report, checks = audited(frame.assign(refund=(frame.y == "yes") * 20))
    assert checks["target_proxy"].columns == ["refund"]
    assert {one.column for one in report.left_out} == {"remark", "vast", "refund"}


@pytest.mark.parametrize("regression", [False, True])
def test_a_strong_measurement_is_a_question(rng, regression):
    frame = clean().assign(y=lambda table: 4 * table.d + rng.normal(size=ROWS))
    report, _ = audited(frame if regression else frame.assign(y=frame.y > 0))
    assert found(report) == [] and report.questions[0].columns == ["d"] and not report.questions[0].suspected


@pytest.mark.slow
def test_a_name_helps_but_is_not_enough(rng):
    assert suspects(follow_up()) == ["time"]
    assert suspects(clean().assign(duration=rng.random(ROWS), final_outcome=rng.random(ROWS))) == []


def test_remembered_subjects_do_not_hide_a_late_column(rng):
    frame = recordings()
    assert suspects(frame.assign(spent=frame.y * (rng.random(240) < 0.8) * rng.uniform(1, 9, 240))) == ["spent"]


def test_the_luckiest_of_many_noise_columns_is_not_called_a_leak(rng):
    frame = pd.DataFrame(rng.normal(size=(60, 500)).round(2)).add_prefix("x").assign(y=rng.integers(0, 2, 60))
    assert found(audited(frame, splits=2)[0]) == []


def test_the_staircase_follows_the_answers():
    frame = clean(150).assign(refund=lambda table: (table.y == "yes") * 20)
    kept, _ = audited(frame, known_before=["refund"])
    assert (found(kept), len(kept.steps), kept.mean) == ([], 1, 1)
    assert [(one.columns, one.answer) for one in kept.answered] == [(["refund"], "known_before")]
    gone, _ = audited(frame, known_after=["a"], features=["a", "b", "c", "refund"])
    assert gone.recipe.features == ("b", "c")
    assert {one.column: one.reason for one in gone.left_out} == {
        "a": "you said: known only afterwards",
        "d": "you left it out",
        "e": "you left it out",
        "refund": "may give the answer away",
    }


@pytest.mark.parametrize(
    "make",
    [
        lambda yes, rng: yes ^ (rng.random(ROWS) < 0.04),
        lambda yes, rng: np.where(yes & (rng.random(ROWS) < 0.8), "closed", rng.choice(["gold", "basic"], ROWS)),
        lambda yes, rng: [f"call {row} about a bill{', cancelled' * int(one)}" for row, one in enumerate(yes)],
        lambda yes, rng: yes * rng.integers(0, 5, ROWS),
    ],
    ids=["the target with slips", "a status", "a word", "a count"],
)
def test_a_column_that_marks_one_of_two_classes(rng, make):
    yes = rng.random(ROWS) < 0.35
    assert suspects(clean().assign(y=yes, late=make(yes, rng))) == ["late"]


def test_columns_that_mark_some_of_many_classes(rng):
    y = rng.choice(list("pqrs"), ROWS)
    late = {"closed": np.where(y < "r", rng.random(ROWS), np.nan), "fee": (y == "s") * rng.random(ROWS)}
    assert suspects(clean().assign(y=y, feathers=y == "p", **late)) == ["closed", "fee"]


def test_columns_that_are_made_from_a_number_target(rng):
    frame = clean(regression=True).assign(y=lambda table: (3 * table.y + 30).round())
    came = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, ROWS), "D")
    late = {"band": np.where(frame.y > 33, "long", "short"), "went": came + pd.to_timedelta(frame.y.to_numpy(), "D")}
    assert suspects(frame.assign(came=came, **late)) == ["band", "went"]


@pytest.mark.slow
def test_classes_that_are_cut_from_a_ratio_or_a_total(rng):
    marks = pd.DataFrame(rng.integers(20, 100, (ROWS, 3)), columns=list("mrw"))
    frame = clean().join(marks)
    assert suspects(frame.assign(y=marks.m / marks.r < 0.7)) == ["m", "r"]
    assert suspects(frame.assign(y=pd.cut(marks.sum(axis=1), [0, 160, 200, 300], labels=list("CBA")))) == list("mrw")


def test_a_count_that_climbs_for_a_rare_outcome_is_a_question(rng):
    rare = rng.random(1500) < 0.03
    report, _ = audited(clean(1500).assign(y=rare, reviews=rng.poisson(np.where(rare, 4, 0.2))))
    assert report.status == "questions" and report.questions[0].columns == ["reviews"]


def test_a_coarser_text_goes_with_the_suspect_that_it_follows_from(rng):
    y = rng.integers(0, 10, ROWS)
    frame = clean().assign(y=y + 0.5, fine=[f"g{one}" for one in y], coarse=np.array(list("ABCD"))[y // 3])
    frame["y"] += rng.normal(0, 0.3, ROWS)
    assert suspects(frame) == ["coarse", "fine"]


def test_kinds_that_are_far_apart_are_no_bands_of_the_target(rng):
    large = rng.random(ROWS) < 0.5
    assert suspects(clean(regression=True).assign(large=large, y=lambda table: table.y + 15 * large)) == []


@pytest.mark.slow
def test_two_amounts_that_are_equal_for_one_outcome_and_what_stands_in(rng):
    frame, lent = clean(), rng.integers(20, 400, ROWS) * 50.0
    repaid = np.where(frame.y == "yes", lent, (lent * rng.uniform(0.05, 0.5, ROWS)).round(2))
    report, checks = audited(frame.assign(lent=lent, repaid=repaid, sent=repaid * rng.uniform(1.1, 1.2, ROWS)))
    assert checks["target_proxy"].columns == ["repaid", "sent"] and "equal to “lent”" in checks["target_proxy"].message
    assert report.mean == pytest.approx(audited(frame)[0].mean, abs=0.05)


def test_flags_that_together_are_the_target_though_their_causes_cover_for_them():
    frame = clean(1500)
    flags = pd.DataFrame({f"over_{name}": frame[name] > 1.8 for name in "abc"}).astype(int)
    assert suspects(frame.join(flags).assign(y=flags.any(axis=1))) == list(flags)


def test_an_amount_that_rests_for_exactly_some_classes(rng):
    y = rng.choice(list("pqrs"), ROWS, p=[0.6, 0.25, 0.1, 0.05])
    assert suspects(clean().assign(y=y, owed=np.isin(y, ["p", "s"]) * rng.uniform(1, 900, ROWS))) == ["owed"]


def test_columns_that_spell_the_class(rng):
    parts = pd.DataFrame(rng.choice(["u", "v"], (ROWS, 3)), columns=list("pqr"))
    assert suspects(clean().join(parts).assign(y=parts.p + parts.q + parts.r)) == list("pqr")


def test_a_total_that_holds_the_target_and_a_fee_that_is_not_listed(rng):
    fare, tip = rng.uniform(5, 40, (2, ROWS)).round(2)
    total = fare + tip + rng.choice([0.5, 1, 3.5], ROWS)
    assert suspects(clean().assign(fare=fare, total=total, y=tip)) == ["total"]


def test_on_shut_days_only_what_follows_the_takings_is_accused(rng):
    is_open, guests = rng.random(ROWS) < 0.8, rng.integers(100, 900, ROWS)
    frame = pd.DataFrame({"open": is_open * 1, "offer": rng.integers(0, 2, ROWS), "guests": guests * is_open})
    frame = frame.assign(day=pd.date_range("2024-01-01", periods=ROWS), y=frame.guests * rng.normal(8, 1, ROWS))
    report, checks = audited(frame.assign(warmth=np.where(is_open, rng.normal(size=ROWS), np.nan)))
    assert found(report) == ["target_proxy"] and checks["target_proxy"].columns == ["guests"]
    assert checks["duplicate_rows"].evidence["copies"] == 0


def test_a_code_that_settles_a_few_rows_is_a_feature_and_is_asked_about(rng):
    frame = clean(2000).assign(exit_kind_id=rng.integers(1, 16, 2000))
    report, _ = audited(frame.assign(y=frame.y.mask(frame.exit_kind_id == 11, "no")), splits=2)
    asked = {one.columns[0]: one.reason for one in report.questions}
    assert found(report) == [] and asked["exit_kind_id"].startswith("Is “11” for")


@pytest.mark.slow
def test_columns_that_cover_for_each_other_are_asked_about_together():
    frame = echoes()
    report, checks = audited(frame)
    question = report.questions[0]
    assert report.status == "questions" and sorted(question.columns[:3]) == list("pqr") and question.pressing
    assert question.score_without == audited(frame.drop(columns=question.columns))[0].mean < 0.8 < 0.9 < report.mean
    assert checks["target_proxy"].status != "clear" and "nothing" not in f"{report} {report.summary}"
    assert "found nothing" not in report.to_html()
    assert audited(frame, known_before=question.columns)[0].status == "nothing_seen"


def test_long_names_can_be_told_apart():
    frame, start = clean(120), "the_output_of_an_earlier_model_of_soil_and_rain_number_"
    report, checks = audited(frame.assign(**{f"{start}1": frame.y == "yes", f"{start}2": frame.y == "no"}), splits=2)
    for text in (checks["target_proxy"].message, report.steps[1].label):
        assert "number_1" in text and "number_2" in text


def test_one_factor_of_a_product_is_enough_to_take_away():
    rng = np.random.default_rng(0)
    area, rate = rng.uniform(40, 200, 200).round(), rng.uniform(10, 30, 200).round(1)
    table = pd.DataFrame({"area": area, "rate": rate, "age": rng.normal(size=200), "rent": area * rate})

    def left_out(table, **answers):
        report = leaklab.audit(table, "rent", costs=False, splits=2, **answers)
        assert "enough to take away the one" in report.found[0].message
        return [one.column for one in report.left_out]

    assert left_out(table) == ["area", "rate"]
    assert left_out(table, known_after=["rate"]) == ["rate"]
    assert left_out(table.rename(columns={"rate": "rent_per_m2"})) == ["rent_per_m2"]


def test_a_gap_that_gives_the_answer_away_is_pictured_as_one():
    table = clean(200)
    why = pd.Series(np.resize(["moved", "price", "other"], 200)).where(table.y == "yes")
    report = leaklab.audit(table.assign(why=why), "y", costs=False, splits=2)
    assert report.found[0].picture.x_names == ["empty", "filled in"]


def test_nothing_is_asked_after_nothing_was_found():
    """Two of its columns are equal in 33 rows, all at the harmless end."""
    report = leaklab.audit(load_breast_cancer(as_frame=True).frame, "target", costs=False, splits=2)
    assert (report.status, report.questions) == ("nothing_seen", [])
    assert "higher at every step. " in report.to_html()

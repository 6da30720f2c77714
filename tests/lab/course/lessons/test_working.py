"""A sum on a page gives its printed answer when a reader works it by hand."""

import ast
import html
import operator
import re
from fractions import Fraction

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from leaklab.engine.one_column import fit_column
from leaklab.lab.course.lessons.columns import SCALER_CHOICES
from leaklab.lab.course.lessons.worked_sums import scaler_sum, there_and_back
from leaklab.reports.charts.axis import axis_around
from leaklab.words import written

OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
AS_PYTHON = str.maketrans({"−": "-", "×": "*", "÷": "/", ",": None})


def by_hand(text):
    """Exactly, from the printed digits alone."""
    source = text.translate(AS_PYTHON).strip()

    def value(node):
        if isinstance(node, ast.BinOp):
            return OPERATORS[type(node.op)](value(node.left), value(node.right))
        return Fraction(ast.get_source_segment(source, node))

    return value(ast.parse(source, mode="eval").body)


def assert_checks(sum_, answer):
    """To half a unit of the answer's last digit, and to three digits or better."""
    worked, shown = by_hand(sum_), by_hand(answer)
    places = len(answer.partition("e")[0].partition(".")[2]) - int(answer.partition("e")[2].replace("−", "-") or 0)
    assert abs(worked - shown) <= Fraction(1, 2 * 10**places), (sum_, answer)
    assert abs(worked - shown) <= abs(shown) / 200 or (shown == 0 and abs(worked) < 0.005), (sum_, answer)


def typed(least, most):
    return st.builds(round, st.floats(least, most), st.integers(0, 6))


@settings(max_examples=300)
@given(
    typed(-9000, 9000),
    st.lists(typed(-3, 3) | typed(-1000, 1000), min_size=5, max_size=5),
    st.sampled_from(list(SCALER_CHOICES)),
)
@example(2020, [0, 1, 3, 2, 4], "standard")
@example(2020, [0.1, 0.2, 0.3, 0.2, 4], "standard")
def test_a_scalers_sum_checks_and_gives_the_scalers_answer(start, offsets, name):
    values = [round(start + offset, 6) for offset in offsets]
    scaler = fit_column(SCALER_CHOICES[name], values[:3], "x")
    scaled = scaler.scale(values).tolist()
    working = scaler_sum(scaler.ruler, values, scaled)
    for value, result in zip(values, scaled, strict=True):
        assert_checks(working.of(written(value)), working.answer(value))
        assert float(by_hand(working.answer(value))) == pytest.approx(result, rel=1e-3, abs=1e-5)


@settings(max_examples=200)
@given(typed(0, 100), st.floats(0.01, 2), st.just(0.0) | st.floats(0.01, 60))
def test_a_round_trip_checks_both_ways_and_comes_home(x, a, b):
    y = a * (x - b)
    sums = there_and_back(x, a, b, y, y / a + b)
    assert_checks(sums.there, sums.scaled)
    assert abs(by_hand(sums.and_back) - by_hand(sums.back)) <= 0.005
    assert sums.back == written(x)


@pytest.mark.parametrize(
    ("address", "sums"),
    [
        ("fit-transform?scaler=standard&train_1=2020&train_2=2021&train_3=2023", 5),
        ("fit-transform?scaler=robust&fit_on=test&train_1=-0.00071&test_1=9999.5&test_2=9999.75", 5),
        ("fit-transform?train_1=1&train_2=1&train_3=1.000000001", 5),
        ("fit-transform?scaler=standard&train_1=0&train_2=0&train_3=1e-300", 5),
        ("whose-numbers?flipper_length=201&body_mass=4200.5", 4),
        ("scaling-the-target?value=27.125", 2),
        ("scaling-the-target?value=99.99&scaler=minmax&column=T1", 2),
    ],
)
def test_every_sum_on_a_page_checks(http, address, sums):
    page = html.unescape(http.get(f"/lessons/{address}").text)
    found = re.findall(r"([-−\d(][-−+×÷\d(),.e ]+) = <b[^>]*>([−\d][^<]*)</b>", page)
    assert len(found) == sums
    for sum_, answer in found:
        assert_checks(sum_, answer)


@pytest.mark.parametrize("column", ["total_bill", "tip", "bell"])
def test_a_range_is_the_largest_less_the_smallest_as_printed(http, column):
    page = http.get("/lessons/three-scalers", params={"column": column, "scaler": "minmax"}).text
    smallest, largest, width = re.search(
        r"(?s)smallest <b>(.+?)</b> and largest <b>(.+?)</b>.+?\) ÷ (\d.*?)</b>", page
    ).groups()
    assert by_hand(f"{largest} − {smallest}") == by_hand(width)


def test_close_ticks_differ():
    labels = [label for _, label in axis_around([2020, 2021]).ticks]
    assert len(set(labels)) == len(labels) > 2

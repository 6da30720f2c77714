"""Values and rows that are not what they seem."""

import datetime
import io

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from leaklab.errors import LabError


def column(*cells):
    return "x,y\n" + "".join(f"{cell},1\n" for cell in cells)


def test_codes_with_letters_among_numbers_make_the_column_text(read):
    assert read(column(*range(400, 440), "V57")).frame.x.iloc[-1] == "V57"
    assert read(column(*range(400, 440), "broken")).columns[0].type == "number"


def test_a_number_that_stands_for_a_gap_is_asked_about_and_can_be_declared(read):
    text = column(*range(10, 40), -200, -200, -200)
    assert any("set gap numbers to -200" in note for note in read(text).notes)
    declared = read(text, gap_numbers="-999 -200")
    assert declared.columns[0].missing == 3 and not any("Does that" in note for note in declared.notes)
    assert read(column(*range(-200, 200, 10), -200, -200)).notes == ()


@pytest.mark.parametrize("roles", ["\tclass\n", "\t\n"])
def test_orange_s_header_lines_are_no_rows(read, roles):
    reading = read(f"len\tkind\ncontinuous\tdiscrete\n{roles}" + "0.5\ta\n0.7\tb\n" * 20)
    assert (len(reading.frame), reading.columns[0].type, reading.columns[1].distinct) == (40, "number", 2)


def test_durations_and_times_of_day_are_seconds(read, workbook):
    rows = [[datetime.timedelta(hours=hours), datetime.time(hours % 24, 30)] for hours in (1, 26)]
    frame = read(workbook(Data=[["took", "at"], *rows])).frame
    assert frame.to_dict("list") == {"took": [3600, 93600], "at": [5400, 9000]}


def test_a_1904_workbook_counts_its_days_from_then(read):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.epoch = CALENDAR_MAC_1904
    for row in (["day", "y"], [43860, 1], [43861, 2]):
        book.active.append(row)
    book.save(buffer)
    assert read(buffer.getvalue(), column_types={"day": "date"}).frame.day[0] == datetime.datetime(2024, 1, 31)


def test_formulas_with_no_stored_result_are_named(read, workbook):
    for rows in ([["=1+1", "=2+2"]], [["a", "b"], ["=1+1", "=2+2"]]):
        with pytest.raises(LabError, match=r"2 formulas with no stored result.*save it once"):
            read(workbook(Data=rows))
    assert any("save it once" in note for note in read(workbook(Data=[["a", "b"], [1, "=A2"]])).notes)


@pytest.mark.parametrize(
    ("text", "words"), [('<svg xmlns="x">\n<g/>\n</svg>', "needs a target"), ('{\n "cells": []}', "code check")]
)
def test_pictures_and_notebooks_are_no_tables(read, text, words):
    with pytest.raises(LabError, match=words):
        read(text)

import time
from contextlib import suppress

import pytest

from leaklab.errors import LabError
from leaklab.lab.homework.roster import MOST_STUDENTS, id_key, read_roster, tidy_id

TWO = ["s0012", "s0345"]


@pytest.mark.parametrize(
    ("pasted", "ids"),
    [
        ("\ufeffs0012\r\n\r\n  s0345 \r\nS 0012\r\n", TWO),
        ("s0012, s0345,", TWO),
        ("s0012; s0345", TWO),
        ("s0012 s0345", TWO),
        ("s0012, s0345\ns0678", [*TWO, "s0678"]),
        ("- s0012\n2. s0345", TWO),
        ("Student ID\ns0012\ns0345", TWO),
        ("s0012\tAda Lovelace\ns0345\tAlan Turing", TWO),
        ("Ada\ts0012\t85\nAlan\ts0345\t85", TWO),
        ("1,s0012,Ada\n2,s0345,Alan", TWO),
        ("s0012 Ada Lovelace\ns0345 Alan Turing", TWO),
        ('"First name","Last name","ID number","Email address"\nAda,"L, jr",s0012,a@x.org\nAl,T,s0345,b@x.org', TWO),
        ("No.;Name;Student number\n1;Ada;s0012\n2;Alan;s0345", TWO),
        ("First name,ID number,Email address\nAda,,a@x.org\nAlan,,b@x.org", ["a@x.org", "b@x.org"]),
        ("Lovelace, Ada <a@x.org>; Alan <b@x.org>", ["a@x.org", "b@x.org"]),
        ("AB 0012\nCD 0345", ["AB 0012", "CD 0345"]),
        ("007\n07\n1e3\nNA\nnull", ["007", "07", "1e3", "NA", "null"]),
        ("ada lovelace\nalan turing", ["ada lovelace", "alan turing"]),
        ("Student id\nTuring, A\nid", ["Turing, A", "id"]),
        (["Turing, A", " ", "turing,a"], ["Turing, A"]),
        (" \n", []),
        ('Student,ID,SIS User ID\n  Points Possible,,\n"L, Ada",4411,s0012\n"T, Alan",4412,s0345', TWO),
        ("Last Name\tFirst Name\tUsername\nLovelace\tAda\talove\nTuring\tAlan\tatur", ["alove", "atur"]),
        ("Ada Lovelace\talove\nAlan Turing\tatur", ["alove", "atur"]),
        ("Ada Lovelace\ts0012", ["s0012"]),
        ("ML 101 class list\n\nName\tStudent ID\nAda\ts0012\nAlan\ts0345", TWO),
        ("Class list:\ns0012\ns0345", TWO),
        ("Nom;Prénom;Numéro étudiant\nL;Ada;s0012\nT;Alan;s0345", TWO),
        ("Name   ID\nAda Lovelace   s0012\nAlan Turing   s0345", TWO),
        ("Lovelace, Ada (s0012)\nTuring, Alan (s0345)", TWO),
        ("s0012: ADA LOVELACE\ns0345: LI", TWO),
        ("Ada\ts0012\nAlan\ts0345\nGrace\t", TWO),
        ("Ada\t71\ts0012\nAlan\t85\ts0345", TWO),
        ("No\tName\tID\n3\tAda\ts0012\n4\tAlan\ts0345", TWO),
        ("Email\tID\nAda <a@x.org>\ts0012\nAlan <b@x.org>\ts0345", TWO),
        ("Name\tID\nAda\t1\nAlan\t2", ["1", "2"]),
        ("998, 999\n1000, 1001", ["998", "999", "1000", "1001"]),
        ("1001,85\n1002,90", ["1001", "1002"]),
        ("id,name\n007,Ada\n1e5,Alan\nNA,Grace", ["007", "1e5", "NA"]),
        ('id,groups\ns0012,"a;b"\ns0345,c', TWO),
        ('s0012;L, Ada, jr;"a"\ns0345;T, Al, jr;"b"', TWO),
        ('s0012,"Ada\ns0345,Alan', TWO),
        ('s0012\tAda\t"\ns0345\tAlan\t"', TWO),
        ("s0001\ns0002\ns0012, s0345", ["s0001", "s0002", *TWO]),
    ],
)
def test_a_roster_is_read_as_people_paste_it(pasted, ids):
    assert read_roster(pasted) == ids


def test_capitals_spaces_and_invisible_marks_do_not_tell_ids_apart():
    assert len({id_key(tidy_id(typed)) for typed in ("AB 12", "ab12", "\u200bａｂ\u00a012 ")}) == 1


@pytest.mark.parametrize("roster", [["a" * 101], ["a\0b"], [f"s{number}" for number in range(MOST_STUDENTS + 1)]])
def test_a_roster_past_a_limit_is_refused(roster):
    with pytest.raises(LabError, match=r"100|2,000"):
        read_roster(roster)


@pytest.mark.parametrize(
    ("pasted", "words"), [("Name\tID\nAda\t2.02301E+11\nAlan\t2.02301E+11", "rounded"), ("Name\tStudent ID", "no ids")]
)
def test_a_roster_that_has_lost_its_ids_is_refused(pasted, words):
    with pytest.raises(LabError, match=words):
        read_roster(pasted)


@pytest.mark.parametrize(
    "pasted",
    ["a" * 900_000 + " <a@x.org>", "a," * 20_000 + "\nb" * 20_000, "a\n" * 500_000, '"a";,' * 200_000],
    ids=["a long word", "one wide row", "many lines", "many quotes"],
)
def test_no_paste_takes_long(pasted):
    started = time.process_time()
    with suppress(LabError):
        read_roster(pasted)
    assert time.process_time() - started < 5

import pytest

from leaklab.errors import LabError
from leaklab.lab.homework.roster import MOST_STUDENTS, UnclearRosterError, id_key, read_roster, tidy_id

TWO = ["s0012", "s0345"]


PLAIN = [
    ("\ufeffs0012\r\n\r\n  s0345 \r\nS0012\r\n", TWO),
    ("s0012, s0345,", TWO),
    ("s0012; s0345", TWO),
    ("s0012 s0345", TWO),
    ("Student ID\ns0012\ns0345", TWO),
    ('"First name","Last name","ID number","Email address"\nAda,"L, jr",s0012,a@x.org\nAl,T,s0345,b@x.org', TWO),
    ("No.;Name;Student number\n1;Ada;s0012\n2;Alan;s0345", TWO),
    ("007\n07\n1e3\nNA\nnull", ["007", "07", "1e3", "NA", "null"]),
    ("Student id\nTuring, A\nid", ["Turing, A", "id"]),
    (["Turing, A", " ", "turing,a"], ["Turing, A"]),
    (" \n", []),
    ("Last Name\tFirst Name\tUsername\nLovelace\tAda\talove\nTuring\tAlan\tatur", ["alove", "atur"]),
    ("ML 101 class list\n\nName\tStudent ID\nAda\ts0012\nAlan\ts0345", TWO),
    ("Email\tID\nAda <a@x.org>\ts0012\nAlan <b@x.org>\ts0345", TWO),
    ("id,name\n007,Ada\n1e5,Alan\nNA,Grace", ["007", "1e5", "NA"]),
    ('id,groups\ns0012,"a;b"\ns0345,c', TWO),
    ("Name,ID,Quiz; part 1\nAda,s0012,3\nAlan,s0345,4", TWO),
    ('Name,ID,Feedback\nAda,s0012,"Good,\nbut late"\nAlan,s0345,Fine', TWO),
    ("s0012" + "," * 20_000 + "\ns0345", TWO),
]
NOT_PLAIN = [
    ("First name,ID number,Email address,Total\nAda,,a@x.org,81.25\nAlan,,b@x.org,64.00", ["a@x.org", "b@x.org"]),
    ("Name,ID\nAda,s0012\nGrace,\nAlan,s0345", TWO),
    ("Name,ID\nAda,s0012\nGrace,s0012\nAlan,s0345", TWO),
    ("Name, Phone, UID\nAda, 0171234, s0012\nAlan, 0175678, s0345", TWO),
    ("Ada\t2001-02-03\ts0012\nAlan\t2002-03-04\ts0345", TWO),
    ("Smith, John\nSmith, Jane\nJones, John", ["Smith, John", "Smith, Jane", "Jones, John"]),
    ("ab123, cde45, fg6\nhi789, jk1, lmn22", ["ab123", "cde45", "fg6", "hi789", "jk1", "lmn22"]),
    ("ab1 cd2\nef3 gh4", ["ab1", "cd2", "ef3", "gh4"]),
    ("Candidate number\ns0012\ns0345", TWO),
    ("UID\ns0012\ns0345", TWO),
    ("AB 0012\nCD 0345", ["AB 0012", "CD 0345"]),
    ("1. s0012\n2. s0345", TWO),
    ("s0012 Ada Lovelace\ns0345 Alan Turing", TWO),
    ("Lovelace, Ada <a@x.org>; Alan <b@x.org>", ["a@x.org", "b@x.org"]),
    ('Student,ID,SIS User ID\n  Points Possible,,\n"L, Ada",4411,s0012\n"T, Alan",4412,s0345', TWO),
    ("Nom;Prénom;Numéro étudiant\nL;Ada;s0012\nT;Alan;s0345", TWO),
    ('s0012;L, Ada, jr;"a"\ns0345;T, Al, jr;"b"', TWO),
    ("1001,85\n1002,90", ["1001", "1002"]),
    ("s0001\ns0002\ns0012, s0345", ["s0001", "s0002", *TWO]),
]


def choices_for(pasted, choice=None):
    with pytest.raises(UnclearRosterError) as asked:
        read_roster(pasted, choice)
    return asked.value.choices


@pytest.mark.parametrize(("pasted", "ids"), PLAIN, ids=range(len(PLAIN)))
def test_a_plain_roster_is_read(pasted, ids):
    assert read_roster(pasted) == ids


@pytest.mark.parametrize(("pasted", "ids"), NOT_PLAIN, ids=range(len(NOT_PLAIN)))
def test_any_other_is_asked_about_and_the_right_reading_is_offered(pasted, ids):
    assert ids in [read_roster(pasted, choice.id) for choice in choices_for(pasted)]


def test_each_row_that_is_left_out_is_named_and_a_choice_does_not_carry_over_to_more():
    pasted = "Name,ID\nAda,s1\nGrace,\nAlan,S 1"
    (choice,) = (one for one in choices_for(pasted) if "headed “ID”" in one.label)
    assert choice.left_out == ["Line 3 (Grace): its id is blank.", "Line 4 (Alan, S 1): line 2 has the same id."]
    assert choices_for(pasted + "\nEdsger,", choice.id)


def test_capitals_spaces_and_invisible_marks_do_not_tell_ids_apart():
    assert len({id_key(tidy_id(typed)) for typed in ("AB 12", "ab12", "\u200bａｂ\u00a012 ")}) == 1


@pytest.mark.parametrize("roster", [["a" * 101], ["a\0b"], [f"s{number}" for number in range(MOST_STUDENTS + 1)]])
def test_a_roster_past_a_limit_is_refused(roster):
    with pytest.raises(LabError, match=r"100|2,000"):
        read_roster(roster)


@pytest.mark.parametrize(
    ("pasted", "words"), [("Name\tID\nAda\t2.02301E+11\nAlan\t2.02302E+11", "rounded"), ("Name\tStudent ID", "no ids")]
)
def test_a_roster_that_has_lost_its_ids_is_refused(pasted, words):
    with pytest.raises(LabError, match=words):
        read_roster(pasted)


@pytest.mark.parametrize(
    "pasted",
    ["a" * 900_000 + " <a@x.org>", "a," * 20_000 + "\nb" * 20_000, "a\n" * 500_000, '"a";,' * 200_000],
    ids=["a long word", "one wide row", "many lines", "many quotes"],
)
def test_a_huge_paste_is_refused_in_a_few_words(pasted):
    with pytest.raises(LabError) as refused:
        read_roster(pasted, "lines-whole")
    assert len(refused.value.message) < 200

"""Stories with a clock. A case draws its moment from it, so one wording is fair in one case and late in another."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from leaklab.lab.cases.stories.story import Brief, Column, Measure, Numbers


class Clocked(NamedTuple):
    """A column whose wording says when it is known."""

    measure: Measure
    known_at: float


class Dated(NamedTuple):
    """A column whose time stands in another, so that only the table says when it is known."""

    measure: Measure
    when: Column


@dataclass(frozen=True, kw_only=True)
class ClockStory(Brief):
    moments: dict[int, str]
    measures: tuple[Measure, ...]
    readings: tuple[Clocked, ...]
    dated: tuple[Dated, Dated]
    codes: Column
    keys: tuple[Column, Column]
    """Either may be the one that ties rows together. Their wording does not tell."""
    key_role: Literal["subject", "time"]
    family: str
    """What rows that belong together share."""


CLINIC = ClockStory(
    title="Walking again",
    who="A clinic for broken hips",
    question="who will walk unaided within three months",
    use="It will ask about patients it has never seen. Some in the table may have come more than once.",
    row="stay",
    newcomers="stays of new patients",
    target=Column("walks", "1 if the patient walked unaided within three months"),
    moments={
        3: "on the morning of day 3 of a stay",
        6: "on the morning of day 6 of a stay",
        12: "on the morning of day 12 of a stay",
    },
    measures=(
        Measure("age", "in years", Numbers(72, 8, 0, -1)),
        Measure("weight", "in kilograms, on arrival", Numbers(74, 12, 1, -1)),
        Measure("bone", "its density, from the X-ray on arrival", Numbers(82, 11, 1)),
        Measure("outlook", "metres expected at the last test, as forecast on arrival", Numbers(160, 40)),
    ),
    readings=(
        Clocked(Measure("grip", "kilograms, in the test on the second day", Numbers(24, 5, 1)), 2),
        Clocked(Measure("sleep", "hours a night, over the first four nights", Numbers(6, 1.1, 1)), 5),
        Clocked(Measure("pills", "painkillers taken in the first week", Numbers(26, 7, 0, -1)), 8),
        Clocked(Measure("steps", "counted on the tenth day", Numbers(620, 170)), 10),
    ),
    dated=(
        Dated(
            Measure("balance", "seconds on one leg, at the therapist's visit", Numbers(9, 2.5, 1)),
            Column("visit_day", "the day of the stay on which the therapist came"),
        ),
        Dated(
            Measure("healing", "out of 100, from the second scan", Numbers(55, 12, most=100)),
            Column("scan_day", "the day of the stay on which the second scan was made"),
        ),
    ),
    codes=Column("surgeon", "who operated, before the stay"),
    keys=(Column("chart", "a code from the front desk"), Column("folder", "a code from the archive")),
    key_role="subject",
    family="patient",
)

EVENING_SCHOOL = ClockStory(
    title="Who will stay the course?",
    who="An evening school",
    question="who will finish a course of thirty weeks",
    use="It will ask about next year's new learners. Some in the table may have taken several courses.",
    row="enrolment",
    newcomers="enrolments of new learners",
    target=Column("finished", "1 if the learner finished the course"),
    moments={3: "as week 3 begins", 7: "as week 7 begins", 13: "as week 13 begins"},
    measures=(
        Measure("age", "in years, on enrolling", Numbers(38, 8)),
        Measure("travel", "minutes from home", Numbers(35, 10, 0, -1)),
        Measure("job_hours", "paid work a week, as told on enrolling", Numbers(30, 7, 0, -1)),
        Measure("aim", "the final mark that they hope for, as told on enrolling", Numbers(70, 8, most=100)),
    ),
    readings=(
        Clocked(Measure("welcome", "mark in the quiz on the first evening", Numbers(60, 11, most=100)), 1),
        Clocked(Measure("logins", "visits to the course site in the first month", Numbers(30, 8)), 5),
        Clocked(Measure("homework", "pages handed in over the first eight weeks", Numbers(34, 9)), 9),
        Clocked(Measure("mock", "mark in the mock exam, a third of the way through", Numbers(58, 12, most=100)), 11),
    ),
    dated=(
        Dated(
            Measure("mood", "out of 100, from the talk with a tutor", Numbers(62, 12, most=100)),
            Column("talk_week", "the week in which that talk took place"),
        ),
        Dated(
            Measure("essay", "mark for the short essay", Numbers(61, 11, most=100)),
            Column("essay_week", "the week in which the essay was marked"),
        ),
    ),
    codes=Column("street", "a code for where they live"),
    keys=(Column("card", "a code from the office"), Column("account", "a code from the billing system")),
    key_role="subject",
    family="learner",
)

DAIRY = ClockStory(
    title="Will the cheese be good?",
    who="A dairy",
    question="whether a batch of cheese will make the top grade after a year",
    use="It makes one batch after another, and will ask about those still to come.",
    row="batch",
    newcomers="later batches",
    target=Column("top_grade", "1 if the batch made the top grade"),
    moments={
        3: "as a batch starts week 3 in the cellar",
        8: "as a batch starts week 8 in the cellar",
        16: "as a batch starts week 16 in the cellar",
    },
    measures=(
        Measure("fat", "per cent of the milk", Numbers(4.1, 0.4, 2)),
        Measure("salt", "grams in each kilogram of curd", Numbers(18, 2.5, 1)),
        Measure("warmth", "degrees in the vat", Numbers(36, 1.5, 1, -1)),
        Measure("aim", "the moisture that the recipe expects after a year", Numbers(35, 3, 1)),
    ),
    readings=(
        Clocked(Measure("acid", "after the first night in the cellar", Numbers(5.3, 0.2, 2)), 1),
        Clocked(Measure("shrink", "grams lost in the first month", Numbers(310, 60, 0, -1)), 5),
        Clocked(Measure("rind", "millimetres, after two months", Numbers(4, 0.9, 1)), 10),
        Clocked(Measure("holes", "heard by tapping, a quarter of the way through", Numbers(22, 6, 0, -1)), 14),
    ),
    dated=(
        Dated(
            Measure("taste", "out of 100, from a plug that is cut out", Numbers(64, 11, most=100)),
            Column("plug_week", "the cellar week in which the plug was cut"),
        ),
        Dated(
            Measure("cultures", "millions in a gram, from the laboratory", Numbers(90, 22)),
            Column("lab_week", "the cellar week in which the laboratory reported"),
        ),
    ),
    codes=Column("herd", "where the milk came from"),
    keys=(Column("stamp", "a number pressed into the rind"), Column("sheet", "a number on the batch's form")),
    key_role="time",
    family="spell",
)

FERRY = ClockStory(
    title="Will the ferry be full?",
    who="A ferry line",
    question="whether a sailing will sell out. Booking runs for thirty days",
    use="It has one sailing a day, and will ask about those still to come.",
    row="sailing",
    newcomers="later sailings",
    target=Column("full", "1 if the sailing sold out"),
    moments={
        4: "on the morning of day 4 of booking",
        10: "on the morning of day 10 of booking",
        20: "on the morning of day 20 of booking",
    },
    measures=(
        Measure("fare", "as it is set when booking opens", Numbers(48, 9, 0, -1)),
        Measure("seats", "on the ship that is planned for it", Numbers(420, 60, 0, -1)),
        Measure("events", "on the island that week, by the year's calendar", Numbers(12, 3)),
        Measure("outlook", "passengers on the day, as forecast before booking opens", Numbers(380, 70)),
    ),
    readings=(
        Clocked(Measure("early", "tickets sold in the first 48 hours", Numbers(40, 11)), 3),
        Clocked(Measure("searches", "for this sailing, in the first week of booking", Numbers(900, 220)), 8),
        Clocked(Measure("cars", "booked in the first fortnight", Numbers(52, 13)), 15),
        Clocked(Measure("groups", "booked up to two weeks before booking ends", Numbers(14, 4)), 17),
    ),
    dated=(
        Dated(
            Measure("beds", "per cent taken, in the hotels' report", Numbers(66, 10, most=100)),
            Column("report_day", "the day of booking on which that report came"),
        ),
        Dated(
            Measure("rival", "the other line's fare, when it was looked up", Numbers(50, 9)),
            Column("lookup_day", "the day of booking on which it was looked up"),
        ),
    ),
    codes=Column("advert", "a code for the advert that runs before booking opens"),
    keys=(Column("log", "a number from the harbour"), Column("permit", "a number from the customs office")),
    key_role="time",
    family="spell",
)

CLOCK_STORIES = (CLINIC, EVENING_SCHOOL, DAIRY, FERRY)
"""Closed: students hold cases as seeds alone, so another story would change cases already dealt."""

"""Stories in which each row stands alone, though it may have been entered twice."""

from leaklab.lab.cases.stories.story import Column, Measure, Numbers, Story, Timed

LOANS = Story(
    title="Will it be paid back?",
    who="A credit union",
    moment="when someone applies for a loan",
    question="whether it will go unpaid",
    use="It will ask about each new application as it comes in.",
    row="loan",
    newcomers="new applications",
    target=Column("unpaid", "1 if the loan was never paid back"),
    measures=(
        Measure("income", "a month, from the application", Numbers(3100, 700, 0, -1)),
        Measure("amount", "the sum asked for", Numbers(9000, 2500)),
        Measure("age", "in years", Numbers(44, 8, 0, -1)),
        Measure("months", "how long the loan is to run", Numbers(40, 10)),
        Measure("in_job", "years with the present employer", Numbers(8, 2.5, 1, -1)),
        Measure("rent", "a month, from the application", Numbers(880, 200)),
        Measure("other_debt", "owed elsewhere on applying", Numbers(5200, 1500)),
    ),
    timed=(
        Timed(
            "reminders",
            Numbers(8, 2.6),
            ("letters about late bills, in the five years up to applying", "letters sent about their earlier loans"),
            ("letters about late bills, in the five years from applying", "letters sent about this loan"),
        ),
        Timed(
            "rating",
            Numbers(640, 70, 0, -1),
            ("an agency's forecast for the coming year, sent with the form", "credit rating on the day of applying"),
            ("an agency's rating, a year into the loan", "credit rating on the day the loan's file was closed"),
        ),
        Timed(
            "balance",
            Numbers(2400, 700, 0, -1),
            (
                "in their account after the last pay day before applying",
                "lowest in their account in the year before applying",
            ),
            ("in their account after the sixth payment fell due", "lowest in their account while the loan ran"),
        ),
    ),
    words=Column("purpose", "what the money is for"),
    word_values=("car", "home", "study", "other"),
    codes=Column("postcode", "where they live"),
)

FLATS = Story(
    title="What will the flat fetch?",
    who="An estate agent",
    moment="on the day a flat is put up for sale",
    question="what it will sell for",
    use="It will ask about each new flat as its owner walks in.",
    row="sale",
    newcomers="new flats",
    target=Column("price", "what it sold for, in thousands"),
    amount=Numbers(290, 60, 1),
    measures=(
        Measure("area", "in square metres", Numbers(74, 16, 1)),
        Measure("built", "the year", Numbers(1968, 15, most=2020)),
        Measure("station", "metres to the nearest one", Numbers(900, 260, 0, -1)),
        Measure("noise", "decibels in the street, from the city's map", Numbers(56, 6, 1, -1)),
        Measure("ceiling", "height in centimetres", Numbers(265, 16)),
        Measure("heating", "the owner's bill for last year", Numbers(1150, 260, 0, -1)),
        Measure("light", "window area, in square metres", Numbers(12, 3, 1)),
    ),
    timed=(
        Timed(
            "tax",
            Numbers(2900, 600),
            ("the yearly tax that the seller pays now", "the tax for next year, from a bill the seller already has"),
            ("the tax that the buyer paid on the deal", "the yearly tax, as set afresh for the new owner"),
        ),
        Timed(
            "valuation",
            Numbers(280, 55),
            ("in thousands, by the seller's insurer last spring", "in thousands, by a surveyor before it is listed"),
            ("in thousands, by the bank of the winning bidder", "in thousands, by a surveyor once an offer is agreed"),
        ),
        Timed(
            "viewers",
            Numbers(34, 10),
            ("people already on the waiting list for that street", "people who came to the street's previous sale"),
            (
                "people who came to see it while it was for sale",
                "people who asked about it in its first month on offer",
            ),
        ),
    ),
    words=Column("state", "as the owner describes it"),
    word_values=("worn", "fair", "renewed"),
    codes=Column("street", "a code for the street"),
)

PARCELS = Story(
    title="Will the parcel be late?",
    who="A delivery firm",
    moment="as a parcel leaves the warehouse",
    question="whether it will arrive late",
    use="It will ask about each new parcel as it is scanned out.",
    row="parcel",
    newcomers="new parcels",
    target=Column("late", "1 if it arrived after the promised day"),
    measures=(
        Measure("distance", "kilometres to the address", Numbers(420, 120)),
        Measure("weight", "in kilograms", Numbers(7, 2, 2)),
        Measure("length", "of the longest side, in centimetres", Numbers(52, 13)),
        Measure("allowed", "hours left until the promised time", Numbers(54, 12, 0, -1)),
        Measure("value", "as the sender declared it", Numbers(140, 40, 0, -1)),
        Measure("load", "per cent of the lorry that is full", Numbers(68, 9, most=100)),
        Measure("packing", "minutes that it took to pack", Numbers(14, 4, 1)),
    ),
    timed=(
        Timed(
            "scans",
            Numbers(12, 3),
            ("scans that its planned route will need", "times it was scanned inside the warehouse"),
            ("scans that it had on its way to the door", "times it was scanned from warehouse to door"),
        ),
        Timed(
            "queue",
            Numbers(95, 28),
            (
                "minutes' wait at the next depot, as forecast on leaving",
                "minutes that it waited in the warehouse to be loaded",
            ),
            ("minutes' wait at the next depot, as logged there", "minutes that it waited for the van to the door"),
        ),
        Timed(
            "stars",
            Numbers(6, 1.2, 1, -1, most=10),
            ("out of 10, from buyers on this route last month", "out of 10, for the carrier's earlier deliveries"),
            ("out of 10, from the buyer of this parcel", "out of 10, in the survey that follows the delivery"),
        ),
    ),
    words=Column("service", "what the sender paid for"),
    word_values=("economy", "standard", "express"),
    codes=Column("route", "a code for the planned route"),
)

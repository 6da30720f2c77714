"""Stories with a row for each day, in which real use brings later days. A late column is known by the next morning."""

from leaklab.lab.cases.stories.story import Column, Measure, Numbers, Story, Timed

BIKES = Story(
    title="Bikes for the day",
    who="A city's bike scheme",
    moment="at six each morning",
    question="how many bikes will be hired that day",
    use="It will ask once a day, in the years to come.",
    row="day",
    newcomers="later days",
    target=Column("hires", "bikes hired that day"),
    amount=Numbers(4300, 950),
    key=Column("date", "the day"),
    key_role="time",
    measures=(
        Measure("warmth", "degrees at five in the morning", Numbers(13, 4, 1)),
        Measure("wind", "kilometres an hour, as forecast the night before", Numbers(19, 5, 1, -1)),
        Measure("pressure", "of the air, at 1 a.m.", Numbers(1013, 8, 1)),
        Measure("damp", "per cent humidity at 5 a.m.", Numbers(68, 9, 0, -1, most=100)),
        Measure("ready", "bikes in the racks at 5 a.m.", Numbers(1900, 160)),
        Measure("guests", "hotel beds filled the night before", Numbers(8200, 1400)),
        Measure("roadworks", "streets closed, by the week's plan", Numbers(24, 7, 0, -1)),
    ),
    timed=(
        Timed(
            "app_opens",
            Numbers(9100, 2000),
            ("times the app was opened in the 24 hours up to 5 a.m.", "times the app was opened the evening before"),
            ("times the app was opened from morning to midnight", "times the app was opened in that day's lunch hour"),
        ),
        Timed(
            "sun",
            Numbers(6, 1.9, 1),
            ("hours of sun until dusk, as forecast the night before", "hours of sun that were expected the day before"),
            ("hours of sun until dusk, as measured on the roof", "hours of sun, from that evening's weather report"),
        ),
        Timed(
            "repairs",
            Numbers(46, 12),
            ("bikes mended by the night shift, which ends at 4 a.m.", "repairs booked for that day, a day ahead"),
            ("bikes handed in broken by that evening", "repairs that the day's riders asked for"),
        ),
    ),
    words=Column("sky", "as it looks at 5 a.m."),
    word_values=("clear", "cloudy", "wet"),
    codes=Column("crew", "a code for the crew of the night before"),
)

SMOG = Story(
    title="A warning for bad air",
    who="A health office",
    moment="at seven each morning",
    question="whether the air will break the safe limit that day",
    use="It will ask once a day, in the years to come.",
    row="day",
    newcomers="later days",
    target=Column("smog", "1 if the air broke the limit that day"),
    key=Column("date", "the day"),
    key_role="time",
    measures=(
        Measure("wind", "kilometres an hour at 6 a.m.", Numbers(16, 4.5, 1, -1)),
        Measure("pressure", "of the air, at 1 a.m.", Numbers(1015, 8, 1)),
        Measure("warmth", "degrees at 6 a.m.", Numbers(14, 4, 1, -1)),
        Measure("damp", "per cent humidity at 6 a.m.", Numbers(66, 9, most=100)),
        Measure("ships", "in the harbour the night before", Numbers(31, 8)),
        Measure("cloud_base", "metres up, at 6 a.m.", Numbers(1100, 280, 0, -1)),
        Measure("coal", "tonnes burned for power the night before", Numbers(2100, 450)),
    ),
    timed=(
        Timed(
            "dust",
            Numbers(38, 10, 1),
            ("the night's highest reading, up to 6 a.m.", "the reading for noon, as forecast the evening before"),
            ("the day's highest reading, up to midnight", "the reading at noon, from the town hall's roof"),
        ),
        Timed(
            "coughs",
            Numbers(64, 16),
            ("calls about breathing during the night before", "visits to doctors that day, as booked the day before"),
            ("calls about breathing by the end of that day", "visits to doctors that took place that day"),
        ),
        Timed(
            "view",
            Numbers(14, 4, 1, -1),
            ("kilometres that the airport can see at 5 a.m.", "kilometres of view, in the pilots' forecast of 5 a.m."),
            ("kilometres that the airport can see at sunset", "kilometres of view, averaged over the afternoon"),
        ),
    ),
    words=Column("wind_from", "its direction at 6 a.m."),
    word_values=("north", "east", "south", "west"),
    codes=Column("pattern", "a code for the weather map of 1 a.m."),
)

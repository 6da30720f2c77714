"""Stories in which several rows can be about one subject, and real use brings new subjects."""

from leaklab.lab.cases.stories.story import Column, Measure, Numbers, Story, Timed

HOSPITAL = Story(
    title="Back within a month",
    who="A hospital",
    moment="on the day a patient goes home",
    question="who will be back within 30 days",
    use="It will ask about patients it has never seen, one at a time.",
    row="stay",
    newcomers="stays of new patients",
    target=Column("back", "1 if the patient was back within 30 days"),
    key=Column("patient", "a code for each person"),
    key_role="subject",
    measures=(
        Measure("age", "in years", Numbers(64, 11)),
        Measure("nights", "length of this stay", Numbers(9, 2.5)),
        Measure("sodium", "from the last blood test on the ward", Numbers(138, 4, 1, -1)),
        Measure("pulse", "beats a minute, on the last morning", Numbers(78, 11)),
        Measure("weight", "in kilograms, on arrival", Numbers(80, 13, 1)),
        Measure("iron", "in the blood, on the first night", Numbers(17, 4, 1, -1)),
        Measure("walk", "metres walked in a test before leaving", Numbers(310, 70, 0, -1)),
    ),
    timed=(
        Timed(
            "calls",
            Numbers(9, 3),
            ("calls to the nurse line in the six weeks up to this stay", "calls for a nurse during this stay"),
            ("calls to the nurse line in the six weeks from going home", "calls for a nurse once this stay was over"),
        ),
        Timed(
            "pills",
            Numbers(120, 35),
            ("pills for the next month, as prescribed on leaving", "pills taken in the month that led to this stay"),
            ("pills taken over the next month, by the chemist's count", "pills used up by the six-week check"),
        ),
        Timed(
            "care_cost",
            Numbers(5200, 1300),
            (
                "cost of care in the year up to the day they go home",
                "cost of this stay, from the bill given on leaving",
            ),
            ("cost of care in the year that starts with this stay", "cost of this stay and the 90 days that follow"),
        ),
    ),
    words=Column("ward", "where they stayed"),
    word_values=("heart", "lung", "kidney", "general"),
    codes=Column("doctor", "who signed them in"),
)

HARVEST = Story(
    title="How big a harvest?",
    who="A farmers' co-operative",
    moment="on the day a field is sown",
    question="how much wheat it will give",
    use="It will ask about the fields of farms that have only just joined, one field at a time.",
    row="field",
    newcomers="fields of new farms",
    target=Column("harvest", "tonnes of wheat from each hectare"),
    amount=Numbers(7.5, 1.5, 2),
    key=Column("farm", "a code for each farm"),
    key_role="subject",
    measures=(
        Measure("height", "metres above the sea", Numbers(240, 70, 0, -1)),
        Measure("clay", "per cent of the soil", Numbers(26, 6, 1)),
        Measure("ph", "of the soil, tested before ploughing", Numbers(6.5, 0.5, 2)),
        Measure("slope", "in degrees", Numbers(6, 1.8, 1, -1)),
        Measure("seed", "kilograms sown on each hectare", Numbers(180, 25)),
        Measure("depth", "centimetres of topsoil", Numbers(32, 7)),
        Measure("stones", "per cent of the soil", Numbers(11, 3, 1, -1)),
    ),
    timed=(
        Timed(
            "rain",
            Numbers(420, 80),
            ("millimetres in a usual growing season there", "millimetres in the half year up to sowing"),
            ("millimetres that fell while this crop grew", "millimetres in the half year from sowing"),
        ),
        Timed(
            "straw",
            Numbers(21, 5, 1),
            ("bales a hectare left by the crop before this one", "bales a hectare at this field's previous harvest"),
            ("bales a hectare left by this crop", "bales a hectare, counted when this wheat is cut"),
        ),
        Timed(
            "green",
            Numbers(62, 10, 1),
            (
                "how green the previous crop looked from space, in its June",
                "how green it looked a month before ploughing",
            ),
            ("how green this crop looks from space, at flowering", "how green it looks ten weeks into growth"),
        ),
    ),
    words=Column("variety", "the kind of wheat sown"),
    word_values=("bread", "biscuit", "feed"),
    codes=Column("seed_lot", "the batch that the seed came from"),
)

COLLEGE = Story(
    title="Who will need help?",
    who="A college",
    moment="at the end of a course's first week",
    question="who will fail it",
    use="It will ask about next year's new students, one at a time.",
    row="enrolment",
    newcomers="enrolments of new students",
    target=Column("failed", "1 if the student failed the course"),
    key=Column("student", "a code for each person"),
    key_role="subject",
    measures=(
        Measure("past_mark", "mean of all earlier marks, out of 100", Numbers(66, 9, 1, -1, most=100)),
        Measure("age", "in years, on enrolling", Numbers(26, 2.4, 1)),
        Measure("travel", "minutes from home to the college", Numbers(42, 12)),
        Measure("job_hours", "paid work a week, as told on enrolling", Numbers(16, 5)),
        Measure("credits", "how much they signed up for this term", Numbers(30, 6)),
        Measure("reading", "score in a test taken on enrolling", Numbers(510, 80, 0, -1)),
        Measure("rent", "a month, as told on enrolling", Numbers(540, 120)),
    ),
    timed=(
        Timed(
            "logins",
            Numbers(48, 14, 0, -1),
            ("visits to the course site in the month up to its start", "visits to the site during the summer school"),
            ("visits to the course site in the month up to the exam", "visits to the site over the whole course"),
        ),
        Timed(
            "quiz",
            Numbers(58, 11, 1, -1, most=100),
            ("mark in a mock final exam, sat on the first day", "mark in the quiz that is sent out with the offer"),
            ("mark in a mock exam, sat in week ten", "mean mark in the course's twelve weekly quizzes"),
        ),
        Timed(
            "missed",
            Numbers(18, 5),
            ("classes missed in the year before this course", "hours missed of the welcome fortnight, before term"),
            ("hours of this course that were missed", "classes missed by the time that marks go out"),
        ),
    ),
    words=Column("faculty", "where the course is taught"),
    word_values=("arts", "business", "health", "science"),
    codes=Column("tutor", "who was assigned on enrolling"),
)

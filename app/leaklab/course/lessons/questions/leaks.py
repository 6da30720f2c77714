"""Questions on the leaks that do real damage."""

from leaklab.course.lessons.presets import STRATIFIED, neighbours_on, noise, noise_columns, recipe
from leaklab.course.lessons.questions.question import ask, right, wrong
from leaklab.engine.blocks.models import Logistic
from leaklab.engine.blocks.prepare import SelectKBest
from leaklab.engine.blocks.scalers import StandardScaler
from leaklab.engine.recipe import Recipe


def _select_first(rows: int, columns: int) -> Recipe:
    steps = SelectKBest(k=10), STRATIFIED, StandardScaler(), Logistic()
    return recipe("noise", *steps, sample=rows, features=noise_columns(columns))


_WIDE = noise_columns(500)

QUESTIONS = (
    ask(
        "large-leaks",
        "model-from-noise",
        "A table has 200 rows, 10,000 random columns and coin-flip labels. "
        "You keep the 25 columns that match the labels best, then split, train and test. What is the test score?",
        wrong(
            "About 50%, like a coin",
            "That is the truth, and what you get if you split first. "
            "But the columns were picked with the test labels in view.",
        ),
        right(
            "Far above 50%",
            "Some columns match the labels by chance. They were picked because they match the test labels too.",
        ),
        wrong("Far below 50%", "The leak works in the model's favour: the kept columns agree with the test labels."),
        kind="prediction",
        runs={"Split, then select": noise(select_first=False), "Select, then split": noise(select_first=True)},
    ),
    ask(
        "large-leaks",
        "reads-the-labels",
        "Two steps are wrongly fitted before the split, on a table of pure noise. "
        "Why does feature selection inflate the score, while a scaler does not?",
        right(
            "Selection reads the labels", "It passes on something about the test answers. A scaler never looks at them."
        ),
        wrong("Selection removes columns", "Removing columns is harmless, if the training rows alone choose them."),
        wrong(
            "A scaler cannot leak",
            "It can: it learns the test rows' mean and spread. That just says little about their labels.",
        ),
        runs={
            "Scaler before the split": recipe("noise", StandardScaler(), STRATIFIED, Logistic(), features=_WIDE),
            "Selection before the split": recipe(
                "noise", SelectKBest(k=10), STRATIFIED, StandardScaler(), Logistic(), features=_WIDE
            ),
        },
    ),
    ask(
        "large-leaks",
        "worst-table",
        "You select features before the split. On which table is the score most misleading?",
        wrong(
            "Many rows, few columns",
            "That is the mildest case. There are few chances for a lucky match, and many rows to spoil one.",
        ),
        wrong("The shape makes no difference", "It does. Each extra column is one more chance of a lucky match."),
        right(
            "Few rows, many columns",
            "There are many chances for a lucky match, and few rows to spoil it. Gene studies often have this shape.",
        ),
        runs={"200 rows, 20 columns": _select_first(200, 20), "50 rows, 500 columns": _select_first(50, 500)},
    ),
    ask(
        "beyond-pipelines",
        "same-patient",
        "Each of 60 patients is measured six times. You split the rows at random, "
        "and keep every step inside a pipeline. Will the test score hold for new patients?",
        wrong(
            "Yes: a pipeline prevents leaks",
            "Only for the steps inside it. It cannot know that two rows are one person.",
        ),
        wrong("No: it will be too low", "The test is too easy, not too hard. The model has already met these people."),
        right(
            "No: it will be too high", "The model can recognise the person instead of the illness. Split by patient."
        ),
        kind="prediction",
        runs={
            "Split by row": neighbours_on("patients", "random"),
            "Split by patient": neighbours_on("patients", "by_subject"),
        },
    ),
    ask(
        "beyond-pipelines",
        "shuffled-days",
        "A machine slowly wears out. You want to predict its power use in the coming months. "
        "Which days make an honest test?",
        right("The latest days", "That is how the model will be used: it learns from the past, and faces the future."),
        wrong(
            "Days picked at random",
            "Then each test day has training days on both sides. Filling a gap is easier than forecasting.",
        ),
        wrong("Whichever give the best score", "Picking the test by its score is one more way to fool yourself."),
        runs={
            "Random days": neighbours_on("drift", "random"),
            "The latest days": neighbours_on("drift", "by_time", splits=1),
        },
    ),
    ask(
        "beyond-pipelines",
        "known-afterwards",
        "At the time of booking, you predict whether a guest will cancel. Which column must be left out?",
        wrong("The price of the room", "The price is known at booking, so the model may use it."),
        right(
            "The amount refunded",
            "A refund comes after a cancellation. It gives the answer away, and does not exist yet when you need it.",
        ),
        wrong(
            "How often this guest cancelled before",
            "That is fair, as long as it counts only what happened before this booking.",
        ),
    ),
    ask(
        "beyond-pipelines",
        "best-seed",
        "You run one honest pipeline on 100 different splits. Which score should you report?",
        wrong("The best one", "That is the luckiest test set, not a better model. New rows will not be so kind."),
        wrong("The first one above your goal", "Stopping when you like the result is picking the best in disguise."),
        right(
            "The mean, and how much they vary",
            "The mean is your best guess for new rows. The spread shows how much is luck.",
        ),
        runs={"100 splits": neighbours_on("patients", "by_subject", splits=100)},
    ),
)

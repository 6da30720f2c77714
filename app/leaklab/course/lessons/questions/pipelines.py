"""Questions on where a scaler belongs."""

from leaklab.course.lessons.presets import cancer, heater, penguins, search
from leaklab.course.lessons.questions.question import ask, right, wrong
from leaklab.engine.blocks.models import Svm
from leaklab.engine.blocks.scalers import MinMaxScaler

SMALL_GRID = {"svm.C": [0.1, 1, 10]}
SEARCHES = {
    "Pipeline inside the search": search(inside=True, grid=SMALL_GRID, splits=10),
    "Scale once, then search": search(inside=False, grid=SMALL_GRID, splits=10),
}

QUESTIONS = (
    ask(
        "whose-numbers",
        "one-at-a-time",
        "A model names penguin species almost perfectly. Now new penguins arrive one at a time, "
        "and a fresh standard scaler is fitted on each. What happens?",
        wrong(
            "It is as good as before",
            "A scaler fitted on one penguin subtracts that penguin from itself. Nothing is left.",
        ),
        wrong("It gets a little worse", "It is far worse than that. Every measurement is wiped out."),
        right(
            "Every penguin gets the same answer", "One penguin is its own mean, so every penguin becomes 0, 0, 0, 0."
        ),
        kind="prediction",
        runs={"Training numbers": penguins(), "Fitted on each penguin": penguins("test", "one_at_a_time")},
    ),
    ask(
        "whose-numbers",
        "fit-on-all",
        "You fit the scaler on all the penguins, and only then split them into training and test rows. "
        "What happens to the test score?",
        wrong(
            "It is far too high",
            "This is often taught. But a mean and a spread hardly move when the test rows join in.",
        ),
        right(
            "It barely moves, but it is still a mistake",
            "The test rows helped to shape the scaler. With other steps, the same habit does great harm.",
        ),
        wrong(
            "It barely moves, so it is fine",
            "Judge a pipeline by the rows that each step learned from, never by its score.",
        ),
        runs={"Training rows": penguins(), "All rows": penguins("all")},
    ),
    ask(
        "whose-numbers",
        "island-by-island",
        "Test penguins arrive island by island, and each island gets a freshly fitted scaler. The score drops. Why?",
        right(
            "Each island has its own mix of species",
            "So each island has its own mean. Subtracting it removes what made those penguins different.",
        ),
        wrong(
            "The batches are too small",
            "Random batches as small as the smallest island do far better. The mix is what matters.",
        ),
        wrong("The model never saw those islands", "It did. The training rows come from all three islands."),
        runs={
            "Training numbers": penguins(),
            "Fitted on each island": penguins("test", "by_group"),
            "Fitted on random batches of 16": penguins("test", "batches", 16),
        },
    ),
    ask(
        "whose-numbers",
        "lucky-win",
        "On one split, fitting a new scaler on the whole test set gets one more penguin right than the honest way. "
        "What does that show?",
        wrong("Fitting on the test set is better", "One split cannot show that. Over many splits the win is gone."),
        wrong(
            "The honest pipeline has a bug",
            "It has none. Penguins near a border can tip either way when the numbers shift a little.",
        ),
        right(
            "Luck",
            "A large, well-mixed test set has nearly the training mean. The small shift helps or hurts by chance.",
        ),
        runs={"Training numbers": penguins(), "Fitted on the test set": penguins("test")},
    ),
    ask(
        "part-of-the-model",
        "forgotten-scaler",
        "A model learns to spot cancer from min-max scaled rows. It is saved without its scaler, "
        "and later given raw rows. What happens?",
        wrong(
            "It stops with an error",
            "The rows have the right number of columns, so nothing complains. That is the danger.",
        ),
        right(
            "It answers, but no better than a guess",
            "Raw rows lie far from everything it learned from, so all of them get one answer.",
        ),
        wrong("It works a little less well", "It is far worse than that. The model knows only numbers near 0 to 1."),
        kind="prediction",
        runs={
            "With its scaler": cancer(MinMaxScaler(), Svm()),
            "Given raw rows": cancer(MinMaxScaler(on_test="skip"), Svm()),
        },
    ),
    ask(
        "part-of-the-model",
        "leaking-line",
        "This code tunes a model by cross-validation. "
        "Which line lets a step learn from rows that are later used to check it?",
        wrong(
            "X_train, X_test, y_train, y_test = train_test_split(X, y)",
            "Splitting first is right. Nothing has learned anything yet.",
        ),
        right(
            "scaled = scaler.fit_transform(X_train)",
            "The scaler sees all the training rows, and so every fold that the search will hold back. "
            "Put it in a pipeline, and search over that.",
        ),
        wrong(
            "search = GridSearchCV(SVC(), grid, cv=5)",
            "This only sets the search up. The mend goes here, but the leak has already happened.",
        ),
        wrong(
            "search.fit(scaled, y_train)",
            "The search keeps its folds apart. But the rows it is given were already scaled together.",
        ),
        wrong("search.score(scaler.transform(X_test), y_test)", "The test rows are only transformed, which is right."),
        kind="code",
        runs=SEARCHES,
    ),
    ask(
        "part-of-the-model",
        "scale-then-search",
        "On the cancer data, scaling once before a search scores about the same as a pipeline inside the search. "
        "Why still use the pipeline?",
        wrong("It always scores higher", "It does not. Its job is to make the score honest, not high."),
        wrong("It is faster", "It does a little more work, since it fits the scaler again in every fold."),
        right(
            "It stays honest whatever step you add",
            "Swap the scaler for a step that reads the labels, and the same leak can become huge.",
        ),
        runs=SEARCHES,
    ),
    ask(
        "scaling-the-target",
        "small-network",
        "A small neural network predicts a temperature from raw numbers between 0 and 100. "
        "It is trained eight times, with different seeds and no scaling. How does it do?",
        right(
            "Mostly badly, now and then well",
            "Large inputs push parts of the network to their limits, where they stop learning. A lucky start escapes.",
        ),
        wrong("Well every time", "That is what happens once the numbers are scaled."),
        wrong("Equally badly every time", "The seed matters a great deal. One run alone could fool you either way."),
        kind="prediction",
        runs={
            "Nothing scaled": heater(inputs=False, target=False),
            "Inputs and target scaled": heater(inputs=True, target=True),
        },
    ),
    ask(
        "scaling-the-target",
        "going-back",
        "A temperature was scaled by y = a(x − b), with a = 0.5 and b = 25. The model predicts y = 2. "
        "What is that in °C?",
        wrong("2 °C", "That is still in scaled units. It has to be scaled back."),
        wrong("26 °C", "That multiplies by a once more. To undo it, divide by a."),
        right("29 °C", "x = y ÷ a + b = 2 ÷ 0.5 + 25 = 29. This is what inverse_transform does."),
    ),
    ask(
        "scaling-the-target",
        "which-target",
        "The target is the column that you predict. Which target may be scaled?",
        wrong(
            "Species, coded as 0, 1 and 2",
            "Those numbers are only names. There is nothing halfway between two species.",
        ),
        right(
            "A house price", "It is a quantity. Fit its scaler on the training rows, and scale the predictions back."
        ),
        wrong("None: it always leaks", "It does not leak, as long as its scaler learns from the training rows only."),
    ),
)

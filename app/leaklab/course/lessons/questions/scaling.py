"""Questions on what scalers do."""

from leaklab.course.lessons.presets import cancer, penguins_with
from leaklab.course.lessons.questions.question import ask, right, wrong
from leaklab.engine.blocks.models import Svm, Tree
from leaklab.engine.blocks.scalers import MinMaxScaler

QUESTIONS = (
    ask(
        "why-scale",
        "grams-or-millimetres",
        "A model names a penguin's species by finding the five most similar penguins. "
        "Bills and flippers are in millimetres, and body mass is in grams. "
        "What happens if we first put all four columns on one scale?",
        wrong(
            "Nothing: the facts are the same",
            "The facts are the same, but the distances are not. The model sees only distances.",
        ),
        right(
            "It gets many more right",
            "Unscaled, grams drown out everything else. Scaled, bills and flippers get a say too.",
        ),
        wrong("It gets fewer right", "A scaler throws nothing away. Here it lets three useful columns be heard."),
        kind="prediction",
        runs={"No scaler": penguins_with("none"), "Standard scaler": penguins_with("standard")},
    ),
    ask(
        "why-scale",
        "tree-and-scale",
        "A decision tree asks questions such as “is the flipper longer than 206 mm?”. "
        "What does scaling do to its score on the penguins?",
        wrong("It rises a lot", "That happens to models that measure distances. A tree looks at one column at a time."),
        wrong("It falls a lot", "Scaling keeps the values in order, so the tree can still make the same cuts."),
        right("Next to nothing", "The same training penguins fall on each side of a cut, whatever the units."),
        runs={
            "Tree, no scaler": penguins_with("none", Tree()),
            "Tree, standard scaler": penguins_with("standard", Tree()),
        },
    ),
    ask(
        "why-scale",
        "change-of-units",
        "You rewrite body mass in kilograms instead of grams, and use no scaler. "
        "Can a nearest-neighbour model now give other answers?",
        right(
            "Yes: mass now counts for far less",
            "Every difference in mass is 1,000 times smaller, so other penguins become the nearest.",
        ),
        wrong(
            "No: they are the same penguins",
            "The model does not know what a gram is. It sees only the size of the numbers.",
        ),
        wrong("No: scikit-learn scales by itself", "It does not. Scaling is a step that you add."),
    ),
    ask(
        "fit-transform",
        "beyond-the-maximum",
        "A min-max scaler learns from the training values 2, 4 and 6. It turns 2 into 0, and 6 into 1. "
        "What does it make of a new value, 10?",
        wrong("1", "That would need the scaler to learn again, or to cut the value off. By default it does neither."),
        wrong("An error", "A scaler takes any number. It does the same sum on all of them."),
        right("2", "(10 − 2) ÷ (6 − 2) = 2. The value is beyond anything in training, and the result says so."),
        kind="prediction",
    ),
    ask(
        "fit-transform",
        "which-call",
        "You have called scaler.fit(X_train). Which call gets the test rows ready for the model?",
        wrong(
            "scaler.fit_transform(X_test)",
            "That forgets the training numbers and learns new ones. The test rows get another ruler.",
        ),
        right("scaler.transform(X_test)", "It uses the numbers learned in training, and learns nothing new."),
        wrong(
            "None: test rows stay as they are",
            "The model learned from scaled numbers. Raw ones mean something else to it.",
        ),
        runs={
            "transform": cancer(MinMaxScaler(), Svm()),
            "fit_transform": cancer(MinMaxScaler(on_test="refit"), Svm()),
            "Not scaled": cancer(MinMaxScaler(on_test="skip"), Svm()),
        },
    ),
    ask(
        "fit-transform",
        "outside-the-box",
        "After min-max scaling, one test value is 1.6. What should you do?",
        right(
            "Nothing: this is expected",
            "That row is larger than any training row. It is worth a look, but it is not a bug.",
        ),
        wrong(
            "Fit the scaler again, on all rows",
            "Then the test rows shape the scaler, and they are no longer new to it.",
        ),
        wrong(
            "Always cut it down to 1",
            "Then “large” and “very large” look the same. Clip only if a later step needs it.",
        ),
    ),
    ask(
        "three-scalers",
        "one-huge-bill",
        "Most bills in a restaurant are under $50. One bill is typed in as $500. "
        "Which scaler squeezes the ordinary bills together the most?",
        right("Min-max", "It divides by largest minus smallest, so one value alone can set the ruler."),
        wrong("Standard", "It gives way too, but less. The huge bill is only one of many in the spread."),
        wrong("Robust", "It looks only at the middle half of the values, so it hardly moves."),
        kind="prediction",
    ),
    ask(
        "three-scalers",
        "shape-after-scaling",
        "A column has many small values and a long tail of large ones. "
        "What shape does it have after a standard scaler?",
        wrong("A bell curve", "“Standard” means mean 0 and spread 1. It says nothing about the shape."),
        wrong("Flat, from 0 to 1", "No scaler here evens values out. And 0 to 1 is what min-max aims for."),
        right(
            "The same lopsided shape", "Subtracting and dividing slide and stretch the column. Only the axis changes."
        ),
    ),
    ask(
        "three-scalers",
        "choice-of-scaler",
        "For a nearest-neighbour model on the penguins, which choice moves the score more?",
        wrong(
            "Which of the three scalers you use",
            "The penguins have no wild values, so all three scalers score much the same.",
        ),
        right(
            "Whether you use a scaler at all",
            "Any of the three stops grams from drowning millimetres. The choice among them is small.",
        ),
        wrong("Both move it about as much", "The three scalers end up close together, and far above no scaler."),
        runs={
            "No scaler": penguins_with("none"),
            "Min-max": penguins_with("minmax"),
            "Standard": penguins_with("standard"),
            "Robust": penguins_with("robust"),
        },
    ),
)

"""What counts as a mend, of a script and of a pipeline."""

import pytest

from leaklab.engine.twin import honest_twin
from leaklab.errors import LabError
from leaklab.lab.course.built_in import CHALLENGES, EXERCISES
from leaklab.lab.course.challenges import MarkChallenge
from leaklab.lab.course.exercises import MarkExercise
from leaklab.lab.jobs.job import Context
from leaklab.lab.settings import Settings
from leaklab.lab.tables.catalog import Catalog

CONTEXT = Context(Catalog(Settings(database_url="")), lambda share: None)
FILL, SPLIT = "X = X.fillna(X.mean())\n", "train_test_split(X, y)\n"
RISK = 'df["risk"] = df.groupby("postcode")["late"].transform("mean")\n'
SMOTE = "X, y = SMOTE().fit_resample(X, y)\n"
MAPPED = 'test["risk"] = test["postcode"].map(train.groupby("postcode")["late"].mean()).fillna(train["late"].mean())\n'
ENCODER = 'make_column_transformer((TargetEncoder(), ["postcode"]), remainder="passthrough")'
every_exercise = pytest.mark.parametrize("exercise", EXERCISES.values(), ids=list(EXERCISES))


def filled(table, source):
    return f"{table} = {table}.fillna({source}.mean())"


def below_split(*lines):
    return {FILL: "", SPLIT: SPLIT + "\n".join(lines) + "\n"}


def mark(exercise, source, lines=None, **more):
    lines = exercise.lines if lines is None else lines
    return MarkExercise(exercise=exercise, lines=lines, source=source, **more).compute(CONTEXT)


def edited(name, edits):
    source = EXERCISES[name].code
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)
    return mark(EXERCISES[name], source)


@every_exercise
def test_only_the_leaking_lines_and_a_real_mend_get_the_full_mark(exercise):
    lines = exercise.code.split("\n")
    assert mark(exercise, exercise.solution).share == 1
    assert mark(exercise, exercise.solution, lines=range(1, len(lines) + 1)).share == 0.5
    without = [line for number, line in enumerate(lines, 1) if number not in exercise.lines]
    ignored = [f"{line}  # leaklab: ignore" for line in lines]
    for source in (
        exercise.code,
        "",
        "# nothing",
        "print(1)",
        "\n".join(without),
        "\n".join(ignored),
        "\n".join(lines[:-1]),
    ):
        assert mark(exercise, source, lines=[1]).share == 0, source


@every_exercise
def test_only_coaching_says_which_line_leaks(exercise):
    assert not any(map(str.isdigit, mark(exercise, exercise.code).about_mend))
    assert mark(exercise, exercise.code, coaching=True).about_mend.startswith(f"Line {exercise.lines[0]} still")


@pytest.mark.parametrize(
    ("name", "edits"),
    [
        ("fill-the-gaps", {FILL: "", "make_pipeline(": "make_pipeline(SimpleImputer(), "}),
        ("fill-the-gaps", below_split(filled("X_test", "X_train"), filled("X_train", "X_train"))),
        ("fill-the-gaps", below_split(filled("X_train", "X_train"), filled("X_test", "X_train"))),
        ("fill-the-gaps", {FILL: "", "make_pipeline(": "make_pipeline(SimpleImputer(missing_values=np.nan), "}),
        ("fill-the-gaps", below_split("for part in X_test, X_train:", "    part.fillna(X_train.mean(), inplace=True)")),
        ("column-transformer", {"X = prepare.fit_transform(X)\n": "",
                                "score(Ridge()": 'score(Pipeline([("a", prepare), ("b", Ridge())])'}),
        ("risky-postcodes", {RISK: "", '"risk"]': '"postcode"]', "make_pipeline(": f"make_pipeline({ENCODER}, "}),
        ("risky-postcodes", {RISK: "", "columns =": RISK.replace("df", "train") + MAPPED + "columns ="}),
        ("recent-form", {".mean()\ndf": ".mean().shift()\ndf"}),
        ("recent-form", {"rolling(5)": 'rolling(5, closed="left")'}),
        ("even-the-classes", {SMOTE: "from imblearn.pipeline import make_pipeline\n",
                              "make_pipeline(": "make_pipeline(SMOTE(), "}),
        ("best-k", {"model.score(X_test, y_test))\nprint": "cross_val_score(model, X_train, y_train).mean())\nprint"}),
        ("best-k", {"best = max(models, key=lambda model: model.score(X_test, y_test))":
                    "top = 0\nfor model in models:\n    score = cross_val_score(model, X_train, y_train).mean()\n"
                    "    if score > top:\n        top, best = score, model"}),
        ("search-too-soon", {"search.fit(X, y)\n": "", "pipe.set": "search.fit(X_train, y_train)\npipe.set"}),
    ],
)  # fmt: skip
def test_any_honest_way_passes(name, edits):
    assert edited(name, edits).about_mend.startswith("Mended")


@pytest.mark.parametrize(
    ("name", "edits", "words", "followed"),
    [
        ("fill-the-gaps", {"X.mean()": "X_train.mean()"}, "Line 3: This uses “X_train” before", False),
        ("fill-the-gaps", {"X.mean()": "means"}, "Line 3: No line makes “means”", False),
        ("fill-the-gaps", {"X.mean())": "X.mean()"}, "Line 3: This does not read as Python", False),
        ("fill-the-gaps", {"X.fillna(X.mean())": "tidy(X)"}, "Line 3: No line makes “tidy”", False),
        ("fill-the-gaps", {"X.mean()": "X.median()"}, "still leaks", True),
        ("fill-the-gaps", below_split(filled("X_train", "X_train"), filled("X_test", "X_test")), "still leaks", True),
        ("fill-the-gaps", below_split(filled("X_train", "X_train")), "cannot take gaps", False),
        ("fill-the-gaps", below_split(filled("X", "X_train")), "cannot take gaps", False),
        ("fill-the-gaps", {FILL: "", '.csv")': '.csv").dropna()'}, "The first code fills the gaps for “bill", True),
        ("fill-the-gaps", below_split(filled("X_train", "X_train"), "X_test = X_test.fillna(0)"),
         "Line 5: This changes the test", True),
        ("fill-the-gaps", below_split("X_train = X_train.fillna(0)", filled("X_test", "X_train")),
         "Line 5: This changes the test", True),
        ("fill-the-gaps", {"X.mean()": 'pd.read_csv("old.csv")[["bill_length_mm", "body_mass_g"]].mean()'},
         "still leaks", True),
        ("fill-the-gaps", {FILL: "", "make_pipeline(": "make_pipeline(SimpleImputer(), ", "y_test))": "y_train))"},
         "answers of other rows", False),
        ("risky-postcodes", {', "risk"]': "]"}, "The first code takes group means for “postcode”", True),
        ("risky-postcodes", {RISK: "",
                             "columns =": RISK.replace("df", "train") + RISK.replace("df", "test") + "columns ="},
         "still leaks", True),
        ("risky-postcodes", {RISK: "", "columns =": RISK + "columns ="},
         "Line 7: This table has no column “risk”", False),
        ("risky-postcodes", {RISK: "", "columns =": MAPPED + "columns ="},
         "Line 7: This table has no column “risk”", False),
        ("risky-postcodes", {RISK: "", "columns =": RISK.replace("df", "train")
                             + MAPPED.replace('test["postcode"]', 'train["postcode"]') + "columns ="},
         "Line 5: These values come from other rows", False),
        ("risky-postcodes", {RISK: "", "columns =": RISK.replace("df", "train")
                             + MAPPED.replace('test["postcode"]', 'test["late"]') + "columns ="},
         "Line 5: map()", False),
        ("recent-form", {'df["rose"].rolling': 'df["rose"].shift(-1).rolling'}, "still leaks", True),
        ("recent-form", {"rolling(5)": "shift(1).rolling(5, center=True)"}, "still leaks", True),
        ("recent-form", {'"form"]], df["rose"]': '"form"]], df["day"]'}, "Keep the table and the target", True),
        ("recent-form", {"rolling(5)": "shift(1).rolling(5)", ", cv=TimeSeriesSplit()": ""},
         "tests on the latest rows", True),
        ("recent-form", {"df.dropna()": "df.shift(1).dropna()"}, "Line 3: The lab cannot follow “shift”", False),
        ("recent-form", {".mean()\ndf": '.mean().shift().fillna(df["rose"])\ndf'}, "Line 2: Fill a column", False),
        ("search-too-soon", {"search.fit(X, y)\n": "", "y_test))": "y_test))\nsearch.fit(X_train, y_train)"},
         "Line 5: The search has not been fitted yet", False),
        ("search-too-soon", {"search.fit(X, y)\n": "", "pipe.set": "search.fit(X, y)\npipe.set"}, "still leaks", True),
        ("best-k", {"max(models, key=lambda model: model.score(X_test, y_test))": "models[0]"},
         "The first code chooses between", True),
        ("best-k", {"model.score(X_test, y_test))\nprint": "model.score(X_train, y_train))\nprint"},
         "Line 4: This chooses by the score on the training rows", True),
        ("even-the-classes", {SMOTE: "", "model =": "X_test, y_test = SMOTE().fit_resample(X_test, y_test)\nmodel ="},
         "still leaks", True),
        ("even-the-classes", {SMOTE: "", "model =": "X_new, y_new = SMOTE().fit_resample(X_train, y_train)\nmodel ="},
         "The first code adds rows", True),
        ("even-the-classes", {SMOTE: "", "model =": "X_train, y = SMOTE().fit_resample(X_train, y_train)\nmodel ="},
         "Line 6: These do not hold the same rows", False),
    ],
)  # fmt: skip
def test_what_is_no_mend_is_told_why(name, edits, words, followed):
    found = edited(name, edits)
    assert (found.mended, found.followed) == (False, followed) and words in found.about_mend, found.about_mend


def test_plain_group_means_are_honest_and_get_advice():
    found = edited("risky-postcodes", {RISK: "", "columns =": RISK.replace("df", "train") + MAPPED + "columns ="})
    assert found.mended and "TargetEncoder" in found.about_mend


@pytest.mark.parametrize(("call", "is_plain"), [("fit_transform({})", False), ("fit({}).transform(train[key])", True)])
def test_only_an_encoder_that_cross_fits_gets_no_advice(call, is_plain):
    lines = [
        'encoder, key = TargetEncoder(), ["postcode"]',
        f'train["risk"] = encoder.{call}.ravel()'.format('train[key], train["late"]'),
        'test["risk"] = encoder.transform(test[key])',
    ]
    found = edited("risky-postcodes", {RISK: "", "columns =": "\n".join([*lines, "columns ="])})
    assert found.mended and ("holds its own answer" in found.about_mend) == is_plain


def test_an_exercise_beyond_the_reader_is_judged_by_the_check_and_says_so():
    own = {
        name: getattr(EXERCISES["fill-the-gaps"], name).replace("KNeighborsClassifier", "GaussianNB")
        for name in ("code", "solution")
    }
    exercise = EXERCISES["fill-the-gaps"].model_copy(update=own)
    assert "cannot tell whether this code would run" in mark(exercise, exercise.solution).about_mend
    assert not any(mark(exercise, source).mended for source in (exercise.code, exercise.code.replace(FILL, "")))


def test_code_that_is_too_long_or_too_deep_is_refused():
    exercise = EXERCISES["fill-the-gaps"]
    with pytest.raises(LabError, match="12,000 characters"):
        MarkExercise(exercise=exercise, lines=(), source="x" * 12_001).seconds(CONTEXT.catalog)
    for source in ("(" * 6000, "x = " + "-" * 11_000 + "1", "x = 1" + "+x" * 5000, "\0"):
        assert not mark(exercise, source).mended


def test_a_challenge_is_not_mended_by_dropping_the_step_or_changing_the_table():
    challenge = CHALLENGES["scaler-first"]
    broken = challenge.recipe.changed(splits=1)
    mended = honest_twin(broken)
    recipes = mended, broken, broken.changed(steps=broken.steps[1:]), mended.changed(dataset="wine")
    marks = [MarkChallenge(challenge=challenge, recipe=recipe).compute(CONTEXT) for recipe in recipes]
    assert [one.mended for one in marks] == [True, False, False, False]

"""Writes the notebook, and notes which of its lines belong to which idea."""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass, field

from leaklab.lab.cases.notebooks.case import FOLDS, NEIGHBOURS, TEST_SHARE, NotebookCase, NotebookFault
from leaklab.lab.cases.seeds import shown_name

LIST_NAMES = ("columns", "features", "inputs", "chosen", "subset", "wanted", "picked")
CHOICE_NAMES = ("k", "best_k", "setting", "choice")
TUNER_NAMES = ("tune", "search_k", "find_k", "pick_k")
SIDE_NAMES = (("train", "test"), ("dev", "held"), ("known", "spare"))
TWIN_SHARE = 0.85
"""How often a leaking line that is no fault of the case stands in it all the same, as a dead end."""
WIDTH = 72

MAKE_MODEL = """\
def make_model(k={k}):
    steps = StandardScaler(), {select}KNeighborsClassifier(k)
    return make_pipeline(*steps)"""
RATE_OF = """\
def rate_of(rows, column):
    return rows.groupby(column)[TARGET].transform("mean")"""
STRONGEST = """\
def strongest(rows, names):
    picker = SelectKBest(k={keep}).fit(rows[names], rows[TARGET])
    return list(picker.get_feature_names_out())"""
FAIR_SEARCH = """\
def {name}(rows):
    grid = {{"kneighborsclassifier__n_neighbors": {tried}}}
    search = ms.GridSearchCV(make_model(), grid, cv={cv})
    search.fit(rows[{used}], rows[TARGET]{groups})
    return search.best_estimator_[-1].n_neighbors

{to} = {name}({train})"""
PEEKING_SEARCH = """\
def {name}(rows, others):
    def score(k):
        model = make_model(k).fit(rows[{used}], rows[TARGET])
        return model.score(others[{used}], others[TARGET])
    return max({tried}, key=score)

{to} = {name}({train}, {test})"""


@dataclass
class CaseNotebook:
    lines: list[str] = field(default_factory=list)
    ideas: dict[str, list[int]] = field(default_factory=dict)
    """Line numbers, by a fault's name or that of another part."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def add(self, text: str, idea: str = "") -> None:
        for line in text.split("\n"):
            self.lines.append(line)
            if idea and line:
                self.ideas.setdefault(idea, []).append(len(self.lines))

    def cell(self, title: str) -> None:
        self.add(f"\n# %% {title}")


def write_notebook(case: NotebookCase, faults: Collection[NotebookFault]) -> CaseNotebook:
    return _NotebookWriter(case, faults).write()


class _NotebookWriter:
    def __init__(self, case: NotebookCase, faults: Collection[NotebookFault]) -> None:
        self.case, self.faults, self.dice, self.out = case, faults, case.dice("notebook"), CaseNotebook()
        self.listed, self.plotted, self.shortlist = self.dice.sample(LIST_NAMES, 3)
        self.used = self.shortlist if "selection" in faults else self.listed
        self.train, self.test = self.dice.choice(SIDE_NAMES)
        self.fair_tuner, self.peeking_tuner = self.dice.sample(TUNER_NAMES, 2)
        self.has = {idea: self.dice.random() < TWIN_SHARE or idea in faults for idea in ("rate", "selection", "search")}
        self.by, self.rate = case.split_by(faults), f"{case.story.codes.name}_rate"
        self.in_time = bool(self.by) and case.story.key_role == "time"
        self.in_groups = bool(self.by) and not self.in_time

    def write(self) -> CaseNotebook:
        self._start()
        self._helpers()
        self._columns()
        self._split_and_search() if self.case.has_search else self._folds()
        return self.out

    def _start(self) -> None:
        story = self.case.story
        self.out.add(
            "import matplotlib.pyplot as plt\nimport pandas as pd\nfrom sklearn import model_selection as ms\n"
            "from sklearn.decomposition import PCA\nfrom sklearn.feature_selection import SelectKBest\n"
            "from sklearn.neighbors import KNeighborsClassifier\nfrom sklearn.pipeline import make_pipeline\n"
            "from sklearn.preprocessing import StandardScaler"
        )
        self.out.cell("The table")
        self.out.add(f'data = pd.read_csv("{shown_name(self.case.seed)}.csv")\nTARGET = "{story.target.name}"')
        if self.in_time:
            self.out.add(f'data = data.sort_values("{self.by}")', "key")

    def _helpers(self) -> None:
        keep = self.case.kept_columns()
        select = f"SelectKBest(k={keep}), " * self.case.selects_in_the_pipeline(self.faults)
        helpers = {
            "model": MAKE_MODEL.format(k=self.case.usual_neighbours, select=select),
            "rate": RATE_OF,
            "selection": STRONGEST.format(keep=keep),
        }
        wanted = [(idea, text) for idea, text in helpers.items() if self.has.get(idea, True)]
        self.dice.shuffle(wanted)
        self.out.cell("Helpers")
        for at, (idea, text) in enumerate(wanted):
            self.out.add("\n" * bool(at) + text, idea)

    def _columns(self) -> None:
        case, out, dice = self.case, self.out, self.dice
        live = [*case.features(self.faults), *[self.rate] * ("rate" in self.faults)]
        names = {one.name for one in (*case.story.measures, *(one for one in case.timed if dice.random() < 0.6))}
        shown = [column.name for column in case.columns if column.name in names]
        shown += [self.rate] * (dice.random() < 0.7 and self.has["rate"])
        out.cell(dice.choice(("Columns", "What to look at", "Some features")))
        if self.has["rate"]:
            out.add(f'data["{self.rate}"] = rate_of(data, "{case.story.codes.name}")', "rate")
        for name, columns in dice.sample([(self.listed, live), (self.plotted, shown)], 2):
            text = f"{name} = [" + ", ".join(f'"{column}"' for column in columns) + "]"
            out.add(
                textwrap.fill(text, WIDTH, subsequent_indent=" " * (len(name) + 4)),
                "list" if name == self.listed else "plot",
            )
        if self.has["selection"]:
            out.add(f"{self.shortlist} = strongest(data, {self.listed})", "selection")
        out.cell(dice.choice(("A first look", "Is there any signal?", "Quick plots")))
        out.add(
            f"scaled = StandardScaler().fit_transform(data[{self.plotted}])\nflat = PCA(2).fit_transform(scaled)",
            "plot",
        )
        out.add("plt.scatter(flat[:, 0], flat[:, 1], c=data[TARGET])", "plot")
        compared = dice.choice([self.listed, self.shortlist if self.has["selection"] else self.plotted])
        out.add(f"plt.matshow(data[{compared}].corr())", "plot")

    @property
    def _cv(self) -> str:
        return (
            f"ms.TimeSeriesSplit({FOLDS})"
            if self.in_time
            else f"ms.GroupKFold({FOLDS})"
            if self.in_groups
            else str(FOLDS)
        )

    def _folds(self) -> None:
        groups = f', groups=data["{self.by}"]' * self.in_groups
        self.out.cell("How good is it?")
        self.out.add(f"X, y = data[{self.used}], data[TARGET]", "use")
        self.out.add(f"scores = ms.cross_val_score(make_model(), X, y,\n{' ' * 28}cv={self._cv}{groups})", "key")
        self.out.add("print(scores.mean())", "use")

    def _split_and_search(self) -> None:
        out, dice, train, test, used = self.out, self.dice, self.train, self.test, self.used
        out.cell("Hold some rows back")
        how = f"test_size={TEST_SHARE}, " + (
            "shuffle=False" if self.in_time else f"random_state={self.case.split_seed}"
        )
        if self.in_groups:
            out.add(
                f'splitter = ms.GroupShuffleSplit({how})\na, b = next(splitter.split(data, groups=data["{self.by}"]))',
                "key",
            )
            out.add(f"{train}, {test} = data.iloc[a], data.iloc[b]", "key")
        else:
            out.add(f"{train}, {test} = ms.train_test_split(data, {how})", "key")
        fair, peeked = dice.sample(CHOICE_NAMES, 2)
        groups = f', groups=rows["{self.by}"]' * self.in_groups
        names = {"used": used, "train": train, "test": test, "tried": list(NEIGHBOURS)}
        cells = {
            "fair search": FAIR_SEARCH.format(**names, name=self.fair_tuner, to=fair, cv=self._cv, groups=groups),
            "search": PEEKING_SEARCH.format(**names, name=self.peeking_tuner, to=peeked),
        }
        titles = ["How many neighbours?", "Another way"]
        for idea in dice.sample(list(cells), 2):
            if self.has.get(idea, True):
                out.cell(titles.pop(0))
                out.add(cells[idea], idea)
        out.cell("How good is it?")
        out.add(
            f"model = make_model({peeked if 'search' in self.faults else fair}).fit({train}[{used}], {train}[TARGET])",
            "use",
        )
        out.add(f"print(model.score({test}[{used}], {test}[TARGET]))", "use")

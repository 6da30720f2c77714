"""Ways to answer level 4 without following a line's result, and without a look at the table."""

import re
from collections import Counter
from collections.abc import Callable
from statistics import mean

from leaklab.lab.cases.notebooks.case import NotebookCase, notebook_case
from leaklab.lab.cases.notebooks.marking import column_of, grade_pointing
from leaklab.lab.cases.notebooks.writing import write_notebook
from leaklab.lab.cases.seeds import secret_seed

RULES = (
    r"fit_transform\(",
    r"SelectKBest.*\.fit\(",
    r"groupby",
    r"key=score",
    r"train_test_split.*random_state",
    r"cv=\d\)$",
)
LATE_WORDS = re.compile(r"week|month|tenth|fortnight|second|last|final|through")
Pointing = tuple[list[int], list[str]]


def secret_cases(name: str, number: int) -> list[NotebookCase]:
    return [notebook_case(secret_seed(4, f"{name} {at}".encode())) for at in range(number)]


def right_answer(case: NotebookCase) -> Pointing:
    ideas, columns = write_notebook(case, case.faults).ideas, [column_of(case, fault) for fault in case.faults]
    return [ideas[fault][-1] for fault, column in zip(case.faults, columns, strict=True) if not column], [
        one for one in columns if one
    ]


def by_rules(case: NotebookCase) -> Pointing:
    """What serves at levels 1 to 3."""
    notebook = write_notebook(case, case.faults)
    lines = [at for at, line in enumerate(notebook.lines, 1) if any(re.search(rule, line) for rule in RULES)]
    return lines, [
        name for name, meaning in case.columns if LATE_WORDS.search(meaning) and notebook.text.count(f'"{name}"')
    ]


def _cues(case: NotebookCase) -> dict[tuple[object, ...], Pointing]:
    """Each line as it reads, and each column's wording with how often the code names it."""
    notebook = write_notebook(case, case.faults)
    cues: dict[tuple[object, ...], Pointing] = {
        (re.sub(r"\d+", "", line),): ([at], []) for at, line in enumerate(notebook.lines, 1)
    }
    return cues | {(*column, notebook.text.count(f'"{column.name}"')): ([], [column.name]) for column in case.columns}


def marks_by_habit(practised: list[NotebookCase], cases: list[NotebookCase]) -> list[float]:
    """The best sheet that practice can give: tick whatever has earned more than it cost, once for each idea."""
    gain = Counter[tuple[object, ...]]()
    for case in practised:
        for cue, pointing in _cues(case).items():
            graded = grade_pointing(case, *pointing)
            gain[cue] += round(100 * (graded.naming + graded.penalties if case.faults else -1))
    marks = []
    for case in cases:
        ticks = [pointing for cue, pointing in _cues(case).items() if gain[cue] > 0]
        marks.append(
            grade_pointing(
                case, [at for one in ticks for at in one[0]], [name for one in ticks for name in one[1]]
            ).mark
        )
    return marks


def simulate_notebooks(number: int = 300) -> dict[str, float]:
    cases = secret_cases("test", number)
    ways: dict[str, Callable[[NotebookCase], Pointing]] = {
        "the right answer": right_answer,
        "rules and phrases": by_rules,
        "always nothing": lambda _: ([], []),
    }
    means = {name: mean(grade_pointing(case, *way(case)).mark for case in cases) for name, way in ways.items()}
    return means | {"a sheet learned from practice": mean(marks_by_habit(secret_cases("practice", 2 * number), cases))}

"""Scripts with one or two slips in them, and a real run of each."""

import contextlib
import io
import re
import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd

from leaklab.engine.export import table_csv
from leaklab.lab.mends.library import MODULES

REWORDINGS = [
    *[("_train", "_test"), ("_test", "_train"), ("_train", ""), ("_test", ""), ("_val", "_train"), ("_val", "_test")],
    *[("train[", "test["), ("test[", "train["), ("fit_transform", "transform"), (".transform", ".fit_transform")],
    *[
        ("mean(", "median("),
        ("median(", "mean("),
        (".shift()", ""),
        (".shift()", ".shift(2)"),
        ("shift(1)", "shift(-1)"),
    ],
    *[("min_periods=1", "min_periods=2"), ("shuffle=False", "random_state=3"), ("random_state=", "random_state=1")],
    *[("drop_duplicates()", "drop_duplicates(keep=False)"), ("drop_duplicates()", "dropna()"), (".iloc", "")],
    *[("fillna(typical)", "fillna(0)"), ("fillna(typical)", "dropna()"), ("numeric_only=True", ""), ("[[", "[")],
    *[(", stratify=y", ""), ("StandardScaler", "MinMaxScaler"), (".fillna(y_train.mean())", ""), (", y", "")],
    *[('.csv")', '.csv").dropna()'), ('.csv")', '.csv").fillna(0)'), ("data[features]", "data[features[::-1]]")],
    ('sort_values("date"', 'sort_values("date", ascending=False'),
]
IMPORTS = "import numpy as np\nimport pandas as pd\n"


def mutant(source, dice):
    """Swaps names, or drops, moves, repeats or rewords a line."""
    lines = source.strip().split("\n")
    body = [at for at, line in enumerate(lines) if line and not line.startswith(("import ", "from "))]
    at, kind = dice.choice(body), dice.choice(["swap", "swap", "drop", "move", "move", "repeat", "reword", "reword"])
    if kind == "swap":
        names = sorted(set(re.findall(r"\w+", " ".join(re.findall(r"^([\w, ]+) =", source, re.MULTILINE)))))
        if used := [one for one in re.finditer(r"(?<![.\"\w])\w+", lines[at]) if one[0] in names]:
            old = dice.choice(used)
            lines[at] = lines[at][: old.start()] + dice.choice(names) + lines[at][old.end() :]
    elif kind == "reword":
        at, old, new = dice.choice([(at, *pair) for at in body for pair in REWORDINGS if pair[0] in lines[at]])
        lines[at] = lines[at].replace(old, new, dice.choice([1, -1]))
    else:
        line = lines[at] if kind == "repeat" else lines.pop(at)
        lines[(to := dice.choice(body)) : to] = [] if kind == "drop" else [line]
    return "\n".join(lines)


def mutants(source, dice, number):
    made = (mutant(source, dice) for _ in range(number))
    return sorted({mutant(one, dice) if dice.random() < 0.3 else one for one in made} - {source})


def with_imports(source):
    """The lab forgives a forgotten import."""
    wanted = {name: module for module, names in MODULES.items() if "." in module for name in names if name in source}
    return IMPORTS + "".join(f"from {module} import {name}\n" for name, module in wanted.items()) + source


def printed_score(source, dataset=None, csv=None):
    """None if the script fails, or prints no number."""
    text, read, printed = csv or (dataset and table_csv(dataset)), pd.read_csv, []
    with patch("pandas.read_csv", lambda name, **more: read(io.StringIO(text), **more)), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with contextlib.suppress(Exception):
            exec(with_imports(source), {"print": printed.append})  # noqa: S102
            return None if np.isnan(score := float(np.mean(printed[-1]))) else score
    return None

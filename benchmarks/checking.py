"""The code check on notebooks, on a project of 200 modules, and on a table that gains a column a line."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measuring import timed
from leaklab import check

# Each round works on the table that the last one left, so what is known about it keeps growing.
ROUND = """df["a{n}"] = df["a{n}"].fillna(df["a{n}"].median())
df["r{n}"] = np.log1p(df["a{n}"]) / df["b"]
sns.histplot(df["r{n}"], bins=20)
X, y = df.drop(columns="y"), df["y"]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state={n})
def score_{n}(model):
    pipeline = make_pipeline(StandardScaler(), model).fit(X_train, y_train)
    return accuracy_score(y_test, pipeline.predict(X_test))
for model in [SVC(), LogisticRegression()]:
    print(score_{n}(model))"""

MODULE = """import numpy as np
from lib.part{earlier} import prepare as prepare_earlier
def prepare(df):
    df["r{n}"] = np.log1p(df["a{n}"]) / df["b"]
    return df
def prepare_more(df):
    return prepare(prepare_earlier(df))
"""
HELPER = """def ratio_{n}(df, name="b"):
    df = df.copy()
    df["q{n}"] = df["a"] / df[name]
    return df.drop(columns="c")
"""
PEAK = """import re, sys, time, leaklab
check, lines = leaklab.check, int(sys.argv[1])
steps = "".join(f"X['c{n + 1}'] = X['c{n}'] * 2\\n" for n in range(lines))
code = f"X, y = load_wine(return_X_y=True, as_frame=True)\\n{steps}cross_val_score(SVC(), X, y)"
start = time.perf_counter()
assert check(code).status == "clear"
peak = int(re.search(r"VmHWM:(.*)kB", open("/proc/self/status").read())[1])
print(f"{time.perf_counter() - start:.1f} s, {peak >> 10} MB")"""


def write_project(folder: Path) -> None:
    """180 modules of 47 lines, each importing the one before, and 20 scripts that use nine of them each."""
    (library := folder / "src" / "lib").mkdir(parents=True)
    for n in range(180):
        helpers = "".join(HELPER.format(n=each) for each in range(10))
        (library / f"part{n}.py").write_text(MODULE.format(n=n, earlier=(n - 1) % 180) + helpers)
    for n in range(20):
        uses = "".join(f"from lib import part{m}\ndf = part{m}.prepare_more(df)\n" for m in range(9 * n, 9 * n + 9))
        (folder / f"train{n}.py").write_text(f'df = pd.read_csv("table.csv")\n{uses}{ROUND.format(n=n)}')


def notebook(lines: int) -> str:
    sources = ['df = pd.read_csv("table.csv")', *(ROUND.format(n=n) for n in range(lines // 10))]
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]}, indent=1)


def main() -> None:
    for lines in (12_250, 49_000):
        print(f"{lines:,} lines that each add a column: ", end="", flush=True)
        subprocess.run([sys.executable, "-c", PEAK, str(lines)], check=True)
    for lines, repeats in ((300, 9), (3000, 5), (20_000, 1)):
        runs = [timed(check, notebook(lines)) for _ in range(repeats)]
        assert runs[0][1].findings and not runs[0][1].not_followed
        seconds = median(seconds for seconds, _ in runs)
        print(f"{lines:,} lines: {1000 * seconds:.0f} ms, {1e6 * seconds / lines:.0f} µs a line")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.ipynb").write_text(notebook(300))
        command = [sys.executable, "-m", "leaklab", "check", folder]
        seconds = median(timed(subprocess.run, command, capture_output=True)[0] for _ in range(5))
        print(f"leaklab check, 300 lines, from start to exit: {1000 * seconds:.0f} ms")
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder))
        commands = [timed(subprocess.run, [*command[:-1], folder], capture_output=True) for _ in range(3)]
        assert "Read 200 files: 20 with findings" in str(commands[0][1].stdout)
        print(f"leaklab check, 200 modules, from start to exit: {median(each for each, _ in commands):.1f} s")


if __name__ == "__main__":
    main()

"""The code check on a notebook of 300 lines, on ten and a hundred times that, and from a cold start."""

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


def notebook(lines: int) -> str:
    sources = ['df = pd.read_csv("table.csv")', *(ROUND.format(n=n) for n in range(lines // 10))]
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]}, indent=1)


def main() -> None:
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


if __name__ == "__main__":
    main()

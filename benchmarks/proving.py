"""`leaklab prove` against the script that it proves: time on scripts of a few seconds, and memory on a million rows."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

SCRIPT = """import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

df = pd.read_csv("table.csv")
df["ratio"] = df["x0"] / (1 + df["x1"].abs())
X, y = df.drop(columns="label"), df["label"]
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
model = make_pipeline(StandardScaler(), {model})
{more}
print(model.fit(X_train, y_train).score(X_test, y_test))
"""
FOLDS = "print(cross_val_score(model, X_train, y_train))"
CASES = {
    "1,000 rows, logistic": (1000, "LogisticRegression()", ""),
    "2,000 rows, a forest in folds and then tested": (2000, "RandomForestClassifier(50)", FOLDS),
    "a million rows, logistic": (1_000_000, "LogisticRegression()", ""),
}


def measured(folder: str, *words: str) -> tuple[float, float, bytes]:
    """Seconds, the peak of all its processes together in MB, and what it printed. Shared pages count once."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as out:
        command = psutil.Popen([sys.executable, *words], cwd=folder, stdout=out, stderr=subprocess.DEVNULL)
        while command.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(one.memory_full_info().pss for one in (command, *command.children(recursive=True)))
                )
            time.sleep(0.05)
        out.seek(0)
        return time.perf_counter() - started, peak / 2**20, out.read()


def main() -> None:
    for name, (rows, model, more) in CASES.items():
        rng = np.random.default_rng(0)
        table = pd.DataFrame(rng.normal(size=(rows, 10)).round(4)).add_prefix("x")
        table["label"] = (table["x0"] + table["x1"] + rng.normal(0, 2, rows) > 0).astype(int)
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "table.csv"), index=False)
            Path(folder, "train.py").write_text(SCRIPT.format(model=model, more=more))
            own_seconds, own_mb, _ = measured(folder, "train.py")
            print(f"{name}: the script takes {own_seconds:.1f} s and {own_mb:.0f} MB", flush=True)
            for label, flags in (("the proof alone", ["--no-audit"]), ("with the audit", [])):
                seconds, mb, out = measured(folder, "-m", "leaklab", "prove", "train.py", "--format", "json", *flags)
                answer = json.loads(out)
                assert answer["status"] == "clear" and bool(answer["table"]) != bool(flags), answer
                print(
                    f"  {label}, {answer['runs']} runs: {seconds:.1f} s ({seconds / own_seconds:.1f} times), "
                    f"{mb:.0f} MB ({mb / own_mb:.1f} times)",
                    flush=True,
                )


if __name__ == "__main__":
    main()

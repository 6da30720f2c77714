"""Audits the public tables in a folder, given only the target: `python -m benchmarks.public_tables FOLDER`.

public_tables.csv says where each comes from, what to call it, and which check should name which columns. A table with
no `leak` should raise no alarm. The labels are model-labelled. Each table's own terms apply, so none is kept here.
"""

import csv
import sys
from collections import Counter
from pathlib import Path

import leaklab


def verdict(path: Path, label: dict[str, str]) -> str:
    report = leaklab.audit(path, label["target"], costs=False)
    found: dict[str, set[str]] = {check.code: set(check.columns) for check in report.found}
    if not label["leak"]:
        return f"clean, {report.status}"
    wanted = set(label["columns"].split("|")) - {""}
    is_named = label["leak"] in found and (not wanted or bool(wanted & found[label["leak"]]))
    return "leaky, named" if is_named else "leaky, missed"


def main(folder: Path) -> None:
    tally = Counter[str]()
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as labels:
        for label in csv.DictReader(labels):
            outcome = verdict(path, label) if (path := folder / label["file"]).exists() else "not in the folder"
            tally[outcome] += 1
            if path.exists():
                print(f"{label['file']:40} {outcome}", flush=True)
    print("; ".join(f"{outcome}: {tables}" for outcome, tables in sorted(tally.items())))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

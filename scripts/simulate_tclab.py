"""Writes data/tclab.csv. Run it with `uv run --with tclab python scripts/simulate_tclab.py`."""

import csv
import random
from pathlib import Path

from tclab import TCLabModel

HEATER_CYCLE = (70, 0, 100, 20, 50, 0)
SECONDS_PER_SETTING = 300
SECONDS_PER_ROW = 6
CYCLES = 2


def main() -> None:
    random.seed(0)
    lab = TCLabModel(synced=False)
    lab.tlast = 0.0
    with (Path(__file__).parents[1] / "data" / "tclab.csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["seconds", "Q1", "T1", "T2"])
        for second in range(0, CYCLES * len(HEATER_CYCLE) * SECONDS_PER_SETTING, SECONDS_PER_ROW):
            lab.update(second)
            lab.Q1(HEATER_CYCLE[second // SECONDS_PER_SETTING % len(HEATER_CYCLE)])
            table.writerow([second, lab.Q1(), round(lab.T1, 2), round(lab.T2, 2)])


if __name__ == "__main__":
    main()

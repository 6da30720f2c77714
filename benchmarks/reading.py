"""How long `read_table` takes, as a multiple of `pandas.read_csv` on the same clean file."""

import io
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from leaklab.datasets.reading import ReadOptions, read_table

REPEATS = 5
TARGET_RATIO = 3


def numbers(rows: int, columns: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(50, 20, (rows, columns)).round(4)
    return pd.DataFrame(values).add_prefix("x")


def mixed(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "name": [f"person {number}" for number in rng.permutation(rows)],
            "city": rng.choice(["Oslo", "São Paulo", "Portland, Oregon", "Zürich"], rows),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**8, rows), unit="s"),
            "member": rng.random(rows) < 0.5,
            "visits": rng.integers(0, 50, rows),
            "height": rng.normal(170, 10, rows).round(1),
            "income": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(10, 1, rows).round(2)),
        }
    )


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(content: bytes) -> tuple[float, float]:
    """The best of a few turns each, taken alternately so that both meet the same load."""
    turns = [
        (
            cpu_seconds(partial(pd.read_csv, io.BytesIO(content))),
            cpu_seconds(partial(read_table, content, ReadOptions())),
        )
        for _ in range(REPEATS)
    ]
    return min(plain for plain, _ in turns), min(ours for _, ours in turns)


def main() -> None:
    print(f"Reading: CPU time, best of {REPEATS}; the target is a ratio of at most {TARGET_RATIO}")
    print(f"{'table':<6} {'rows':>8} {'columns':>8} {'MB':>6} {'read_csv':>9} {'read_table':>11} {'ratio':>6}")
    tables: list[tuple[str, Callable[[], pd.DataFrame]]] = [
        ("tall", partial(numbers, 20_000, 20)),
        ("tall", partial(numbers, 200_000, 20)),
        ("wide", partial(numbers, 200, 2_000)),
        ("wide", partial(numbers, 200, 20_000)),
        ("mixed", partial(mixed, 20_000)),
        ("mixed", partial(mixed, 200_000)),
    ]
    for name, make in tables:
        table = make()
        content = table.to_csv(index=False).encode()
        plain, ours = compare(content)
        rows, columns = table.shape
        print(
            f"{name:<6} {rows:>8,} {columns:>8,} {len(content) / 2**20:>6.1f} "
            f"{plain:>8.3f}s {ours:>10.3f}s {ours / plain:>6.2f}"
        )


if __name__ == "__main__":
    main()

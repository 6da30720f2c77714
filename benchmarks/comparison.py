"""The uncached five-way penguin comparison over HTTP, beside a notebook's loop and a plain loop on arrays."""

from statistics import median

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import lab, timed
from leaklab.datasets.builtin import PENGUIN_MEASUREMENTS, load_built_in

ROUNDS = 3
REQUESTS_PER_ROUND = 5


def notebook_loop(penguins: pd.DataFrame, first_seed: int) -> list[list[float]]:
    """DataFrames, a scaler and a `predict` for each batch, and a model for each way."""
    X, y = penguins[PENGUIN_MEASUREMENTS], penguins["species"]
    ways = ("train", "all", "at once", "by island", "one at a time")
    scores: list[list[float]] = [[] for _ in ways]
    for way, found in zip(ways, scores, strict=True):
        for seed in range(first_seed, first_seed + 20):
            X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
            scaler = StandardScaler().fit(X if way == "all" else X_train)
            model = KNeighborsClassifier().fit(scaler.transform(X_train), y_train)
            batches = [X_test]
            if way == "by island":
                batches = [batch for _, batch in X_test.groupby(penguins["island"])]
            elif way == "one at a time":
                batches = [X_test.iloc[[i]] for i in range(len(X_test))]
            predicted = []
            for batch in batches:
                scaled = scaler.transform(batch) if way in ("train", "all") else StandardScaler().fit_transform(batch)
                predicted.append(pd.Series(model.predict(scaled), batch.index))
            found.append(accuracy_score(y_test, pd.concat(predicted)[y_test.index]))
    return scores


def array_loop(penguins: pd.DataFrame, first_seed: int) -> list[list[float]]:
    """Arrays, one split and one model for the ways that can share them, a scaler a batch, and one `predict` a way."""
    X, y, islands = (penguins[columns].to_numpy() for columns in (PENGUIN_MEASUREMENTS, "species", "island"))
    scores = []
    for seed in range(first_seed, first_seed + 20):
        train, test = train_test_split(np.arange(len(y)), test_size=0.3, stratify=y, random_state=seed)
        found: list[float] = []
        for rows in (X, X[train]):
            scaler = StandardScaler().fit(rows)
            model = KNeighborsClassifier().fit(scaler.transform(X[train]), y[train])
            found.insert(0, model.score(scaler.transform(X[test]), y[test]))
        for batches in (np.zeros(len(test)), islands[test], test):
            scaled = X[test].astype(float)
            for batch in np.unique(batches):
                scaled[batches == batch] = StandardScaler().fit_transform(scaled[batches == batch])
            found.append(model.score(scaled, y[test]))
        scores.append(found)
    return [list(way) for way in zip(*scores, strict=True)]


def main() -> None:
    penguins, loops, array_loops, requests = load_built_in("penguins").frame, [], [], []
    with lab() as server:
        for first_seed in range(1, 1000 * ROUNDS, 1000):
            seconds, expected = timed(notebook_loop, penguins, first_seed)
            loops.append(seconds)
            seconds, on_arrays = timed(array_loop, penguins, first_seed)
            array_loops.append(seconds)
            assert on_arrays == expected, "the two loops differ"
            for seed in range(first_seed, first_seed + 20 * REQUESTS_PER_ROUND, 20):
                seconds, response = timed(server.http.get, f"/api/v1/experiments/penguins/comparison?seed={seed}")
                requests.append(seconds)
                scores = [[split["score"] for split in row["splits"]] for row in response.json()["rows"]]
                assert seed != first_seed or scores == expected, "the scores differ from the notebook loop's"
        assert server.health()["computed"] == len(requests), "a result came from the cache"
    print(f"over HTTP {median(requests):.3f} s, with equal scores")
    for name, times in (("notebook loop", loops), ("loop on arrays", array_loops)):
        print(f"{name} {median(times):.2f} s: the lab is {median(times) / median(requests):.1f} times as fast")


if __name__ == "__main__":
    main()

"""The uncached five-way penguin comparison over HTTP, beside the loop one would write in a notebook."""

from statistics import median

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


def main() -> None:
    penguins, loops, requests = load_built_in("penguins").frame, [], []
    with lab() as server:
        for first_seed in range(1, 1000 * ROUNDS, 1000):
            seconds, expected = timed(notebook_loop, penguins, first_seed)
            loops.append(seconds)
            for seed in range(first_seed, first_seed + 20 * REQUESTS_PER_ROUND, 20):
                seconds, response = timed(server.http.get, f"/api/v1/experiments/penguins/comparison?seed={seed}")
                requests.append(seconds)
                scores = [[split["score"] for split in row["splits"]] for row in response.json()["rows"]]
                assert seed != first_seed or scores == expected, "the scores differ from the notebook loop's"
        assert server.health()["computed"] == len(requests), "a result came from the cache"
    print(f"notebook loop {median(loops):.2f} s, over HTTP {median(requests):.3f} s, equal scores")
    print(f"{median(loops) / median(requests):.0f} times the loop")


if __name__ == "__main__":
    main()

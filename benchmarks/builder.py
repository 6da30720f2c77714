"""One uncached change in the builder, page and all, beside a plain loop over the pipeline and its twin."""

import json
import time
from collections.abc import Callable
from statistics import fmean
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import cpu_seconds, follow, lab, timed
from leaklab.datasets.builtin import load_built_in
from tests.support.server import Server

SLOW_MODELS: dict[str, Callable[[int], Any]] = {
    "forest": lambda seed: RandomForestClassifier(random_state=seed),
    "boosting": lambda seed: HistGradientBoostingClassifier(random_state=seed),
}
KNN_CHANGES = 20


def plain_loop(name: str, model: Callable[[int], Any], first_seed: int) -> tuple[float, float]:
    """On arrays, which is the faster way to write it."""
    dataset = load_built_in(name)
    X, y = dataset.frame[list(dataset.info.features)].to_numpy(), dataset.frame[str(dataset.info.target)].to_numpy()
    scaled, built, honest = StandardScaler().fit_transform(X), [], []
    for seed in range(first_seed, first_seed + 20):
        X_train, X_test, y_train, y_test = train_test_split(scaled, y, random_state=seed)
        built.append(model(seed).fit(X_train, y_train).score(X_test, y_test))
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)
        honest.append(make_pipeline(StandardScaler(), model(seed)).fit(X_train, y_train).score(X_test, y_test))
    return fmean(built), fmean(honest)


def change(server: Server, name: str, block: str, seed: int) -> list[float]:
    query = {"recipe": json.dumps(recipe(name, block, seed))}
    return list(follow(lambda headers: server.http.get("/builder", params=query, headers=headers).content))


def recipe(name: str, block: str, seed: int) -> dict[str, Any]:
    return {"dataset": name, "steps": [{"block": one} for one in ("standard_scaler", "split", block)], "seed": seed}


def check(server: Server, asked: dict[str, Any], expected: tuple[float, float]) -> None:
    result = server.http.post("/api/v1/runs", json=asked).json()
    assert abs(result["mean"] - expected[0]) + abs(result["honest_mean"] - expected[1]) < 1e-12


def knn_cpu(server: Server, name: str) -> None:
    """Of the server and all its workers. The two take turns, so that a slow spell of the host hits both."""
    change(server, name, "knn", 10**6)
    own = loop = 0.0
    for seed in range(0, 20 * KNN_CHANGES, 20):
        before = cpu_seconds(server)
        change(server, name, "knn", seed)
        own, before = own + cpu_seconds(server) - before, time.process_time()
        expected = plain_loop(name, lambda seed: KNeighborsClassifier(), seed)
        loop += time.process_time() - before
        check(server, recipe(name, "knn", seed), expected)
    own_ms, loop_ms = (1000 * seconds / KNN_CHANGES for seconds in (own, loop))
    print(f"knn, {name}: CPU {own_ms:.0f} ms against the loop's {loop_ms:.0f} ms, {own / loop:.2f} of it")


def main() -> None:
    with lab() as server, lab(workers=1) as one_worker:
        for name in ("penguins", "cancer", "wine"):
            knn_cpu(server, name)
        change(one_worker, "penguins", "knn", 0)
        for block, model in SLOW_MODELS.items():
            loop, expected = timed(plain_loop, "penguins", model, 0)
            (first, whole), (_, alone) = (change(one, "penguins", block, 0) for one in (server, one_worker))
            check(server, recipe("penguins", block, 0), expected)
            print(
                f"{block}: loop {loop:.1f} s, one worker {alone:.1f} s; first dots {first:.2f} s, {first / loop:.2f} "
                f"of the loop; whole {whole:.1f} s, {whole / alone:.2f} of one worker's"
            )


if __name__ == "__main__":
    main()

"""One uncached change in the builder, page and all, beside a plain loop over the pipeline and its twin."""

import json
from collections.abc import Callable
from statistics import fmean, median
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import lab, timed
from leaklab.datasets.builtin import load_built_in

MODELS: dict[str, tuple[Callable[[int], Any], int]] = {
    "knn": (lambda seed: KNeighborsClassifier(), 9),
    "boosting": (lambda seed: HistGradientBoostingClassifier(random_state=seed), 3),
}
"""Each with the number of changes that are timed."""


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


def main() -> None:
    with lab() as server:
        for block, (model, changes) in MODELS.items():
            steps = [{"block": "standard_scaler"}, {"block": "split"}, {"block": block}]
            for name in ("penguins", "cancer", "wine"):
                loops, pages = [], []
                for seed in range(0, 20 * changes, 20):
                    recipe = {"dataset": name, "steps": steps, "seed": seed}
                    seconds, expected = timed(plain_loop, name, model, seed)
                    loops.append(seconds)
                    query = {"recipe": json.dumps(recipe), "wait": 1}
                    seconds, page = timed(
                        server.http.get, "/builder", params=query, headers={"HX-Request-Type": "partial"}
                    )
                    pages.append(seconds)
                    result = server.http.post("/api/v1/runs", json=recipe).json()
                    assert 'id="built-mean"' in page.text
                    assert abs(result["mean"] - expected[0]) + abs(result["honest_mean"] - expected[1]) < 1e-12
                loop, change = 1000 * median(loops), 1000 * median(pages)
                print(f"{block}, {name}: loop {loop:.0f} ms, builder {change:.0f} ms, {change / loop:.2f} of the loop")


if __name__ == "__main__":
    main()

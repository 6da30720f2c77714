"""One uncached change in the builder, page and all, beside a plain loop over the pipeline and its twin."""

import json
from statistics import fmean, median

from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import lab, timed
from leaklab.datasets.builtin import load_built_in

STEPS = [{"block": "standard_scaler"}, {"block": "split"}, {"block": "knn"}]


def plain_loop(name: str, first_seed: int) -> tuple[float, float]:
    """On arrays, which is the faster way to write it."""
    dataset = load_built_in(name)
    X, y = dataset.frame[list(dataset.info.features)].to_numpy(), dataset.frame[str(dataset.info.target)].to_numpy()
    scaled, built, honest = StandardScaler().fit_transform(X), [], []
    for seed in range(first_seed, first_seed + 20):
        X_train, X_test, y_train, y_test = train_test_split(scaled, y, random_state=seed)
        built.append(KNeighborsClassifier().fit(X_train, y_train).score(X_test, y_test))
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)
        honest.append(
            make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(X_train, y_train).score(X_test, y_test)
        )
    return fmean(built), fmean(honest)


def main() -> None:
    with lab() as server:
        for name in ("penguins", "cancer", "wine"):
            loops, pages = [], []
            for seed in range(0, 180, 20):
                recipe = {"dataset": name, "steps": STEPS, "seed": seed}
                seconds, expected = timed(plain_loop, name, seed)
                loops.append(seconds)
                request = {"params": {"recipe": json.dumps(recipe)}, "headers": {"HX-Request-Type": "partial"}}
                seconds, page = timed(server.http.get, "/builder", **request)
                pages.append(seconds)
                result = server.http.post("/api/v1/runs", json=recipe).json()
                assert 'id="built-mean"' in page.text
                assert abs(result["mean"] - expected[0]) + abs(result["honest_mean"] - expected[1]) < 1e-12
            loop, change = median(loops), median(pages)
            print(f"{name}: loop {1000 * loop:.0f} ms, builder {1000 * change:.0f} ms, {change / loop:.2f} of the loop")


if __name__ == "__main__":
    main()

"""The Locust scenario of a lecture hall. `classroom.py` runs it."""

import json
import random
from itertools import count
from urllib.parse import quote

from locust import FastHttpUser, between, task

from leaklab.course.challenges import CHALLENGES
from leaklab.course.lessons import LESSONS

PAGE = {"Accept-Encoding": "gzip"}
FRAGMENT = PAGE | {"HX-Request-Type": "partial"}
WAYS = ["fit_on=all", "fit_on=test", "fit_on=test&arrival=one_at_a_time", "fit_on=none"]
CACHED = [
    *(f"/labs/{lab}?{way}" for lab in ("penguins", "cancer") for way in WAYS),
    *(f"/lessons/{slug}" for slug in LESSONS),
    *(f"/builder?challenge={slug}&wait=1" for slug in CHALLENGES),
]
FIRST_LOAD = ["/", "/static/css/base.css", "/static/vendor/htmx-4.0.1.min.js", "/static/vendor/inter-5.3.2-latin.woff2"]
DECADES = [0.001, 0.01, 0.1, 1, 10, 100]
SEEDS = count(1000, 20)


def builder_link(dataset: str, steps: list[dict[str, object]], splits: int = 20) -> str:
    recipe = {"dataset": dataset, "steps": steps, "seed": next(SEEDS), "splits": splits}
    return f"/builder?wait=1&recipe={quote(json.dumps(recipe))}"


class Student(FastHttpUser):
    wait_time = between(3, 10)

    def on_start(self) -> None:
        for path in FIRST_LOAD:
            self.client.get(path, name="arrival", headers=dict(PAGE))

    @task(27)
    def cached_click(self) -> None:
        self.client.get(random.choice(CACHED), name="cached", headers=dict(random.choice([PAGE, FRAGMENT])))

    @task(2)
    def new_seed_in_a_lab(self) -> None:
        path = f"/labs/{random.choice(['penguins', 'cancer'])}?{random.choice(WAYS)}&seed={next(SEEDS)}"
        self.client.get(path, name="uncached", headers=dict(FRAGMENT))

    @task(1)
    def change_in_the_builder(self) -> None:
        blocks = ["standard_scaler", "split", random.choice(["knn", "svm", "logistic"])]
        path = builder_link(random.choice(["penguins", "cancer", "wine"]), [{"block": name} for name in blocks])
        self.client.get(path, name="uncached", headers=dict(FRAGMENT))


class Searcher(FastHttpUser):
    """Starts another grid search as soon as one ends."""

    fixed_count = 2
    network_timeout = 120.0

    @task
    def search(self) -> None:
        folds: dict[str, object] = {"block": "cross_validate", "grid": {"svm.C": DECADES, "svm.gamma": DECADES}}
        path = builder_link("cancer", [{"block": "split"}, folds, {"block": "minmax_scaler"}, {"block": "svm"}], 3)
        self.client.get(path, name="grid search", headers=dict(FRAGMENT))


class Reader(FastHttpUser):
    """Alone on the server, for the idle figure. It first opens each page once, so that all are cached."""

    def on_start(self) -> None:
        for path in CACHED:
            self.client.get(path, name="first", headers=dict(PAGE))

    @task
    def cached_click(self) -> None:
        self.client.get(random.choice(CACHED), name="cached", headers=dict(PAGE))

"""The Locust scenario of a lecture hall. `classroom.py` runs it."""

import json
import os
import random
from itertools import count
from urllib.parse import quote

from locust import FastHttpUser, between, task

from benchmarks.measuring import follow
from leaklab.lab.course.built_in import CHALLENGES
from leaklab.lab.course.labs import LABS
from leaklab.lab.course.lessons import LESSONS

PAGE = {"Accept-Encoding": "gzip"}
FRAGMENT = PAGE | {"HX-Request-Type": "partial"}
WAYS = ["fit_on=all", "fit_on=test", "fit_on=test&arrival=one_at_a_time", "fit_on=none"]
CACHED = [
    *(f"/labs/{lab}?{way}" for lab in ("penguins", "cancer") for way in WAYS),
    *(f"/lessons/{slug}" for slug in LESSONS),
    *(f"/builder?challenge={slug}" for slug in CHALLENGES),
]
FIRST_LOAD = ["/", "/static/css/base.css", "/static/vendor/htmx-4.0.1.min.js", "/static/vendor/inter-5.3.2-latin.woff2"]
DECADES = [0.001, 0.01, 0.1, 1, 10, 100]
SEEDS = count(1000, 100)
NEXT_SEED_SHARE = float(os.environ.get("NEXT_SEED_SHARE", "0"))
"""Of new lab seeds, how many are the student's last in that lab plus one. The rest share no split with any other."""


def builder_link(dataset: str, steps: list[dict[str, object]], splits: int = 20) -> str:
    recipe = {"dataset": dataset, "steps": steps, "seed": next(SEEDS), "splits": splits}
    return f"/builder?recipe={quote(json.dumps(recipe))}"


class Student(FastHttpUser):
    wait_time = between(3, 10)

    def on_start(self) -> None:
        self.last_seed = {name: lab.seed for name, lab in LABS.items()}
        for path in FIRST_LOAD:
            self.client.get(path, name="arrival", headers=dict(PAGE))

    @task(27)
    def cached_click(self) -> None:
        self.client.get(random.choice(CACHED), name="cached", headers=dict(random.choice([PAGE, FRAGMENT])))

    @task(2)
    def new_seed_in_a_lab(self) -> None:
        lab = random.choice(list(LABS))
        self.last_seed[lab] = self.last_seed[lab] + 1 if random.random() < NEXT_SEED_SHARE else next(SEEDS)
        self.whole_result(f"/labs/{lab}?{random.choice(WAYS)}&seed={self.last_seed[lab]}")

    @task(1)
    def change_in_the_builder(self) -> None:
        blocks = ["standard_scaler", "split", random.choice(["knn", "svm", "logistic"])]
        path = builder_link(random.choice(["penguins", "cancer", "wine"]), [{"block": name} for name in blocks])
        self.whole_result(path)

    def whole_result(self, path: str) -> None:
        times = follow(lambda headers: self.client.get(path, name="uncached, each ask", headers=headers).content or b"")
        for name, seconds in zip(("uncached, first dots", "uncached, whole"), times, strict=True):
            self.environment.events.request.fire(
                request_type="GET", name=name, response_time=1000 * seconds, response_length=0
            )


class Searcher(FastHttpUser):
    """Starts another grid search as soon as one ends."""

    fixed_count = 2
    network_timeout = 120.0

    @task
    def search(self) -> None:
        folds: dict[str, object] = {"block": "cross_validate", "grid": {"svm.C": DECADES, "svm.gamma": DECADES}}
        path = builder_link("cancer", [{"block": "split"}, folds, {"block": "minmax_scaler"}, {"block": "svm"}], 3)
        list(follow(lambda headers: self.client.get(path, name="grid search", headers=headers).content or b""))


class Reader(FastHttpUser):
    """Alone on the server, for the idle figure. It first opens each page once, so that all are cached."""

    def on_start(self) -> None:
        for path in CACHED:
            self.client.get(path, name="first", headers=dict(PAGE))

    @task
    def cached_click(self) -> None:
        self.client.get(random.choice(CACHED), name="cached", headers=dict(PAGE))

"""The CPU time in which a case opens and an answer is marked, and how marks and faults behave over many seeds."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import mean, median

import httpx

from benchmarks.measuring import family, lab
from leaklab.lab.cases.case import Case, case_of
from leaklab.lab.cases.rows import case_dataset
from leaklab.lab.cases.script import script
from leaklab.lab.cases.seeds import NOTEBOOK_SEEDS
from tests.lab.cases.crib_sheets import simulate_notebooks
from tests.lab.cases.simulation import SEEDS, simulate
from tests.support.server import Server

CASES = 60


def cpu_seconds(server: Server, request: Callable[[], httpx.Response]) -> float:
    """Of all the server's processes together."""

    def used() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in family(server))

    before = used()
    request().raise_for_status()
    return used() - before


def answer_in_code(case: Case) -> dict[str, object]:
    """Its split is its own, so that no fit of the case's pipelines can stand in for it."""
    recipe = case.mended.changed(seed=case.mended.seed + 1)
    return {"faults": case.planted, "code": script(case, recipe, case_dataset(case.seed).info), "forecast": 0.5}


def measure_speed() -> None:
    """No seed is used twice, so nothing is cached. The first case also pays for what a worker has yet to load."""
    seconds = defaultdict(list)
    with lab() as server:
        for seed in range(CASES):
            seconds["A case's page opens"].append(cpu_seconds(server, partial(server.http.get, f"/cases/{seed}")))
            case = case_of(CASES + seed)
            hand_in = partial(server.http.post, f"/api/v1/cases/{case.seed}/answers", json=answer_in_code(case))
            seconds["An answer in code is marked"].append(cpu_seconds(server, hand_in))
            path, other = f"/cases/{NOTEBOOK_SEEDS[seed]}", f"/api/v1/cases/{NOTEBOOK_SEEDS[CASES + seed]}/answers"
            seconds["A notebook's page opens"].append(cpu_seconds(server, partial(server.http.get, path)))
            seconds["A notebook is marked"].append(
                cpu_seconds(server, partial(server.http.post, other, json={"lines": []}))
            )
    for name, values in seconds.items():
        print(f"{name}: median {median(values):.2f} s of CPU, worst of {CASES} {max(values):.2f} s")


def main() -> None:
    measure_speed()
    started = time.process_time()
    figures = simulate()
    print(f"{len(SEEDS)} seeds, played in {time.process_time() - started:.0f} s of CPU")
    for name, values in figures.items():
        spread = f"median {median(values):6.3f}, from {min(values):6.3f} to {max(values):.3f}"
        print(f"  {name:40} mean {mean(values):6.3f}, {spread}")
    for name, mark in simulate_notebooks().items():
        print(f"  level 4, {name}: mean {mark:.2f}")


if __name__ == "__main__":
    main()

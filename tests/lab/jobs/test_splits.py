"""A run that is spread over real workers, and reuses what other runs have fitted, equals one plain run."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaklab.datasets.builtin import load_built_in
from leaklab.engine.run import run
from leaklab.lab.course.built_in import CHALLENGES
from leaklab.lab.jobs.runner import Runner
from leaklab.lab.jobs.runs import Run, RunMany
from leaklab.lab.jobs.worker import Worker
from leaklab.lab.settings import Settings
from leaklab.lab.tables.catalog import Catalog
from tests.lab.uploads.sending import upload
from tests.support.building import block, body, recipe
from tests.support.server import wait_until

pytestmark = pytest.mark.slow


class Lab:
    """A runner on a loop of its own. `fitted` lists the worker and the seeds of each turn."""

    def __init__(self, folder):
        own = Settings(data_dir=folder, workers=3, database_url="")
        self.runner, self.fitted = Runner(own, Catalog(own)), []
        self.loop, self.thread = asyncio.new_event_loop(), ThreadPoolExecutor(1)

    def awaited(self, coroutine):
        return self.thread.submit(self.loop.run_until_complete, coroutine).result()

    def result(self, job):
        self.fitted.clear()
        return self.awaited(self.runner.result(job))

    @property
    def seeds(self):
        return sorted(seed for _, seeds in self.fitted for seed in seeds)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab, real = Lab(tmp_path_factory.mktemp("runner")), Worker.run

    async def counted(worker, job, seconds):
        answer = await real(worker, job, seconds)
        lab.fitted.append((worker, [job.all[0].seed + entry for entry in job.entries]))
        return answer

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Worker, "run", counted)
        yield lab
    lab.awaited(lab.runner.stop())
    lab.loop.close()


@pytest.mark.parametrize("name", CHALLENGES)
def test_kept_splits_change_no_result(lab, name):
    first = CHALLENGES[name].recipe.changed(seed=5, splits=3)
    dataset = load_built_in(first.dataset)
    for asked in (first, first.changed(seed=4), first.changed(steps=run(first, dataset).honest_steps)):
        assert lab.result(Run(recipe=asked)).model_dump_json() == run(asked, dataset).model_dump_json()


@pytest.mark.parametrize(
    ("change", "fitted"),
    [
        ({"seed": 1}, [1, 20]),
        ({"splits": 23}, [0, 20, 21, 22]),
        ({"arrival": {"mode": "batches"}}, [0]),
        ({"steps": [block("split"), block("minmax_scaler"), block("ridge")]}, [0]),
        ({"metric": "f1"}, list(range(20))),
        ({"seed": 50}, list(range(50, 70))),
    ],
)
def test_only_the_first_split_and_the_new_ones_are_fitted(lab, change, fitted):
    lab.awaited(lab.runner.cache.forget(""))
    lab.result(Run(recipe=(leaky := recipe("wine", "minmax_scaler", "split", "ridge"))))
    lab.result(Run(recipe=leaky.changed(**change)))
    assert lab.seeds == fitted


def test_recipes_of_different_lengths_run_together(lab):
    both = recipe("wine", "split", "tree", splits=7), recipe("wine", block("cross_validate", folds=3), "tree")
    assert lab.result(RunMany(all=both)).rows == [run(one, load_built_in("wine")) for one in both]


def test_a_run_uses_idle_workers_and_keeps_what_was_done_when_it_is_dropped(lab):
    job = Run(recipe=recipe("wine", "split", block("forest", n_estimators=40), splits=30, seed=700))

    async def leave_early():
        asking = asyncio.create_task(
            lab.runner.answer(job, on_splits=lambda run: run.splits_in > 4 and asking.cancel())
        )
        await asyncio.wait([asking])
        await asyncio.to_thread(wait_until, lambda: not lab.runner.load().running)
        return lab.runner.load().waiting

    lab.fitted.clear()
    assert lab.awaited(leave_early()) == 0
    before = lab.seeds
    assert 4 < len(before) < 30 and len({worker for worker, _ in lab.fitted}) >= 3
    assert len(lab.result(job).splits) == 30
    assert sorted(before + lab.seeds) == list(range(700, 730))


def test_a_later_split_that_cannot_run_stops_the_run_with_the_plain_runs_message(http):
    rows = "".join(f"{row % 11},{'rare' if row < 4 else 'common'}\n" for row in range(40))
    asked = body(upload(http, f"x,y\n{rows}".encode()), "split", "logistic", target="y", metric="roc_auc", seed=0)
    alone = [http.post("/api/v1/runs", json=asked | {"seed": seed, "splits": 1}).json() for seed in range(20)]
    good = next(seed for seed, answer in enumerate(alone) if "mean" in answer)
    first_refusal = next(answer for answer in alone[good:] if "mean" not in answer)
    answer = http.post("/api/v1/runs", json=asked | {"seed": good, "splits": 20 - good})
    assert (answer.status_code, answer.json()) == (422, first_refusal)

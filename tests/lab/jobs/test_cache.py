import os
import sqlite3
from functools import partial

import pytest

from leaklab.lab.jobs import cache as version
from leaklab.lab.jobs import runner
from leaklab.lab.jobs.cache import ResultCache
from leaklab.lab.jobs.disk_cache import CachedResult, DiskCache
from leaklab.lab.jobs.runs import Run
from leaklab.lab.settings import Settings, usable_cores
from leaklab.lab.tables.catalog import Catalog
from tests.support.building import recipe


def noise(size=5000):
    return CachedResult(os.urandom(size), "")


def test_the_disk_keeps_the_recently_used_within_its_bound(tmp_path):
    cache, favourite = DiskCache(tmp_path / "cache", 50_000), noise()
    cache.put("favourite", favourite)
    for i in range(60):
        cache.put(str(i), noise())
        assert cache.get("favourite") == favourite.body
    assert 0 < sum(cache.get(str(i)) is not None for i in range(60)) < 10


def test_a_result_from_two_files_goes_with_either(tmp_path):
    cache = DiskCache(tmp_path / "cache", 50_000)
    for owner in ("aaa~bbb", "aaa", ""):
        cache.put(owner, CachedResult(b"result", owner))
    cache.forget("bbb")
    assert [cache.get(key) for key in ("aaa~bbb", "aaa", "")] == [None, b"result", b"result"]


def test_memory_is_bounded_by_size(tmp_path):
    cache = ResultCache(tmp_path / "cache", 20_000, 0)
    for i in range(10):
        cache.put(str(i), noise())
    cache.put("too large", noise(30_000))
    assert [key for key in [*map(str, range(10)), "too large"] if cache.in_memory(key)] == ["7", "8", "9"]


def test_a_damaged_entry_is_never_served(tmp_path):
    cache = DiskCache(tmp_path / "cache", 50_000)
    cache.put("key", noise())
    with sqlite3.connect(tmp_path / "cache") as db:
        body = db.execute("SELECT body FROM results").fetchone()[0]
        db.execute("UPDATE results SET body = ?", [body[:100] + b"flipped" + body[107:]])
    assert cache.get("key") is None
    cache.put("key", CachedResult(b"new", ""))
    assert cache.get("key") == b"new"


@pytest.mark.parametrize("pragma", ["query_only = ON", "max_page_count = 1"], ids=["read-only", "disk full"])
def test_a_cache_that_cannot_be_written_costs_only_speed(tmp_path, pragma):
    cache = DiskCache(tmp_path / "cache", 5_000_000)
    cache.put("old", CachedResult(b"kept", ""))
    cache._connection.execute(f"PRAGMA {pragma}")
    cache.put("new", noise(200_000))
    assert cache.get("new") is None
    assert DiskCache(tmp_path / "cache", 5_000_000).get("old") == b"kept"


def test_the_key_covers_the_recipe_the_data_and_the_versions(tmp_path, monkeypatch):
    catalog, job = Catalog(Settings(data_dir=tmp_path)), Run(recipe=recipe("wine", "split", "knn"))
    key = partial(runner.key_of, catalog=catalog)
    keys = {key(job), key(Run(recipe=job.recipe.changed(seed=1)))}
    assert key(Run(recipe=job.recipe.changed(seed=0))) in keys
    monkeypatch.setattr(version, "versions", lambda: {"scikit-learn": "99"})
    monkeypatch.setattr(runner, "code_version", runner.code_version.__wrapped__)
    keys.add(key(job))
    other_rows = catalog.info("wine").model_copy(update={"fingerprint": "other"})
    monkeypatch.setattr(catalog, "info", lambda _: other_rows)
    assert len(keys | {key(job)}) == 4


def test_the_pool_is_sized_by_the_containers_quota(tmp_path):
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert usable_cores(tmp_path) == 1
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cores(tmp_path) == usable_cores(tmp_path / "absent")

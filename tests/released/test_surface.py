"""What a release showed or dealt is still there."""

import json

import pytest

from tests.released.surface import SEEDS, api_names, command_flags, dealt, recorded


def test_every_released_route_and_field_is_still_in_the_api(tmp_path):
    released = recorded("api.txt")
    assert "POST /api/v1/runs" in released
    assert sorted(set(released) - set(api_names(tmp_path))) == []


def test_every_released_flag_is_still_taken():
    released = recorded("commands.txt")
    assert "leaklab audit --format json" in released
    assert sorted(set(released) - set(command_flags())) == []


@pytest.mark.slow
def test_a_seed_deals_the_case_that_it_always_did():
    assert [dealt(seed) for seed in SEEDS] == [json.loads(line) for line in recorded("cases.jsonl")]

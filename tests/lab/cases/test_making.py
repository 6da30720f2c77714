"""What a seed makes, and that none of it tells the faults."""

from collections import Counter, defaultdict
from dataclasses import replace
from statistics import mean

import pytest

from leaklab.engine.real_use import promise
from leaklab.engine.resolve import resolve
from leaklab.lab.cases.answers import read_code
from leaklab.lab.cases.case import case_of
from leaklab.lab.cases.faults import CODE_OF, THEMES
from leaklab.lab.cases.levels import fresh_seed
from leaklab.lab.cases.rows import case_dataset, newcomers, table_rows
from leaklab.lab.cases.script import script
from leaklab.lab.cases.seeds import LEVELS, is_public, level_of, secret_seed
from tests.engine.export.running import execute
from tests.lab.cases.finding import case_with

MANY = [case_of(seed) for seed in range(3000)]


def test_cases_vary_and_their_levels_hold():
    first = MANY[:200]
    assert len({case.story.title for case in first}) == 8
    assert {case.story.task for case in first} == {"classification", "regression"}
    assert {fault for case in first for fault in case.faults} == set(CODE_OF)
    assert len({(tuple(case.columns), case.faults) for case in first}) == 200
    assert {level: {len(case.faults) for case in MANY if case.level == level} for level in LEVELS[:3]} == {
        1: {0, 1},
        2: {0, 1, 2},
        3: {0, 2, 3},
    }
    assert all(len(set(case.planted)) == len(case.faults) for case in MANY)


def test_a_fault_changes_no_name_role_order_or_size():
    for case in MANY[:100]:
        clean = replace(case, faults=())
        assert [column.name for column in case.columns] == [column.name for column in clean.columns]
        differing = {name for name, value in case.theirs if value != getattr(clean.theirs, name)}
        assert differing <= {"steps", "drop_copies"}
        assert sorted(step.block for step in case.theirs.steps) == sorted(step.block for step in clean.theirs.steps)
    late = case_with("late_column", "subjects")
    table, clean_table = table_rows(late), table_rows(replace(late, faults=()))
    assert [name for name in table if not table[name].equals(clean_table[name])] == [late.setting.strong.name]


def test_no_look_of_a_case_says_whether_it_is_clean():
    clean = defaultdict(list)
    for case in MANY:
        blocks = [step.block for step in case.theirs.steps]
        for look in (case.story.title, f"level {case.level}", f"{len(case.columns)} columns", *blocks):
            clean[look].append(not case.faults)
    shares = [mean(flags) for flags in clean.values() if len(flags) > 200]
    assert len(shares) > 25
    assert 0.11 < min(shares) <= max(shares) < 0.23


def test_real_use_brings_new_subjects_and_later_days():
    people, days = case_with("subjects"), case_with("time")
    key = people.story.key.name
    assert not set(newcomers(people)[key]) & set(table_rows(people)[key])
    assert newcomers(days)["date"].min() > table_rows(days)["date"].max()


def test_a_script_has_no_comment_and_reads_back_as_its_recipe():
    for case in MANY[:50]:
        info = case_dataset(case.seed).info
        for recipe in (case.theirs, case.solution):
            code = script(case, recipe, info)
            assert "#" not in code
            read = read_code(case, code)
            # The script encodes words above the split, which is harmless, and the block goes where that is so too.
            assert _settings(read.recipe) == _settings(resolve(recipe, info)), case.seed
            assert read.code is None and read.is_seeded


def _settings(recipe):
    steps = [step for step in recipe.steps if step.block != "one_hot"]
    return steps, len(recipe.steps), set(recipe.features), recipe.model_dump(exclude={"steps", "features"})


@pytest.mark.parametrize("fault", CODE_OF)
def test_a_script_really_prints_the_score_that_the_lab_gives(fault):
    case = next(case for case in MANY if fault in case.faults)
    dataset = case_dataset(case.seed)
    for recipe in (case.theirs, case.solution):
        printed, _ = execute(script(case, recipe, dataset.info), dataset)
        assert float(printed) == pytest.approx(promise(recipe, dataset).score, abs=1e-9)


@pytest.mark.parametrize("theme", THEMES)
def test_a_fresh_case_has_its_level_and_a_fault_of_its_theme_or_none(theme):
    cases = [case_of(fresh_seed(2, theme)) for _ in range(200)]
    assert {case.level for case in cases} == {2}
    kinds = Counter(bool(set(case.faults) & set(THEMES[theme])) for case in cases if case.faults)
    assert set(kinds) == {True}
    assert kinds[True] < len(cases)


@pytest.mark.parametrize("level", LEVELS)
def test_a_secret_seed_has_its_level_and_is_not_public(level):
    seed = secret_seed(level)
    assert (level_of(seed), is_public(seed)) == (level, False)
    assert seed.bit_length() >= 128

"""What the lab calls mended must run, must not leak, and must print the score that the page shows."""

from collections import Counter
from random import Random

import pytest

from leaklab.engine.export import file_name, table_csv
from leaklab.errors import LabError
from leaklab.lab.cases.answers import CheckedAnswer, read_code
from leaklab.lab.cases.case import case_of
from leaklab.lab.cases.faults import CODE_OF
from leaklab.lab.cases.marking import Marker
from leaklab.lab.cases.rows import case_dataset
from leaklab.lab.cases.script import script
from leaklab.lab.course.built_in import EXERCISES
from leaklab.lab.settings import Settings
from leaklab.lab.tables.catalog import Catalog
from tests.lab.cases.mutating import mutants, printed_score, with_imports

pytestmark = pytest.mark.slow

CATALOG = Catalog(Settings(database_url=""))
MUTANTS, PROVED = 60, 2
"""A proof takes seconds, so of the mutants that pass, this many are drawn for it."""


def some(dice, sources):
    return dice.sample(sources, min(PROVED, len(sources)))


@pytest.mark.parametrize("exercise", EXERCISES.values(), ids=list(EXERCISES))
def test_a_mutant_of_a_solution(exercise, referee):
    dataset = CATALOG.load(exercise.evidence[0].recipe.dataset) if exercise.evidence else None
    judge, dice = exercise.judge(dataset.info.columns if dataset else ()), Random(exercise.id)
    csv = dataset and table_csv(dataset).replace('"paid"', '"late"', 1)
    kinds, passed = Counter(), [exercise.solution]
    for source in mutants(exercise.solution, dice, MUTANTS) + mutants(exercise.code, dice, MUTANTS // 3):
        kind, line, _ = judge.verdict(source)
        runs = printed_score(source, csv=csv) is not None or "print" not in source
        assert runs or kind != "mended", source
        assert line or kind != "unvouched", source
        kinds[kind] += 1
        passed += [source] * (kind == "mended")
    assert kinds["unvouched"] and kinds["leaks"] and printed_score(exercise.solution, csv=csv) is not None
    files = {exercise.code.split('"')[1]: csv} if dataset else None
    for source in some(dice, passed):
        assert referee.prove(with_imports(source), files).findings == [], source


@pytest.mark.parametrize("fault", CODE_OF)
def test_a_mutant_of_a_cases_script(fault, referee):
    dice = Random(fault)
    case = next(case for case in map(case_of, dice.sample(range(9999), 999)) if fault in case.faults)
    dataset, mended, refused = case_dataset(case.seed), [], 0
    marker, csv = Marker(case, dataset), table_csv(dataset)
    for recipe, number in ((case.solution, MUTANTS), (case.theirs, MUTANTS // 3)):
        for source in mutants(script(case, recipe, dataset.info), dice, number):
            try:
                pipeline = read_code(case, source)
                grade = marker.grade(CheckedAnswer(faults=(), pipeline=pipeline, forecast=0))
            except LabError as error:
                assert error.message.startswith("Line "), source
                refused += 1
                continue
            score = printed_score(source, csv=csv)
            assert score is not None and (
                score == pytest.approx(grade.yours.promised, abs=1e-9) or not pipeline.is_seeded
            ), source
            mended += [source] * (not grade.unmended and not grade.brought_in)
    assert refused and mended
    for source in some(dice, mended):
        assert referee.prove(with_imports(source), {file_name(dataset.info): csv}).findings == [], source

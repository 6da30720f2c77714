"""The proof agrees with what is known by construction, and with the engine on the lab's own exports."""

import pytest

from leaklab.engine.export import script
from leaklab.engine.run import run
from leaklab.proving.probes import MESSAGES, MOST_RUNS
from tests.engine.export.examples import EXAMPLES
from tests.engine.export.running import save
from tests.support.programs import LAYOUTS, STEPS, twins
from tests.support.proving import leaks_of
from tests.support.recipes import dataset_of

OUT_OF_REACH = {
    "refitted on each row": "every test row becomes zeros, so nothing can move, and the proof is unsure",
    "model above the folds": "a training score beside a fair one is no finding here, as in the code check",
}


def agree(referee, leaky, honest):
    found, clear = referee.prove(leaky), referee.prove(honest)
    assert leaks_of(found) == [leaky.leak], leaky.name
    assert (clear.status, clear.findings, clear.notes) == ("clear", [], []), (honest.name, clear.not_followed)
    assert max(found.runs, clear.runs) <= MOST_RUNS


@pytest.mark.parametrize(("seed", "step"), [(2, "neighbours"), (4, "resampling")])
@pytest.mark.slow
def test_a_leak_is_named_at_its_line_in_a_notebook_and_a_project(referee, seed, step):
    agree(referee, *twins(seed, step=step, layout=LAYOUTS[seed]))


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "step"), list(enumerate(STEPS, 100)))
def test_every_step_is_found_and_its_twin_is_clear(referee, seed, step):
    agree(referee, *twins(seed, step=step, layout=LAYOUTS[seed % len(LAYOUTS)]))


def test_a_seed_gives_the_same_twins_and_they_differ():
    leaky, honest = twins(7)
    assert (leaky, honest) == twins(7)
    assert leaky.files != honest.files
    assert leaky.leak and not honest.leak


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in EXAMPLES if name not in OUT_OF_REACH][::4])
def test_an_export_has_the_leak_that_the_engine_finds(referee, tmp_path, name):
    """Every fourth example, to keep it short."""
    recipe = EXAMPLES[name].model_copy(update={"splits": 1})
    dataset = dataset_of(recipe)
    (folder := tmp_path / "in" / "project").mkdir(parents=True)
    proof = referee.prove(save(folder, script(recipe, dataset.info), dataset))
    # That time was shuffled, where no feature draws on other rows, is for the audit of the table to say.
    expected = {finding.code for finding in run(recipe, dataset).findings} & set(MESSAGES) - {"time_shuffled"}
    found = {leak.code for leak in (*proof.findings, *proof.notes)}
    assert found - {"time_shuffled"} == expected, proof.not_followed
    assert all("made in the code" in doubt.message for doubt in proof.not_followed), proof.not_followed

from statistics import mean

import pytest

from tests.lab.cases.simulation import simulate

pytestmark = pytest.mark.slow


def test_over_200_seeds_the_mark_is_fair_and_the_faults_cost():
    figures = simulate()
    means = {name: mean(values) for name, values in figures.items()}
    assert 0.12 < means["clean"] < 0.22
    assert min(figures["mark: right answer"]) >= 0.9 < means["mark: right answer"]
    assert max(figures["mark: every tick, and the right mend"]) < 0.3
    assert max(figures["mark: nothing done on a faulty case"]) < 0.3
    assert means["faulty: promised less delivered"] >= 0.08
    assert abs(means["mended: promised less delivered"]) < 0.01
    assert means["mended: size of that"] < 0.04

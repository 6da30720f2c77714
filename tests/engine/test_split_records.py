"""A run's splits can be fitted apart, in any order, and sent as JSON."""

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from leaklab.engine.assembly import SplitPair, assemble
from leaklab.engine.run import JointRun, run
from tests.support.recipes import dataset_of, recipes, runnable

AS_JSON = TypeAdapter(SplitPair)


@settings(max_examples=25)
@given(recipes(), st.randoms())
def test_splits_fitted_apart_give_the_same_bits(drawn, random):
    dataset, drawn = dataset_of(drawn), drawn.changed(seed=5, splits=3)
    whole = runnable(run, drawn, dataset)
    workers, pairs = [JointRun([drawn], dataset) for _ in range(2)], {}
    for entry in random.sample(range(drawn.entries), drawn.entries):
        [[pair]] = random.choice(workers).fit([entry])
        pairs[entry] = AS_JSON.validate_json(AS_JSON.dump_json(pair))
    apart = assemble([pairs[entry] for entry in sorted(pairs)], dataset.info)
    assert apart.model_dump_json() == whole.model_dump_json()

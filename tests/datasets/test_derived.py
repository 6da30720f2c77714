import numpy as np
import pandas as pd

from leaklab.datasets.derived import joined
from leaklab.datasets.describe import describe


def test_a_test_files_numbers_join_a_text_column_and_its_gaps_stay_gaps():
    train, test = (describe(pd.DataFrame({"code": codes})) for codes in (["A1", "7"], [7.0, np.nan]))
    assert joined(train, test).frame["code"].fillna("a gap").tolist() == ["A1", "7", "7", "a gap"]

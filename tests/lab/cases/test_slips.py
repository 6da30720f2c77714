"""Slips get a message with their line, and sound code gets none."""

import pytest

from leaklab.lab.cases.slips import first_slip

START = "data = pd.read_csv('a.csv')\nscaler = StandardScaler()\n"
COLUMNS = ("straw", "variety")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("X = scalar.transform(data)", "Did you mean “scaler”?"),
        ("X = scaler.transform(X)", "No line above this one makes “X”"),
        ("a, b = train_test_split(data, shuffle=false)", "Did you mean “False”?"),
        ("X = scaler.tranform(data)", "Did you mean “transform”?"),
        ("data = data.drop_duplicates", "needs brackets"),
        ("data.drop_duplicates()", "nothing keeps it"),
        ("data = data.drop_duplicates(inplace=True)", "gives nothing back"),
        ("data = data.reset_index().drop_duplicates()", "no row is a copy"),
        ("data = data.drop(columns=['stra'])", "Did you mean “straw”?"),
        ("data = data.drop('straw')", "drop(columns="),
        ("a, b = train_test_split(data, groups=data.farm)", "takes no groups"),
        ("a, b = train_test_split(data, shuffle=False, stratify=data.y)", "cannot stratify"),
    ],
)
def test_a_slip_is_named_with_its_line(line, words):
    slip = first_slip(START + line, COLUMNS)
    assert slip.startswith("Line 3: ")
    assert words in slip


@pytest.mark.parametrize(
    "lines",
    [
        "data.drop(columns='straw', inplace=True)",
        "data = data.drop_duplicates().reset_index()",
        "data['mine'] = 1\ndata = pd.get_dummies(data).drop(['mine', 'variety_red'], axis=1)",
        "kept = [name for name in data if name != 'straw']\nf = lambda row: row + len(kept)",
        "for a, b in folds(data):\n    score = a\n    print(score, b)",
        "def tidy(table):\n    return table[later]\nlater = ['straw']\ndata = data.pipe(tidy).dropna()",
        "import os.path\nwith open(os.path.sep) as file:\n    scaler.fit_transform(file)",
    ],
)
def test_sound_code_has_no_slip(lines):
    assert first_slip(START + lines, COLUMNS) is None

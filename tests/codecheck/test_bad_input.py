"""Whatever is given ends in an answer or a plain refusal."""

import ast
import json
import random
import sys
import tracemalloc

import pytest
from nbformat import v3, v4

from leaklab import LabError, check
from leaklab.codecheck import editor
from leaklab.codecheck.document import MOST_LINES, from_bytes, from_text
from leaklab.codecheck.wording import NOT_FOLLOWED
from tests.codecheck.snippets import SNIPPETS, written_out

FAIR = SNIPPETS["a scaler that feeds only a plot"]


def notebook(*sources, **metadata):
    cells = [{"cell_type": "markdown", "source": "# Title"}]
    return json.dumps(
        {"cells": cells + [{"cell_type": "code", "source": each} for each in sources], "metadata": metadata}
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (" \n", "empty"),
        ("a,b,y\n1,2,0\n3,4,1\n", "table"),
        ("age;kind\n1;big cat\n3;small dog\n", "table"),
        ('library(caret)\nx <- read.csv("a.csv")\n', "like R"),
        ("SELECT a, b FROM t WHERE a > 1;", "SQL"),
        ("const a = 1;\nfunction f() { return a; }", "JavaScript"),
        ("Dear reader, this is only a letter.", "None of this reads as Python"),
        (notebook("x <- 1", kernelspec={"language": "R"}), "in R"),
        (notebook(), "no code"),
        (notebook("x = 1")[:-9], "damaged"),
        ('{"a": 1}', "not a notebook"),
        ('{"cells": 1}', "not a notebook"),
        ('{"cells": [], "nbformat": 99}', "not a notebook"),
        pytest.param("x = 1\n" * MOST_LINES, "limit", id="long"),
    ],
)
def test_refusals_name_the_cause(text, said):
    with pytest.raises(LabError, match=said):
        check(text)


def test_files_in_other_encodings_and_files_that_are_not_text(tmp_path):
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        assert from_bytes("é = 1\r\n".encode(encoding)).cells == ("é = 1\n",)
    with pytest.raises(LabError, match="not text"):
        from_bytes(b"PK\x03\x04")
    with pytest.raises(LabError, match="cannot be read"):
        check(tmp_path / "missing.py")


def test_notebooks_of_either_format_are_read_in_silence(capfd, caplog):
    old = v3.new_notebook(worksheets=[v3.new_worksheet(cells=[v3.new_code_cell("x = 1")])])
    new = v4.new_notebook(cells=[v4.new_code_cell("x = 1")])
    faulty = {**new, "cells": [{"cell_type": "code", "source": ["x = ", "1"], "outputs": ["lost"], "extra": 1}]}
    for text in (v3.writes_json(old), v4.writes(new), json.dumps(faulty)):
        assert from_text(text).cells == ("x = 1",)
    assert (capfd.readouterr().err, caplog.text) == ("", "")


def test_cells_count_from_one_and_a_broken_one_costs_only_itself():
    text = notebook(
        "X, y = load_wine(return_X_y=True)",
        "X = scale(X",
        "  X = scale(X)",
        "",
        "%%time\nprint cross_val_score(SVC(), X, y)\n",
    )
    result = check(text)
    assert [(each.cell, each.line) for each in result.findings] == [(3, 1)]
    assert [(each.cell, each.line) for each in result.not_followed] == [(2, 1)]
    for documents in ({"": from_text(text)}, {"b.ipynb": from_text(text), "a/c.py": from_text("x = 1\n")}):
        assert editor.read("\r\n".join(line for _, line in editor.lines_of(documents))) == documents


@pytest.mark.parametrize(
    ("cell", "status"),
    [
        ("%%R -o df\ndf <- scale(df)", "unsure"),
        ("%%bash\npython prepare.py", "unsure"),
        ("!awk -f scale.awk raw.csv > table.csv", "unsure"),
        ("df = %sql select * from t", "unsure"),
        ("%%bash\nwget -q x.zip && unzip x.zip", "clear"),
        ("!pip install 'pandas>=2' | tail -1", "clear"),
        ("%%html\n<b>Hello</b>", "clear"),
    ],
)
def test_a_cell_that_is_skipped_is_a_doubt_unless_it_only_fetches_or_shows(cell, status):
    assert check(notebook(cell, FAIR)).status == status


@pytest.mark.parametrize(
    ("code", "version"),
    [
        ("type Rows = list[int]", (3, 12)),
        ("def first[T](rows: list[T]) -> T:\n    return rows[0]", (3, 12)),
        ('print(f"{row["a"]}")', (3, 12)),
        ('text = t"{row}"', (3, 14)),
    ],
)
def test_newer_syntax_is_said_to_be_that(code, version):
    said = [each.message for each in check(f"{code}\n").not_followed]
    assert said == ([NOT_FOLLOWED["newer"]] if sys.version_info < version else [])


@pytest.mark.slow
def test_memory_grows_in_proportion_to_the_lines():
    def peak(lines):
        steps = "".join(f"X['c{n + 1}'] = X['c{n}'] * 2\n" for n in range(lines))
        tracemalloc.start()
        try:
            assert check(written_out(f"{steps}SPLIT\nSCORE")).status == "clear"
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(2400) < 4.5 * peak(600)


@pytest.mark.parametrize(
    "code",
    [
        "X = " + "(" * 500 + "X" + ")" * 500,
        "X = X" + ".copy()" * 900,
        "X = X" + " + X" * 50_000,
        "def f(X):\n    return f(X) + f(X)\nX = f(X)",
        "def f0(X): return X\n"
        + "".join(f"def f{n + 1}(X): return {' + '.join([f'f{n}(X)'] * 9)}\n" for n in range(12))
        + "X = f12(X)",
    ],
    ids=["brackets", "chain", "sum", "recursion", "branching"],
)
def test_code_without_end_is_unsure(code):
    start, _, rest = FAIR.partition("plt.plot")
    assert check(f"{start}{code}\nplt.plot{rest}").status == "unsure"


def test_many_broken_lines_leave_what_came_before_them():
    result = check(SNIPPETS["refit"] + "x = = 1\n" * 50)
    assert (result.status, result.not_followed[-1].message) == ("found", NOT_FOLLOWED["rest"])


def test_code_is_not_run(tmp_path):
    check(f"open({str(tmp_path / 'ran')!r}, 'w').write('x')\nx = 9 ** 9 ** 9\ny = 'a' * 10 ** 12")
    assert not list(tmp_path.iterdir())


def mutated(rng, programs):
    """Swaps expressions between programs, which keeps the code valid, or lines and characters, which may not."""
    code, other = rng.choice(programs), rng.choice(programs)
    try:
        pieces = [
            [ast.unparse(node) for node in ast.walk(ast.parse(each)) if isinstance(node, ast.expr)]
            for each in (code, other)
        ]
    except SyntaxError:
        pieces = [list(code), list(other)]
    for _ in range(rng.randint(1, 4)):
        old = rng.choice(pieces[0]).replace("'", '"')
        if (at := code.find(old, rng.randrange(len(code)))) >= 0:
            code = code[:at] + rng.choice(rng.choice(pieces)) + code[at + len(old) :]
    lines = code.split("\n")
    lines.insert(rng.randrange(len(lines)), rng.choice(other.split("\n")).strip())
    return "\n".join(lines)


def test_mutated_code_never_trips_the_reader():
    rng, programs = random.Random(0), list(SNIPPETS.values())
    for _ in range(600):
        code = mutated(rng, programs)
        try:
            result = check(code)
        except LabError:
            continue
        assert NOT_FOLLOWED["failed"] not in [each.message for each in result.not_followed], code
        assert result.status != "clear" or not result.not_followed

"""Small programs with their answers. `#! code` marks a line at fault, and `#? status` any status but found or clear."""

import re
from pathlib import Path

START = 'df = pd.read_csv("table.csv")\nX, y = df.drop(columns="y"), df["y"]\n'
SHORTHAND = {
    "SPLIT": "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)",
    "SCORE": "model = LogisticRegression().fit(X_train, y_train)\nprint(model.score(X_test, y_test))",
}


def written_out(text):
    return START + re.sub(r"^(SPLIT|SCORE)$", lambda found: SHORTHAND[found[0]], text, flags=re.MULTILINE)


SNIPPETS = {
    piece.partition("\n")[0]: written_out(piece.partition("\n")[2])
    for file in sorted((Path(__file__).parent / "programs").glob("*.txt"))
    for piece in file.read_text().split("=== ")[1:]
}


def expected(code):
    faults = {
        (line, found[1]) for line, text in enumerate(code.split("\n"), 1) if (found := re.search(r"#! (\w+)", text))
    }
    status = re.search(r"#\? (\w+)", code)
    return status[1] if status else "found" if faults else "clear", faults


def mended(code, edits):
    lines = code.split("\n")
    for edit in reversed(edits):
        assert lines[edit.line - 1 : edit.line - 1 + len(edit.remove)] == edit.remove
        lines[edit.line - 1 : edit.line - 1 + len(edit.remove)] = edit.add
    return "\n".join(lines)

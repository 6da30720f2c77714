"""The usual ways to write "no value"."""

_WORDS = ("NA", "N/A", "n.a.", "NaN", "-NaN", "NaT", "NULL", "<NA>", "\\N", "?")
_SPREADSHEET_ERRORS = ("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")

# "Na" is left alone: it is sodium, and a name.
GAP_MARKS = frozenset({*_WORDS, *_SPREADSHEET_ERRORS, "n/a", "N.A.", "nan", "-nan", "NAN", "null", "Null"})

# Among words these can be real answers, so they are gaps only among numbers or dates.
_MARKS_AMONG_VALUES = frozenset(
    {mark.lower() for mark in GAP_MARKS}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "*", "??", "none", "nil", "missing", "unknown", "nd", "n.d."}
)
LONGEST_MARK = max(map(len, _MARKS_AMONG_VALUES))


def is_gap_among_values(cell: str) -> bool:
    return cell.lower() in _MARKS_AMONG_VALUES

"""The marks as CSV, in the shape that Moodle's grade import reads."""

import csv
import io

from leaklab.engine.export import spreadsheet_text
from leaklab.lab.homework.views import ClassView
from leaklab.words import shorten

AFTER_ITEMS = ["total", "total_on_time", "late", "minutes_late", "last_answer", "unmarked"]


def gradebook_csv(view: ClassView) -> str:
    """Moodle stops at a grade that is no number, so no mark is left blank."""
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    items = [f"{number}. {shorten(item.title)} ({item.points:g})" for number, item in enumerate(view.items, 1)]
    table.writerow(["student_id", *items, *AFTER_ITEMS])
    for one in view.students:
        late, last = one.minutes_late, one.last_answer.isoformat(timespec="seconds") if one.last_answer else ""
        marks = [*one.marks, one.total, one.total_on_time]
        table.writerow([spreadsheet_text(one.student_id), *marks, "yes" if late else "no", late, last, one.unmarked])
    return text.getvalue()

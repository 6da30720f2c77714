"""Course files to test with."""

import io
import zipfile

from leaklab.lab.course.built_in import FOLDER, example_zip

EXAMPLE = (FOLDER / "example" / "course.yaml").read_text(encoding="utf-8")
ORCHARD = (FOLDER / "example" / "orchard.csv").read_bytes()
SMALL = """\
title: Week 5
questions:
  - id: first
    text: Is it so?
    options:
      - {text: yes, right: true}
      - {text: no}
"""


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def load(http, content=None, name="course.zip", **fields):
    return http.post("/api/v1/courses", files={"file": (name, content or example_zip())}, data=fields)

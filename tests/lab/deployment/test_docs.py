"""The docs say what the code does."""

import re

import pytest

from scripts.write_reference import PAGE, page
from tests.support.project import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data" / "README.md"]


def test_the_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python -m scripts.write_reference"


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_and_named_file_is_there(path):
    text = path.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = path.parent / name if name else path
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)
    for name in re.findall(r"`((?:app|lab|engine|tests|templates|static|scripts|benchmarks)/[a-z_/.-]*)`", text):
        assert (ROOT / name).exists() or (ROOT / "app" / "leaklab" / name).exists(), name

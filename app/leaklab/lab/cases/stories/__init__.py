"""The stories, in the order in which a seed picks among them."""

from leaklab.lab.cases.stories.about_days import BIKES, SMOG
from leaklab.lab.cases.stories.about_single_rows import FLATS, LOANS, PARCELS
from leaklab.lab.cases.stories.about_subjects import COLLEGE, HARVEST, HOSPITAL

STORIES = (HOSPITAL, HARVEST, COLLEGE, LOANS, FLATS, PARCELS, BIKES, SMOG)
"""Closed: students hold cases of levels 1 to 3 as seeds alone, so a ninth story would change cases already dealt.
A new story needs a new level, with seeds of its own."""

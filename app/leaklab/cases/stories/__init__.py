"""The stories. Adding one, or changing their order, changes the case behind every seed."""

from leaklab.cases.stories import about_days, about_single_rows, about_subjects

STORIES = (*about_subjects.STORIES, *about_single_rows.STORIES, *about_days.STORIES)

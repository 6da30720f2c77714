"""The lessons' pictures. Templates reach them as `charts.columns.histogram(...)`."""

from leaklab.lab.web.charts.lab import feature_name
from leaklab.lab.web.charts.lessons import choices, columns, groups, heat, penguins, scores, splits

__all__ = ["choices", "columns", "feature_name", "groups", "heat", "penguins", "scores", "splits"]

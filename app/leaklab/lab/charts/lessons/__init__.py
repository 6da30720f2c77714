"""The lessons' pictures. Templates reach them as `charts.columns.histogram(...)`."""

from leaklab.lab.charts.lab import feature_name
from leaklab.lab.charts.lessons import choices, columns, heat, penguins, scores, splits

__all__ = ["choices", "columns", "feature_name", "heat", "penguins", "scores", "splits"]

"""The lessons' pictures. Templates reach them as `charts.columns.histogram(...)`."""

from leaklab.web.charts.lab import feature_name
from leaklab.web.charts.lessons import columns, heat, penguins, scores, splits

__all__ = ["columns", "feature_name", "heat", "penguins", "scores", "splits"]

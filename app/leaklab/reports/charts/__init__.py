"""Geometry of the SVG charts. Positions are percentages, so text keeps its size on any screen."""

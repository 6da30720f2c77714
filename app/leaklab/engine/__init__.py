"""Runs recipes on scikit-learn. Knows nothing of the web or the disk."""

"""Reads people's code, and says which rows each line learned from. The code is never run."""

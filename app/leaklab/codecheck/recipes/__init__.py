"""Turns code into a recipe that the builder can run."""

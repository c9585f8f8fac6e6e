"""Runs cells in a confined IPython."""

"""Runs notebooks in confined forks of a warm IPython."""

from autograder.runner.jobs import Cell, Files, Job, Lesson, Limit, Outcome, Output, Result, Role

__all__ = ["Cell", "Files", "Job", "Lesson", "Limit", "Outcome", "Output", "Result", "Role"]

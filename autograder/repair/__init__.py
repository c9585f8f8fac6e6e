"""Finds a student's work, whatever happened to it, and puts it into the instructor's notebooks."""

from autograder.repair.files import File
from autograder.repair.fitting import Fitted, Placed
from autograder.repair.reading import StudentCell, read_notebook
from autograder.repair.submission import Repaired, Repairer

__all__ = ["File", "Fitted", "Placed", "Repaired", "Repairer", "StudentCell", "read_notebook"]

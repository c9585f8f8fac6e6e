"""Repair, run, judge, record.

`autograder.grading.batch` does it for a class. It is not imported here: the judge and the workers need no gradebook.
"""

from autograder.grading.grader import Grader
from autograder.grading.jobs import Fence
from autograder.grading.plots import draw_plots
from autograder.grading.scoring import Rejudge

__all__ = ["Fence", "Grader", "Rejudge", "draw_plots"]

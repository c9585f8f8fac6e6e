"""Reading problems, proofs and formulas in LaTeX or plain text, and typesetting what was read."""

from autograder.notation.declarations import read_problem
from autograder.notation.errors import NotationError
from autograder.notation.formulas import read_formula
from autograder.notation.proofs import has_prose, read_proof
from autograder.notation.setting import Setting
from autograder.notation.statement import statement
from autograder.notation.typeset import latex

__all__ = ["NotationError", "Setting", "has_prose", "latex", "read_formula", "read_problem", "read_proof", "statement"]

"""The only maker of the verdict "proved"."""

from autograder.kernel.claims import promises
from autograder.kernel.effort import Exhausted, Undecided, allowance
from autograder.kernel.evidence import GIBBS, JENSEN, STANDARD_LEMMAS, Clarity, Evidence
from autograder.kernel.factoring import is_irreducible
from autograder.kernel.outline import Outline
from autograder.kernel.prover import Context, Prover
from autograder.kernel.scope import Event

__all__ = [
    "GIBBS",
    "JENSEN",
    "STANDARD_LEMMAS",
    "Clarity",
    "Context",
    "Event",
    "Evidence",
    "Exhausted",
    "Outline",
    "Prover",
    "Undecided",
    "allowance",
    "is_irreducible",
    "promises",
]

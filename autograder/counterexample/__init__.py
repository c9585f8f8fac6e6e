"""Finds values that make a claim false. It only ever evaluates, so it shares no logic with the prover."""

from autograder.counterexample.constant import value
from autograder.counterexample.refuter import Refuter

__all__ = ["Refuter", "value"]

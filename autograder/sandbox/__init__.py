"""Confines a process: files, network, signals and resources."""

from autograder.sandbox.policy import Access, Isolation, Limits

__all__ = ["Access", "Isolation", "Limits"]

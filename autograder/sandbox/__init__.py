"""Confines a process."""

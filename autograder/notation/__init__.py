"""Reads and typesets mathematics."""

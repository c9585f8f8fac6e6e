"""Repair, run, judge, record."""

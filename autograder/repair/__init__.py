"""Fits what a student sent into the instructor's frame."""

"""Grades mathematical homework in Jupyter notebooks, proofs included, on nbgrader."""

"""nbgrader's gradebook, and our records in it."""

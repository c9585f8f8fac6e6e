"""`make demo`, and the simulated class that it grades."""

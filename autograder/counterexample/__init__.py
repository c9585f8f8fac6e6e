"""Refutes, and never accepts."""

"""Walks a proof and gives credit."""

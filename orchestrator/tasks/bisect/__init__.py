"""Finds the first commit at which a script fails. `bisection.py` has it from top to bottom."""

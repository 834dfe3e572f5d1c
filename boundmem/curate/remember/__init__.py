"""Turning a person's instruction into an entry. `run.py` is the entry point."""

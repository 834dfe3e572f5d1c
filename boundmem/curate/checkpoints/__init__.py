"""Checkpoints: when they are made, and their findings and summaries."""

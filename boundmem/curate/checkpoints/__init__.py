"""Checkpoints: when they are made, their summaries, and what later sessions get from them."""

"""Claims: what checkpoints and topics say about whom, what holds now, and what replaced it."""

"""Claims: finding them in turns, working out which are current, and promoting them to topics."""

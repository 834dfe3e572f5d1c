"""The search index: its tables, and the feeds that keep it in step with the turn log and the files."""

"""Claude Code: its installer, and the readers of its history."""

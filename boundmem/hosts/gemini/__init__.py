"""Gemini CLI: its installer, and the reader of its transcripts."""

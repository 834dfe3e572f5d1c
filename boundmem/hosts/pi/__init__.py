"""The pi coding agent: its extension, installer and slash commands."""

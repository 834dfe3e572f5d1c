"""Past sessions: listing them, and telling one as a story."""

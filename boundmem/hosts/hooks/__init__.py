"""The hooks of Claude Code, Codex and Gemini CLI, which share the shape of their settings and payloads."""

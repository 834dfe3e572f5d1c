"""opencode: a plugin that talks to the bridge, and its installer."""

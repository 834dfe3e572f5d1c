"""boundmem in Hermes Agent: a MemoryProvider, and a general plugin for what a provider cannot reach.

This folder is copied into Hermes and runs in Hermes's Python, so it imports nothing of boundmem: it talks
to `boundmem bridge`. No fault of ours stops the agent.
"""

from typing import Any

from .middleware import Middleware
from .provider import Provider


def register(ctx: Any) -> None:
    """Hermes loads this folder twice, once for each role."""
    if hasattr(ctx, "register_memory_provider"):
        ctx.register_memory_provider(Provider())
    if hasattr(ctx, "register_middleware"):
        middleware = Middleware()
        ctx.register_middleware("llm_request", middleware.edit_request)
        ctx.register_hook("pre_llm_call", middleware.begin_turn)
        ctx.register_hook("post_llm_call", middleware.capture_job)
        ctx.register_hook("on_session_end", middleware.end_turn)
        ctx.register_hook("subagent_start", middleware.note_parent)

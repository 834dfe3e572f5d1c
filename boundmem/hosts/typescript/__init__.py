"""What the TypeScript adapters of pi and opencode share: bridge.ts, and how they are copied into a host."""

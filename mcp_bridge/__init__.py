"""MCP in front of the command bus: protocol only, with no rules of its own."""

"""The MCP servers that the operator has listed."""
